/* Merging and deleting the bins of the always-on profile.
 *
 * A bin changes a slice of rows at a time. Each row says which span it covers, and moves within one
 * transaction, so readers get the right totals at every moment and work may stop at any point.
 */
#pragma once

#include "common/clock.h"
#include "store/tally.h"

/* Bins keep their first width for this long. */
#define RECENT_NS (15 * 60 * NS_PER_SECOND)

typedef struct {
    int64_t time_ns;
    int64_t span_ns;
    int64_t samples;
    int64_t folds;
} Bin;

/* Runs a statement that gives a bin, or none. */
bool bin_find(Session *session, const char *name, Values values, Bin *bin);

/* Merges some of what is due. False if nothing was. */
bool bins_merge_slice(Session *session, int64_t now_ns);

/* Deletes some rows of the oldest bin if it ends by `limit_ns`, and takes them off the recording's
 * counts. Gives how many went, the bin's own row included. */
int64_t bins_delete_slice(Session *session, int64_t limit_ns);

/* A key below all of a bin's rows, as the start of a walk through them. */
static inline Total total_before(int64_t time_ns)
{
    return (Total){.time_ns = time_ns};
}

/* Up to `limit` rows of the bin that `after` is in, which follow that key. Of Total. */
GArray *bin_read(Session *session, const Total *after, int64_t limit);
void total_delete(const Total *total, Session *session);
