/* Where a wait's stack ends: at the kernel function that called the scheduler.
 *
 * The scheduler's own frames are the same in every wait, and would hold all the self time.
 */
#pragma once

#include "store/read/profile.h"

bool wait_is_in_scheduler(const Profile *profile, const ProfileLocation *location);

typedef struct {
    const Profile *profile;
    uint32_t *by_stack; /* made for the first wait */
} WaitEnds;

void wait_ends_clear(WaitEnds *ends);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WaitEnds, wait_ends_clear)

uint32_t wait_ends_find(WaitEnds *ends, uint32_t stack);

/* The stack that a total counts for. Only a wait's is shortened. */
static inline uint32_t wait_ends_stack(WaitEnds *ends, const ProfileTotal *total)
{
    return 1U << total->state & STATES_OFF_CPU ? wait_ends_find(ends, total->stack) : total->stack;
}
