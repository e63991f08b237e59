/* The stacks and totals of one recording, or of a stretch of it, before their names are known.
 *
 * They number their locations and threads as they meet them, from 1. Time is in proportion to the
 * blocks of that stretch and their trees, however long the rest of the history is.
 */
#pragma once

#include "store/read/profile.h"
#include "store/session.h"

typedef struct {
    GArray *stacks;       /* of ProfileStack, after a blank; only those under a sample */
    GArray *totals;       /* of ProfileTotal */
    GArray *location_ids; /* of int64_t, by number */
    GArray *thread_ids;
    TimeRange covered;
} StoredTotals;

StoredTotals *stored_totals_read(Session *session, const Recording *recording, ProfileQuery query);
void stored_totals_free(StoredTotals *stored);
