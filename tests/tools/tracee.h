/* Walks the stack of a stopped, traced process in both of the ways that profd does. */
#pragma once

#include "symbolizer/client/unwind_table.h"

#include <sys/types.h>

typedef struct Tracee Tracee;

Tracee *tracee_new(pid_t pid);
void tracee_free(Tracee *tracee);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tracee, tracee_free)

/* Call after anything that may have changed the mappings. */
void tracee_forget_mappings(Tracee *tracee);

/* 0 if it cannot be read. */
uint64_t tracee_word(const Tracee *tracee, uint64_t address);

/* "path+0xoffset" */
char *tracee_describe(Tracee *tracee, uint64_t address);

typedef enum {
    WALK_AS_KERNEL, /* unwind_step() on the bare rows and rules, until one needs a program */
    WALK_AS_DAEMON, /* unwind_table_step() on a copy of the stack */
} WalkKind;

/* Appends each caller's UnwindState, with no register left in memory. True if that is all. */
bool tracee_walk(Tracee *tracee, WalkKind kind, UnwindState state, GArray *callers);
