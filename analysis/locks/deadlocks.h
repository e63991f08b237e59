/* Threads that wait for each other's locks, in a circle. */
#pragma once

#include "analysis/locks.h"
#include "analysis/locks/holds.h"

typedef struct DeadlockSearch DeadlockSearch;

DeadlockSearch *deadlock_search_new(const Steps *steps);
void deadlock_search_free(DeadlockSearch *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DeadlockSearch, deadlock_search_free)

/* `holds` is of Hold. */
void deadlock_search_add(DeadlockSearch *search, Lock *lock, const Queue *queue, GArray *holds);

/* As Locks.deadlocks. Marks their locks. O(threads). */
GPtrArray *deadlock_search_finish(DeadlockSearch *search);
