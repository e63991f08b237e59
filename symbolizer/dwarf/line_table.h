/* One unit's line table, DWARF 2 to 5.
 *
 * libdw sorts all rows together, after which those of a function that the linker discarded cannot
 * be told from those of the live code at the same addresses. Here each sequence stays whole, and
 * dead ones are dropped. The program is run at the first look-up, and a path is built when it is
 * first asked for. A damaged table gives what came before the damage.
 */
#pragma once

#include "symbolizer/dwarf/image.h"

typedef struct {
    const char *path; /* normalized; NULL if unknown */
    bool is_system;
} SourceFile;

typedef struct {
    SourceFile file;
    uint32_t line;
    uint32_t column; /* 0 if unknown, and from line_table_find() */
} SourceLine;

typedef struct {
    uint64_t address;
    SourceLine place;
    bool is_statement;
} LineRow;

/* Linkers move what they discard to 0 or 1, or to the last addresses. */
static inline bool address_is_discarded(uint64_t address)
{
    return address <= 1 || address >= UINT64_MAX - 1;
}

typedef struct LineTable LineTable;

/* Never NULL. `directory` is the compiler's, or NULL. The arguments must outlive the result. */
LineTable *line_table_new(const DwarfSections *sections, uint64_t offset, const char *directory);
void line_table_free(LineTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LineTable, line_table_free)

/* `index` is as in DW_AT_call_file and DW_AT_decl_file. */
SourceFile line_table_file(LineTable *table, uint64_t index);

/* `function_line` is where the function around the address is declared, or 0. It decides among
 * functions that share their code. */
SourceLine line_table_find(LineTable *table, uint64_t address, uint32_t function_line);

size_t line_table_file_count(const LineTable *table);

/* Of LineRow, by address, and at one address in the compiler's order. The table keeps them. */
const GArray *line_table_rows(LineTable *table);
