/* Names code that no symbol table names, by where it jumps or by what jumps to it. */
#pragma once

#include "symbolizer/symbol_table.h"

#define PLT_SUFFIX "@plt"

/* Each stub becomes "name@plt", and the code that the stubs share "[plt]". */
void stubs_name_plt(ElfFile *binary, SymbolTable *symbols);

/* The vDSO exports stubs, and its real work is in unnamed functions. Each of those takes the name
 * of the export that leads to it, or of all such exports, joined by "/". One that no export
 * leads to directly becomes "[vdso helper]". */
void stubs_name_vdso(ElfFile *binary, SymbolTable *symbols, CallFrames *frames);
