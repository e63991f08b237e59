/* Who held a lock while others waited.
 *
 * Only contention reaches the kernel. A thread that blocks marks the lock, and whoever holds it
 * then must wake someone to let go. So a hold runs from that wait, or from the end of the holder's
 * own, to the next wake. Between a wake and the next of those, others may take the lock unseen.
 */
#pragma once

#include "analysis/locks/queues.h"

typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    const StepThread *thread;
    const Step *wake; /* that ends it; NULL if none was seen */
} Hold;

/* Of Hold, in order and apart. O(n log n). */
GArray *holds_find(const Steps *steps, const Queue *queue);
