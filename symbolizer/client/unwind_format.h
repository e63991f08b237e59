/* The bytes of an unwind table: a header, the rows, the rules, and then the programs.
 *
 * A program says what a rule cannot. It is a byte of flags, a byte that counts its clauses, and the
 * clauses. A clause is a target byte, a ClauseKind byte, a length byte and a DWARF expression. The
 * first clause gives the CFA; the others start with the CFA on their stack. Without a clause, rsp
 * becomes the CFA, a register that calls preserve keeps its value, and any other is lost.
 */
#pragma once

#include "bpf/unwind_x86_64.h"

#include <stddef.h>
#include <stdint.h>

enum {
    UNWIND_TABLE_MAGIC = 0x31776e75, /* "unw1" */
    UNWIND_MAX_ROWS = 1 << 24,
    UNWIND_MAX_RULES = 1 << 18,
    UNWIND_MAX_PROGRAM_BYTES = 1 << 22, /* of all programs together */
};

typedef struct {
    uint32_t magic;
    uint32_t row_count;
    uint32_t rule_count;
    uint32_t program_bytes;
} UnwindTableHeader;

/* The row that holds an offset. `rows` are sorted, and the first starts at 0. */
static inline const UnwindRow *unwind_rows_find(const UnwindRow *rows, size_t count,
                                                uint64_t file_offset)
{
    while (count > 1) {
        size_t half = count / 2;
        rows += rows[half].file_offset <= file_offset ? half : 0;
        count -= half;
    }
    return rows;
}

/* The caller was interrupted: its address is not a return address. */
enum {
    PROGRAM_EXACT_IP = 1
};

/* A clause's target is a register or one of these. */
enum {
    TARGET_IP = UNWIND_REGISTERS,
    TARGET_CFA,
};

typedef enum {
    CLAUSE_VALUE,   /* the expression gives the value */
    CLAUSE_ADDRESS, /* the expression gives the value's address */
    CLAUSE_LOST,
} ClauseKind;
