/* Keeps a store inside its limits, in slices that are short enough for an event loop.
 *
 * Bins of the always-on profile merge as they age, which changes no total. What is older than the
 * age limit goes. Near the size limit, thread ids go first, then rare stacks are folded, and only
 * then does the oldest go. Recordings without a name go like any other history; one that has a
 * name, or is being written, never does.
 */
#pragma once

#include "store/store.h"

/* 0 means no limit. */
typedef struct {
    int64_t max_size_bytes; /* of the database and its log together */
    int64_t max_age_ns;
} RetentionLimits;

typedef struct Retention Retention;

/* Makes this process the store's daemon, as store_claim_for_daemon() does. `store` is the same
 * object that the always-on profile's writer uses, if there is one, and outlives the result. */
Retention *retention_new(Store *store, const RetentionLimits *limits, GError **error);
void retention_free(Retention *retention);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Retention, retention_free)

void retention_set_limits(Retention *retention, const RetentionLimits *limits);

/* Does one slice of work, of some tens of milliseconds at most. Call it after each flush, and again
 * soon for as long as it sets *more. A failure loses nothing: try again after the next flush. */
bool retention_step(Retention *retention, int64_t now_ns, bool *more, GError **error);

/* Makes the coming steps collect all garbage and give all free space back, as store_vacuum() does
 * for a store without a daemon. */
void retention_request_vacuum(Retention *retention);
