/* Puts a profile's timed totals into a timeline's bins. */
#pragma once

#include "analysis/timeline.h"

Activity activity_make(const Timeline *timeline);

/* The time that a total stands for: its always-on bin, its wait, or the period before its sample.
 * It lies within the timeline's range, and is not empty. */
TimeRange activity_range(const Timeline *timeline, const ProfileTotal *total);

/* Adds what a total has in `part`, which overlaps its range. */
void activity_add(const Timeline *timeline, Activity *activity, const ProfileTotal *total,
                  TimeRange part);

/* `range`, or else the nearest nanosecond, within the timeline's range. */
TimeRange activity_clip(const Timeline *timeline, TimeRange range);

static inline const ProfileTotal *profile_totals_end(const Profile *profile)
{
    return (const ProfileTotal *)profile->totals->data + profile->totals->len;
}

#define FOR_EACH_TOTAL(total, profile)                                                             \
    for (const ProfileTotal *(total) = (const ProfileTotal *)(profile)->totals->data;              \
         (total) < profile_totals_end(profile); (total)++)                                         \
        if ((total)->state < TIMED_STATES)
