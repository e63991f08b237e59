#include "analysis/timeline/executions.h"

#include "analysis/event_names.h"
#include "analysis/timeline/activity.h"
#include "analysis/timeline/entries.h"
#include "store/number_map.h"

/* When one thread was inside the spans of one name, or one process in such phases. */
typedef struct {
    uint32_t entry;
    GArray *ranges; /* of TimeRange, in order and apart */
} Stay;

typedef struct {
    Timeline *timeline;
    TimelineBy by;
    GArray *entries;
    NumberMap names;  /* 1 + the index of an entry */
    uint32_t *owners; /* by the index of a thread: the number of its thread, or its process */
    GSList **stays;   /* of Stay, by owner */
} Tally;

static void stay_free(void *data)
{
    Stay *stay = data;
    g_array_unref(stay->ranges);
    g_free(stay);
}

static TimelineEntry *entry_at(const Tally *tally, uint32_t index)
{
    return &g_array_index(tally->entries, TimelineEntry, index);
}

/* A phase whose start is missing lengthens the one before it, whatever that one's name. */
static void note_hits(const Selection *selection, const Probe *probe, TimelineEntry *entry)
{
    const Probes *probes = selection->probes;
    unsigned own_role = 1U << probe->role;
    unsigned roles = probe->role == PROBE_SPAN_START ? own_role | 1U << PROBE_SPAN_END : own_role;
    const char *name = probe->role == PROBE_PHASE ? NULL : probe->name;
    entry->is_incomplete = event_hits(probes, name, roles).unstored > 0;
    entry->hits =
        selection->calls_voided_by ? NOT_COUNTED : event_hits(probes, probe->name, own_role).hits;
}

/* Gives the index of the entry. Executions come in the order of their starts. */
static uint32_t add_execution(Tally *tally, uint32_t probe, TimeRange range)
{
    Timeline *timeline = tally->timeline;
    const char *name = probes_probe(timeline->selection->probes, probe)->name;
    uint32_t index = number_map_intern(&tally->names, (uintptr_t)name, tally->entries->len + 1) - 1;
    if (index == tally->entries->len) {
        TimelineEntry entry = {
            .name = g_strdup(name ?: "[unknown]"),
            .seen = range,
            .execution_bins = bins_add_series(timeline->bins),
        };
        note_hits(timeline->selection, probes_probe(timeline->selection->probes, probe), &entry);
        if (tally->by != BY_MARK) {
            entry.activity = activity_make(timeline);
            entry.open_bins = bins_add_series(timeline->bins);
        }
        g_array_append_val(tally->entries, entry);
    }
    TimelineEntry *entry = entry_at(tally, index);
    entry->count++;
    entry->open_ns += range_length_ns(range);
    entry->longest_ns = MAX(entry->longest_ns, range_length_ns(range));
    entry->seen.end_ns = MAX(entry->seen.end_ns, range.end_ns);
    if (entry->open_bins)
        bins_spread(timeline->bins, entry->open_bins, activity_clip(timeline, range),
                    range_length_ns(range));
    bins_spread(timeline->bins, entry->execution_bins,
                activity_clip(timeline, (TimeRange){range.end_ns, range.end_ns}), 1);
    return index;
}

static void add_stay(GSList **stays, uint32_t entry, TimeRange range)
{
    GSList *item = *stays;
    while (item && ((Stay *)item->data)->entry != entry)
        item = item->next;
    if (!item) {
        Stay stay = {entry, g_array_new(false, false, sizeof range)};
        item = *stays = g_slist_prepend(*stays, g_memdup2(&stay, sizeof stay));
    }
    GArray *ranges = ((Stay *)item->data)->ranges;
    TimeRange *last = ranges->len ? &g_array_index(ranges, TimeRange, ranges->len - 1) : NULL;
    if (last && range.start_ns <= last->end_ns)
        last->end_ns = MAX(last->end_ns, range.end_ns);
    else
        g_array_append_val(ranges, range);
}

static uint32_t first_ending_after(const GArray *ranges, int64_t time_ns)
{
    uint32_t low = 0;
    for (uint32_t high = ranges->len; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (g_array_index(ranges, TimeRange, middle).end_ns > time_ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* A sample counts whole if its instant is inside, and a wait for the part that is. */
static void add_inside(const Tally *tally, const Stay *stay, const ProfileTotal *total)
{
    bool is_wait = total->state != STATE_CPU;
    TimeRange wanted = is_wait ? activity_range(tally->timeline, total)
                               : (TimeRange){total->time_ns, total->time_ns + 1};
    for (uint32_t i = first_ending_after(stay->ranges, wanted.start_ns); i < stay->ranges->len;
         i++) {
        TimeRange range = g_array_index(stay->ranges, TimeRange, i);
        if (range.start_ns >= wanted.end_ns)
            break;
        activity_add(tally->timeline, &entry_at(tally, stay->entry)->activity, total,
                     is_wait ? range : ALL_TIME);
    }
}

static void add_spans(Tally *tally, const GArray *spans)
{
    const Profile *profile = tally->timeline->selection->profile;
    tally->owners = entries_group_threads(profile, tally->by == BY_SPAN ? BY_THREAD : BY_PROCESS);
    tally->stays = g_new0(GSList *, profile->threads->len);
    for (unsigned i = 0; i < spans->len; i++) {
        const Span *span = &g_array_index(spans, Span, i);
        TimeRange range = {span->start_ns, span->end_ns};
        uint32_t entry = add_execution(tally, span->probe, range);
        if (range_length_ns(range))
            add_stay(&tally->stays[tally->owners[span->thread]], entry, range);
    }
    FOR_EACH_TOTAL(total, profile)
    {
        for (GSList *item = tally->stays[tally->owners[total->thread]]; item; item = item->next)
            add_inside(tally, item->data, total);
    }
    for (uint32_t i = 0; i < profile->threads->len; i++)
        g_slist_free_full(tally->stays[i], stay_free);
    g_free(tally->stays);
    g_free(tally->owners);
}

static void add_marks(Tally *tally, const Probes *probes)
{
    for (unsigned i = 0; i < probes->events->len; i++) {
        const Event *event = &g_array_index(probes->events, Event, i);
        if (probes_probe(probes, event->probe)->role == PROBE_MARK)
            add_execution(tally, event->probe, (TimeRange){event->time_ns, event->time_ns});
    }
}

static int compare_longer_first(const void *left, const void *right)
{
    const TimelineEntry *a = left, *b = right;
    return (a->open_ns < b->open_ns) - (a->open_ns > b->open_ns);
}

void executions_fill(Timeline *timeline, TimelineBy by)
{
    const Probes *probes = timeline->selection->probes;
    const GArray *spans = by == BY_SPAN ? probes->spans : probes->phases;
    Tally tally = {.timeline = timeline, .by = by, .entries = timeline->groups[by].entries};
    if (by == BY_MARK)
        add_marks(&tally, probes);
    else if (spans->len)
        add_spans(&tally, spans);
    if (by == BY_SPAN)
        g_array_sort(tally.entries, compare_longer_first);
    number_map_clear(&tally.names);
}
