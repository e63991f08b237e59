/* A timeline's entries for threads, groups of them, and functions. */
#pragma once

#include "analysis/timeline.h"

/* By the index of a thread, the number of its group: less than the number of threads. */
uint32_t *entries_group_threads(const Profile *profile, TimelineBy by);

void entries_fill(Timeline *timeline, TimelineBy by, TimelineRequest request);
