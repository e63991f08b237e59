/* Which of the user's functions ended a hold.
 *
 * A function whose last act is to unlock jumps there, and is not on the stack of the wake. Other
 * stacks show that the call which is there goes to that function, and not to the library.
 */
#pragma once

#include "analysis/locks/holds.h"
#include "analysis/locks/lines.h"

typedef struct Unlocks Unlocks;

/* O(stacks). `steps` outlives the result. */
Unlocks *unlocks_new(const Steps *steps);
void unlocks_free(Unlocks *unlocks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Unlocks, unlocks_free)

/* Without a weight. */
WaitLine unlocks_find(const Unlocks *unlocks, const Hold *hold);
