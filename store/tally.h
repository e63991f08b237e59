/* The samples that a writer has gathered since its last commit, and the tree of its stacks.
 *
 * A tree is left for a new one when it is full, and in the always-on profile also at midnight UTC,
 * so that it can go when that day's bins do.
 */
#pragma once

#include "store/block.h"
#include "store/recording_writer.h"

typedef struct Tally Tally;

/* `period_ns` is that in the recording's row. */
Tally *tally_new(bool continuous, int64_t period_ns);
void tally_free(Tally *tally);

void tally_limit_trees(Tally *tally, uint32_t nodes);

/* `locations` is the sample's stack, as for stack_tree_add(). */
void tally_add(Tally *tally, const Sample *sample, const GArray *locations, int64_t thread_id);
void tally_add_lost(Tally *tally, uint64_t count);

/* Also brings the recording's counts and its end up to date. Call tally_committed() if the session
 * then ends well. */
void tally_write(Tally *tally, Session *session, int64_t now_ns);
void tally_committed(Tally *tally);

/* Adds nothing more to that tree. False if samples that wait refer to it. */
bool tally_leave_tree(Tally *tally, int64_t tree_id);

bool tally_is_empty(const Tally *tally);
/* Of what waits, in memory. */
size_t tally_size_bytes(const Tally *tally);
