#include "analysis/timeline.h"

#include "analysis/timeline/activity.h"
#include "analysis/timeline/entries.h"
#include "analysis/timeline/executions.h"
#include "store/block.h"
#include "store/read/silences.h"

/* A bin that holds fewer periods shows the timer, not the program. */
#define LEAST_PERIODS 4

/* No finer than the samples, and on the always-on profile's own boundaries. */
static Bins *bins_for(const Timeline *timeline, uint32_t capacity)
{
    int64_t span_ns = 0, width_ns = NS_PER_MS;
    FOR_EACH_TOTAL(total, timeline->selection->profile)
    {
        span_ns = MAX(span_ns, total->span_s * NS_PER_SECOND);
    }
    int64_t start_ns = timeline->range.start_ns;
    if (span_ns)
        return bins_new(bin_start_ns(start_ns, span_ns), span_ns, capacity);
    int64_t period_ns = selection_recording(timeline->selection)->period_ns;
    while (timeline->counts_time && width_ns < LEAST_PERIODS * period_ns)
        width_ns *= 2;
    return bins_new(start_ns, width_ns, capacity);
}

static ThreadState busy_state(const Activity *whole)
{
    return whole->bins[STATE_CPU]       ? STATE_CPU
           : whole->bins[STATE_BLOCKED] ? STATE_BLOCKED
                                        : STATE_RUNNABLE;
}

static void entry_clear(void *entry)
{
    g_free(((TimelineEntry *)entry)->name);
}

static void add_group(Timeline *timeline, TimelineBy by, TimelineRequest request)
{
    timeline->groups[by].entries = g_array_new(false, false, sizeof(TimelineEntry));
    g_array_set_clear_func(timeline->groups[by].entries, entry_clear);
    if (BY_PROBES >> by & 1)
        executions_fill(timeline, by);
    else
        entries_fill(timeline, by, request);
}

unsigned timeline_usual_groups(const Selection *selection)
{
    TimelineBy who = selection_recording(selection)->continuous ? BY_PROCESS : BY_THREAD;
    return BY_PROBES | 1 << BY_FUNCTION | 1 << who;
}

Timeline *timeline_new(const Selection *selection, TimelineRequest request)
{
    TimeRange range = selection->profile->covered;
    Timeline *timeline = g_new(Timeline, 1);
    *timeline = (Timeline){
        .selection = selection,
        .range = {range.start_ns, MAX(range.end_ns, range.start_ns + 1)},
        .counts_time = recording_counts_time(selection_recording(selection)),
        .silences = g_array_new(false, false, sizeof(TimeRange)),
    };
    timeline->bins = bins_for(timeline, request.most_bins);
    timeline->whole = activity_make(timeline);
    timeline->busy = busy_state(&timeline->whole);
    FOR_EACH_TOTAL(total, selection->profile)
    {
        activity_add(timeline, &timeline->whole, total, ALL_TIME);
    }
    bins_reach(timeline->bins, timeline->range.end_ns - 1);
    for (TimelineBy by = 0; by < BY_COUNT; by++)
        if (request.groups >> by & 1)
            add_group(timeline, by, request);
    return timeline;
}

bool timeline_read_silences(Timeline *timeline, GError **error)
{
    const Selection *selection = timeline->selection;
    if (!selection_recording(selection)->continuous)
        return true;
    g_autoptr(Store) store = store_open(selection->store_path, STORE_READ, error);
    return store &&
           silences_read(store, selection->recordings, timeline->range, timeline->silences, error);
}

void timeline_free(Timeline *timeline)
{
    for (TimelineBy by = 0; by < BY_COUNT; by++)
        g_clear_pointer(&timeline->groups[by].entries, g_array_unref);
    g_array_unref(timeline->silences);
    bins_free(timeline->bins);
    g_free(timeline);
}

double timeline_sum(const Timeline *timeline, const int64_t *series, TimeRange part)
{
    double sum = 0;
    uint32_t last = bins_index(timeline->bins, part.end_ns - 1);
    for (uint32_t bin = bins_index(timeline->bins, part.start_ns); bin <= last; bin++) {
        TimeRange range = timeline_bin(timeline, bin);
        sum += (double)series[bin] * range_length_ns(range_overlap(range, part)) /
               range_length_ns(range);
    }
    return sum;
}

int64_t timeline_silent_ns(const Timeline *timeline, TimeRange part)
{
    const GArray *silences = timeline->silences;
    int64_t silent_ns = 0;
    for (unsigned i = 0; i < silences->len; i++)
        silent_ns += range_length_ns(range_overlap(g_array_index(silences, TimeRange, i), part));
    return silent_ns;
}
