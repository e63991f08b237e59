/* The stack of each thread's present wait, from its record until the wait's own.
 *
 * Past a bound on memory, a stack loses its copy and ends in "[truncated]".
 */
#pragma once

#include "bpf/wait_records.h"
#include "daemon/kept_sample.h"

typedef struct WaitStacks WaitStacks;

/* `all_bytes` is the memory of all that share the bound, and outlives them. */
WaitStacks *wait_stacks_new(int kernel_names_fd, size_t *all_bytes);
void wait_stacks_free(WaitStacks *stacks);

/* Leaves out the frames of the tracepoint and its program. */
void wait_stacks_put(WaitStacks *stacks, const RawSample *sample);

/* NULL if it did not come. */
KeptSample *wait_stacks_take(WaitStacks *stacks, const WaitRecord *wait);

/* Drops those of threads that have ended. O(stacks). */
void wait_stacks_forget_ended(WaitStacks *stacks);
