/* What a symbolizer has read of its binary, for the rest of this library. It stays the owner. */
#pragma once

#include "symbolizer/dwarf/debug_info.h"
#include "symbolizer/go/table.h"
#include "symbolizer/symbol_table.h"
#include "symbolizer/variables.h"

typedef struct {
    Symbolizer *symbolizer;
    ElfFile *binary;
    SymbolTable *symbols;
    CallFrames *frames;
    GoTable *go; /* NULL without Go code */
    bool is_system;
} Contents;

Contents symbolizer_contents(Symbolizer *symbolizer);

/* NULL without lines. */
DebugInfo *symbolizer_debug_info(Symbolizer *symbolizer);

Variables *symbolizer_variables(Symbolizer *symbolizer);
