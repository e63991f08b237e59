#include "analysis/timeline/activity.h"

#include "common/clock.h"

Activity activity_make(const Timeline *timeline)
{
    const Selection *selection = timeline->selection;
    unsigned states = selection_recording(selection)->off_cpu ? selection->states : STATES_CPU;
    Activity activity = {0};
    for (ThreadState state = 0; state < TIMED_STATES; state++)
        if (states >> state & 1)
            activity.bins[state] = bins_add_series(timeline->bins);
    return activity;
}

TimeRange activity_clip(const Timeline *timeline, TimeRange range)
{
    TimeRange whole = timeline->range;
    int64_t start_ns = CLAMP(range.start_ns, whole.start_ns, whole.end_ns - 1);
    return (TimeRange){start_ns, CLAMP(range.end_ns, start_ns + 1, whole.end_ns)};
}

TimeRange activity_range(const Timeline *timeline, const ProfileTotal *total)
{
    TimeRange range = {total->time_ns, total->time_ns};
    if (total->span_s)
        range.end_ns += total->span_s * NS_PER_SECOND;
    else if (total->state != STATE_CPU)
        range.end_ns += total->weight_ns;
    else if (timeline->counts_time)
        range.start_ns -= total->weight_ns;
    return activity_clip(timeline, range);
}

void activity_add(const Timeline *timeline, Activity *activity, const ProfileTotal *total,
                  TimeRange part)
{
    TimeRange range = activity_range(timeline, total);
    int64_t weight_ns = range_portion(range, total->weight_ns, part);
    activity->total_ns[total->state] += weight_ns;
    bins_spread(timeline->bins, activity->bins[total->state], range_overlap(range, part),
                weight_ns);
}
