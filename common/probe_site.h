/* One instruction that a recording probes. profctl finds it, and the daemon arms it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_PROBE_SITES = 4096, /* in one recording */
    MAX_PROBE_VALUES = 6,
    MAX_PROBE_NAME_BYTES = 200,
};

/* Stored as numbers. */
typedef enum {
    PROBE_COUNT = 0, /* its hits are only counted: the calls of `function` */
    PROBE_MARK = 1,
    PROBE_SPAN_START = 2,
    PROBE_SPAN_END = 3,
    PROBE_PHASE = 4, /* the process's phase of this name begins, and the one before ends */
} ProbeRole;

typedef enum {
    OPERAND_CONSTANT, /* displacement */
    OPERAND_REGISTER, /* base */
    OPERAND_MEMORY,   /* at base + index * scale + displacement */
} OperandKind;

/* Registers have their DWARF numbers. */
enum {
    OPERAND_PROBED_ADDRESS = 16, /* as a base: where the probed instruction is mapped */
    OPERAND_NO_REGISTER = 255,
};

/* Where a value is at the moment of the hit. */
typedef struct {
    int64_t displacement;
    uint8_t kind; /* OperandKind */
    uint8_t base;
    uint8_t index;
    uint8_t scale;
    uint8_t size_bytes;
    bool is_signed;
    bool is_real; /* its bits are a float's or a double's */
} ProbeOperand;

bool probe_operand_is_sound(const ProbeOperand *value);

/* Owns its strings, of which all but `name` may be NULL. */
typedef struct {
    uint32_t binary;           /* an index among the files that come with it */
    uint64_t offset;           /* in that file */
    uint64_t semaphore_offset; /* of a USDT probe's counter, in that file; or 0 */
    ProbeRole role;
    /* It is a function's entry or one of its exits, where the stack pointer is at the return
     * address. */
    bool bounds_frame;
    /* Nobody asked for it: it is from profd.h, and a recording goes on without it. */
    bool is_optional;

    char *name;     /* the mark's, span's or phase's; for a count, the FUNCTION as it was given */
    char *function; /* as a Frame has it */
    char *file;
    uint32_t line;
    char *caveat; /* "PLACE: how its hits may mislead" */

    uint32_t value_count;
    ProbeOperand values[MAX_PROBE_VALUES];
    char *value_names[MAX_PROBE_VALUES];
} ProbeSite;

void probe_site_clear(ProbeSite *site);
