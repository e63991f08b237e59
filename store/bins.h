/* Merging and deleting the bins of the always-on profile.
 *
 * A bin is the blocks that start at one time. It changes a few blocks at a time. Each says which
 * span it covers, and is replaced within one transaction, so readers get the right totals at every
 * moment and work may stop at any point.
 */
#pragma once

#include "store/block.h"

/* Bins keep their first width for this long. */
#define RECENT_NS (15 * 60 * NS_PER_SECOND)

/* Runs a statement that gives a block's head, or none. */
bool bins_find(Session *session, const char *name, Values values, BlockHead *head);

/* Takes blocks out of the store, and gives their sum. Of those in the bin with that time and span,
 * it takes as many as suit one slice that are in that tree, and have had fewer folds than that.
 * The narrowest come first. Adds what the work took, in entries, to `*cost`. */
Block bins_take(Session *session, const BlockHead *bin, int64_t folds, int64_t *cost);

/* Merges some of what is due. False if nothing was. */
bool bins_merge_slice(Session *session, int64_t now_ns);

/* Deletes some blocks of the oldest bin if it ends by `limit_ns`, and takes them off the
 * recording's counts. Gives how many entries went, and one more for each block. */
int64_t bins_delete_slice(Session *session, int64_t limit_ns);
