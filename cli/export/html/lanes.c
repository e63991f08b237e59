#include "cli/export/html/lanes.h"

#include "cli/timeline/words.h"
#include "common/text.h"

#define MOST_BINS 512
#define MOST_ENTRIES 8
#define LEAST_SHARE 0.005
#define UNITS_IN_BIN 1000 /* more digits would not show, and do not compress */

Timeline *html_timeline_new(const Selection *selection)
{
    TimelineRequest request = {MOST_BINS, timeline_usual_groups(selection), MOST_ENTRIES,
                               LEAST_SHARE};
    return timeline_new(selection, request);
}

static int64_t time_unit_ns(const Timeline *timeline)
{
    return timeline->bins->width_ns / UNITS_IN_BIN;
}

static int64_t weight_unit_ns(const Timeline *timeline)
{
    return timeline->counts_time ? time_unit_ns(timeline) : 1;
}

/* What is there stays visible. */
static json_t *rounded_json(const Timeline *timeline, const int64_t *series, int64_t unit)
{
    json_t *list = series ? json_array() : json_null();
    for (uint32_t bin = 0; series && bin < timeline->bins->count; bin++)
        json_array_append_new(list,
                              json_integer(MAX((series[bin] + unit / 2) / unit, series[bin] > 0)));
    return list;
}

static json_t *activity_json(const Timeline *timeline, const Activity *activity)
{
    json_t *totals = json_array(), *states = json_array();
    for (ThreadState state = 0; state < TIMED_STATES; state++) {
        json_array_append_new(totals, json_integer(activity->total_ns[state]));
        json_array_append_new(
            states, rounded_json(timeline, activity->bins[state], weight_unit_ns(timeline)));
    }
    return json_pack("{so so}", "totals", totals, "states", states);
}

static json_t *lane_json(const Timeline *timeline, const TimelineEntry *entry, bool is_rest)
{
    g_autofree char *name = text_printable(entry->name);
    json_t *object = activity_json(timeline, &entry->activity);
    json_object_update_new(object, json_pack("{ss sb}", "name", name, "isRest", is_rest));
    if (entry->execution_bins)
        json_object_update_new(
            object,
            json_pack("{sI sb sb sI sI so so}", "count", (json_int_t)timeline_best_count(entry),
                      "isIncomplete", entry->is_incomplete, "isCountLow",
                      entry->is_incomplete && !timeline_hits_replace_count(entry), "open",
                      (json_int_t)entry->open_ns, "longest", (json_int_t)entry->longest_ns,
                      "openBins", rounded_json(timeline, entry->open_bins, time_unit_ns(timeline)),
                      "executions", rounded_json(timeline, entry->execution_bins, 1)));
    return object;
}

static json_t *groups_json(const Timeline *timeline)
{
    json_t *groups = json_object();
    for (TimelineBy by = 0; by < BY_COUNT; by++) {
        json_t *list = json_array();
        uint32_t count = timeline_entry_count(timeline, by);
        for (uint32_t i = 0; i < count; i++)
            json_array_append_new(list, lane_json(timeline, timeline_entry(timeline, by, i),
                                                  timeline->groups[by].left_out && i == count - 1));
        json_object_set_new(groups, group_names[by].singular, list);
    }
    return groups;
}

json_t *html_lanes(const Timeline *timeline)
{
    int64_t start_ns = timeline->range.start_ns;
    json_t *silences = json_array();
    for (unsigned i = 0; i < timeline->silences->len; i++) {
        TimeRange range = g_array_index(timeline->silences, TimeRange, i);
        json_array_append_new(silences, json_pack("[II]", (json_int_t)(range.start_ns - start_ns),
                                                  (json_int_t)(range.end_ns - start_ns)));
    }
    const Bins *bins = timeline->bins;
    return json_pack(
        "{sI sI sI si sI sI sb so so so}", "length", (json_int_t)range_length_ns(timeline->range),
        "origin", (json_int_t)(bins->origin_ns - start_ns), "width", (json_int_t)bins->width_ns,
        "count", bins->count, "unit", (json_int_t)weight_unit_ns(timeline), "openUnit",
        (json_int_t)time_unit_ns(timeline), "byClock",
        selection_recording(timeline->selection)->continuous, "silences", silences, "whole",
        activity_json(timeline, &timeline->whole), "groups", groups_json(timeline));
}
