/* A wait on a futex, or a wake of one, in a recording with --off-cpu. It belongs to the sample of
 * the same thread and time, which is STATE_BLOCKED or STATE_WAKING and has the stack. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t address;   /* in its process */
    uint32_t operation; /* futex(2)'s, with its flags */

    /* Of a wait. */
    uint32_t expected;  /* the value on which it slept */
    uint32_t owner_tid; /* who held it then, if it is a glibc mutex; else anything, or 0 */

    /* Of a wake: since when the waker can have held it. That is the latest of the wake before, the
     * start of the first wait that is still open, and the end of the waker's own wait for it. */
    int64_t since_ns;

    uint32_t stands_for; /* so many like it: more than 1 where they came too fast to keep all */
} FutexCall;
