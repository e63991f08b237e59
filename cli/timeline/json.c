#include "analysis/timeline/levels.h"
#include "cli/describe.h"
#include "cli/timeline/views.h"
#include "cli/timeline/words.h"
#include "cli/weight.h"

static void set(json_t *object, const char *key, int64_t number)
{
    json_object_set_new(object, key, json_integer(number));
}

static json_t *series_json(const Timeline *timeline, const int64_t *series)
{
    json_t *list = json_array();
    for (uint32_t bin = 0; bin < timeline->bins->count; bin++)
        json_array_append_new(list, json_integer(series[bin]));
    return list;
}

static json_t *range_json(TimeRange range)
{
    return json_pack("{sI sI}", "start_ns", (json_int_t)range.start_ns, "end_ns",
                     (json_int_t)range.end_ns);
}

static const char *state_key(const Timeline *timeline, ThreadState state)
{
    static const char *const keys[] = {"cpu_ns", "blocked_ns", "runnable_ns"};
    return timeline->counts_time ? keys[state] : "events";
}

static void set_utilization(json_t *object, const Timeline *timeline, int64_t busy_ns,
                            int64_t length_ns)
{
    bool is_known = timeline->counts_time && length_ns;
    json_object_set_new(object, "utilization",
                        is_known ? json_real((double)busy_ns / length_ns) : json_null());
}

static json_t *stretch_json(const Timeline *timeline, TimeRange range, int64_t busy_ns)
{
    json_t *object = range_json(range);
    int64_t silent_ns = timeline_silent_ns(timeline, range);
    set(object, state_key(timeline, timeline->busy), busy_ns);
    set(object, "silent_ns", silent_ns);
    set_utilization(object, timeline, busy_ns,
                    silent_ns < range_length_ns(range) ? range_length_ns(range) : 0);
    return object;
}

static json_t *bins_json(const Timeline *timeline)
{
    json_t *list = json_array();
    for (uint32_t bin = 0; bin < timeline->bins->count; bin++) {
        int64_t *const *series = timeline->whole.bins;
        json_t *object =
            stretch_json(timeline, timeline_bin(timeline, bin), series[timeline->busy][bin]);
        for (ThreadState state = 0; state < TIMED_STATES; state++)
            if (series[state])
                set(object, state_key(timeline, state), series[state][bin]);
        json_array_append_new(list, object);
    }
    return list;
}

static json_t *levels_json(const Timeline *timeline)
{
    g_autoptr(GArray) levels = levels_find(timeline);
    json_t *list = json_array();
    for (unsigned i = 0; i < levels->len; i++) {
        const Level *level = &g_array_index(levels, Level, i);
        json_array_append_new(list, stretch_json(timeline, level->range, level->busy_ns));
    }
    return list;
}

/* `bins` may be NULL. */
static void add_activity(json_t *object, json_t *bins, const Timeline *timeline,
                         const Activity *activity)
{
    for (ThreadState state = 0; state < TIMED_STATES; state++) {
        if (!activity->bins[state])
            continue;
        set(object, state_key(timeline, state), activity->total_ns[state]);
        if (bins)
            json_object_set_new(bins, state_key(timeline, state),
                                series_json(timeline, activity->bins[state]));
    }
}

static json_t *identity_json(const TimelineEntry *entry, TimelineBy by)
{
    const ProfileThread *thread = entry->thread;
    if (by == BY_FUNCTION)
        return json_pack("{ss? ss? so}", "module", entry->module, "function", entry->function,
                         "calls",
                         entry->count == NOT_COUNTED ? json_null() : json_integer(entry->count));
    if (!thread || by < BY_PROCESS)
        return json_object();
    return json_pack("{sI so so ss?}", "process_id", (json_int_t)thread->process_id, "pid",
                     json_known(thread->pid), "tid", json_known(by == BY_THREAD ? thread->tid : 0),
                     "comm", by == BY_THREAD ? thread->comm : thread->process_comm);
}

static void add_executions(json_t *object, json_t *bins, const Timeline *timeline,
                           const TimelineEntry *entry)
{
    json_object_update_new(object, range_json(entry->seen));
    set(object, "count", timeline_best_count(entry));
    json_object_set_new(object, "incomplete", json_boolean(entry->is_incomplete));
    json_object_set_new(object, "hits",
                        entry->hits == NOT_COUNTED ? json_null() : json_integer(entry->hits));
    json_object_set_new(bins, "executions", series_json(timeline, entry->execution_bins));
    if (!entry->open_bins)
        return;
    set(object, "total_ns", entry->open_ns);
    set(object, "max_ns", entry->longest_ns);
    set_utilization(object, timeline, entry->activity.total_ns[timeline->busy], entry->open_ns);
    json_object_set_new(bins, "open_ns", series_json(timeline, entry->open_bins));
}

static json_t *group_json(const Timeline *timeline, TimelineBy by)
{
    json_t *list = json_array();
    uint32_t count = timeline_entry_count(timeline, by), left_out = timeline->groups[by].left_out;
    for (uint32_t i = 0; i < count; i++) {
        const TimelineEntry *entry = timeline_entry(timeline, by, i);
        json_t *object = json_pack("{so}", "name", json_text(entry->name)), *bins = json_object();
        if (left_out && i == count - 1)
            set(object, "left_out", left_out);
        json_object_update_new(object, identity_json(entry, by));
        add_activity(object, bins, timeline, &entry->activity);
        if (entry->execution_bins)
            add_executions(object, bins, timeline, entry);
        json_object_set_new(object, "bins", bins);
        json_array_append_new(list, object);
    }
    return list;
}

json_t *timeline_json(const Timeline *timeline)
{
    json_t *document = selection_json(timeline->selection);
    weight_json_convert(selection_recording(timeline->selection), document);
    add_activity(document, NULL, timeline, &timeline->whole);
    set(document, "bin_ns", timeline->bins->width_ns);
    json_object_set_new(document, "levels", levels_json(timeline));
    json_object_set_new(document, "bins", bins_json(timeline));
    for (TimelineBy by = 0; by < BY_COUNT; by++)
        if (timeline->groups[by].entries)
            json_object_set_new(document, group_names[by].plural, group_json(timeline, by));
    return document;
}
