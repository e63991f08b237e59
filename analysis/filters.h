/* Keeps the samples of the threads that were asked for. */
#pragma once

#include "analysis/selection.h"

/* Whether any of the profile's threads passes. */
bool filters_match_any(const Filters *filters, const Profile *profile);

/* Drops the other threads' totals. If none is left, names the filter that took the last; `where`
 * is for that message. */
bool filters_apply(const Filters *filters, Profile *profile, const char *where, GError **error);

/* Drops the other threads' events and spans, and the phases of processes without such a thread. */
void filters_apply_to_events(const Filters *filters, const Profile *profile, Probes *probes);

/* The first option in `applied` that leaves only some of a function's calls, or NULL. */
const char *filters_voiding_calls(const GArray *applied);

/* Of AppliedFilter. */
GArray *filters_list(const Filters *filters, const Mining *mining);

/* Makes the frames whose file is under one of `directories` the user's code, and no others. A
 * frame without a file goes by its binary. False if that leaves no such frame. */
bool filters_set_own(const char *const *directories, Profile *profile);
