/* One function's instructions, and where control goes among them. */
#pragma once

#include "symbolizer/code/instruction_x86_64.h"
#include "symbolizer/symbol_table.h"

/* What is known about the binary around the function. */
typedef struct {
    ElfFile *binary;
    Decoder *decoder;
    SymbolTable *symbols;
    CallFrames *frames;
} Surroundings;

typedef struct {
    bool is_jumped_to; /* from the function, its jump tables or its cold fragment */
    bool is_exit;      /* a return, or a jump that calls another function */
} Edges;

typedef struct {
    Range range;
    bool is_fragment; /* entered by a jump from the function that it was moved out of */
    bool makes_calls;
    size_t count;
    Instruction *instructions;
    Edges *edges; /* one for each instruction */
} Flow;

Flow *flow_new(const Surroundings *surroundings, Range range);
void flow_free(Flow *flow);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Flow, flow_free)

/* The index of the instruction that starts at the address, or -1. */
ssize_t flow_find(const Flow *flow, uint64_t address);

/* Whether the CFI says that only the return address is on the stack. */
bool frame_is_empty(FrameShape shape);

bool address_is_in_fragment(const Surroundings *surroundings, uint64_t address);
