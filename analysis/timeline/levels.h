/* Divides a timeline where its utilization changes much and for long, so that each part can be
 * given as one figure. The cuts are a judgement; the sums between them are exact. */
#pragma once

#include "analysis/timeline.h"

typedef struct {
    TimeRange range;
    int64_t busy_ns;
} Level;

/* Of Level: at most a dozen, in order, which cover the timeline's range. Takes O(bins). */
GArray *levels_find(const Timeline *timeline);
