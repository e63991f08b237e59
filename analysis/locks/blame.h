/* Puts the waiting for a lock down to its holders, and to what they did meanwhile. */
#pragma once

#include "analysis/locks.h"
#include "analysis/locks/unlocks.h"

/* Sets `holders`, `meanwhile` and `handover_ns` of a lock that has its `waited_ns`. `holds` is of
 * Hold. */
void blame_holders(Lock *lock, const Steps *steps, const Unlocks *unlocks, const Queue *queue,
                   GArray *holds);
