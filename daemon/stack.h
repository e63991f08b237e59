/* Turns a sample from the kernel into a stack of modules and addresses, and finishes its walk where
 * the kernel sent a copy of the stack. */
#pragma once

#include "daemon/process.h"

/* A sample with the process and the mappings of its own moment. */
typedef struct {
    const SampleRecord *record; /* followed by its frames, and perhaps a copy */
    Process *process;
    AddressSpace *space; /* NULL if it has no user stack */
} RawSample;

typedef struct {
    StackEntry entries[MAX_KERNEL_FRAMES + MAX_USER_FRAMES];
    size_t count;
    StackEnd end;
    Binary *waits_for;
} Stack;

/* False if a binary has to be read first: that is then under way, and `waits_for` names it. Gives
 * the kernel the table that it lacked. */
bool stack_build(Stack *stack, const RawSample *sample, const Binaries *binaries,
                 KernelTables *tables);
