/* The functions that a binary's symbol tables name.
 *
 * A symbol covers its own size and no more, so an address between symbols has no name. Of several
 * names for one address, the one that a programmer would write comes first.
 */
#pragma once

#include "symbolizer/call_frames.h"

typedef struct {
    const char *name; /* without a version */
    Range range;
    bool exported;
    bool is_stub;     /* made by the linker */
    bool is_resolver; /* an IFUNC: the code here only picks the function that has this name */
} Symbol;

typedef struct SymbolTable SymbolTable;

/* Reads .symtab and .dynsym of each file in `files`, which ends in NULL. They must outlive it. */
SymbolTable *symbol_table_new(ElfFile *const *files, CallFrames *frames);
void symbol_table_free(SymbolTable *table);

/* Adds a name that no table has, and copies it. Earlier results become invalid. */
void symbol_table_add(SymbolTable *table, Symbol symbol);

/* NULL if no symbol covers the address. */
const Symbol *symbol_table_find(SymbolTable *table, uint64_t address);

/* The next name for the same address, or NULL. */
const Symbol *symbol_table_next_alias(const SymbolTable *table, const Symbol *symbol);

/* Every name, aliases too. NULL past the last. */
const Symbol *symbol_table_at(const SymbolTable *table, size_t index);
