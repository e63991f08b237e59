/* The waits and wakes of each lock. */
#pragma once

#include "analysis/locks/steps.h"

typedef struct {
    uint64_t address; /* 0 if the waits have no futex call; then they are those of one line */
    GPtrArray *waits; /* of blocked Step, by start; never empty */
    GPtrArray *wakes; /* of Step, by time */
    bool is_thinned;  /* some of either were left out */
} Queue;

/* Of Queue. A futex of no known use that behaves as a lock
 * has one too, and its steps become WAIT_LOCK. O(n log n). */
GPtrArray *queues_find(Steps *steps);
