#include "analysis/span_filter.h"

#include "analysis/event_names.h"
#include "common/error.h"

typedef struct {
    bool of_phases;
    GHashTable *owners; /* arrays of TimeRange, in order and apart, by ProfileThread */
    GArray **ranges;    /* those, or NULL, by the index of a thread */
} Inside;

static guint hash_process(const void *thread)
{
    return g_int64_hash(&((const ProfileThread *)thread)->process_id);
}

static gboolean same_process(const void *one, const void *other)
{
    return ((const ProfileThread *)one)->process_id == ((const ProfileThread *)other)->process_id;
}

static guint hash_thread(const void *thread)
{
    return ((const ProfileThread *)thread)->tid;
}

static gboolean same_thread(const void *one, const void *other)
{
    return same_process(one, other) && hash_thread(one) == hash_thread(other);
}

/* They come in order of their starts. */
static void add_range(Inside *inside, const ProfileThread *owner, TimeRange range)
{
    GArray *ranges = g_hash_table_lookup(inside->owners, owner);
    if (!ranges) {
        ranges = g_array_new(false, false, sizeof(TimeRange));
        g_hash_table_insert(inside->owners, (void *)owner, ranges);
    }
    TimeRange *last = ranges->len ? &g_array_index(ranges, TimeRange, ranges->len - 1) : NULL;
    if (last && range.start_ns <= last->end_ns)
        last->end_ns = MAX(last->end_ns, range.end_ns);
    else
        g_array_append_val(ranges, range);
}

static Inside inside_find(const char *name, const Profile *profile, const Probes *probes)
{
    bool of_phases = !event_hits(probes, name, 1U << PROBE_SPAN_START).sites;
    Inside inside = {
        .of_phases = of_phases,
        .owners = g_hash_table_new_full(of_phases ? hash_process : hash_thread,
                                        of_phases ? same_process : same_thread, NULL,
                                        (GDestroyNotify)g_array_unref),
        .ranges = g_new(GArray *, profile->threads->len),
    };
    const GArray *spans = of_phases ? probes->phases : probes->spans;
    for (guint i = 0; i < spans->len; i++) {
        const Span *span = &g_array_index(spans, Span, i);
        /* A span holds the event that ends it. A phase's end is the start of the next. */
        if (g_str_equal(probes_probe(probes, span->probe)->name, name))
            add_range(&inside, profile_thread(profile, span->thread),
                      (TimeRange){span->start_ns, span->end_ns + !of_phases});
    }
    for (uint32_t i = 0; i < profile->threads->len; i++)
        inside.ranges[i] = g_hash_table_lookup(inside.owners, profile_thread(profile, i));
    return inside;
}

static void inside_clear(Inside *inside)
{
    g_hash_table_unref(inside->owners);
    g_free(inside->ranges);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inside, inside_clear)

/* The thread's first range that ends after the instant; if there is none, it begins at the end of
 * time. */
static TimeRange next_range(const Inside *inside, uint32_t thread, int64_t time_ns)
{
    const GArray *ranges = inside->ranges[thread];
    guint low = 0, count = ranges ? ranges->len : 0;
    for (guint high = count; low < high;) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(ranges, TimeRange, middle).end_ns > time_ns)
            high = middle;
        else
            low = middle + 1;
    }
    return low < count ? g_array_index(ranges, TimeRange, low) : (TimeRange){INT64_MAX, INT64_MAX};
}

static bool is_inside(const Inside *inside, uint32_t thread, int64_t time_ns)
{
    return next_range(inside, thread, time_ns).start_ns <= time_ns;
}

static void keep_pieces(const Inside *inside, const ProfileTotal *wait, bool keeps_times,
                        GArray *kept)
{
    guint first = kept->len;
    int64_t end_ns = wait->time_ns + wait->weight_ns;
    for (TimeRange range = next_range(inside, wait->thread, wait->time_ns); range.start_ns < end_ns;
         range = next_range(inside, wait->thread, range.end_ns)) {
        ProfileTotal piece = *wait;
        piece.time_ns = MAX(range.start_ns, wait->time_ns);
        piece.weight_ns = MIN(range.end_ns, end_ns) - piece.time_ns;
        if (keeps_times || kept->len == first)
            g_array_append_val(kept, piece);
        else
            g_array_index(kept, ProfileTotal, first).weight_ns += piece.weight_ns;
    }
}

static void keep_in_phases(const Inside *inside, const GArray *totals, bool keeps_times,
                           GArray *kept)
{
    for (guint i = 0; i < totals->len; i++) {
        const ProfileTotal *total = &g_array_index(totals, ProfileTotal, i);
        if (STATES_OFF_CPU >> total->state & 1)
            keep_pieces(inside, total, keeps_times, kept);
        else if (is_inside(inside, total->thread, total->time_ns))
            g_array_append_val(kept, *total);
    }
}

static void *moment_key(uint32_t thread, int64_t time_ns)
{
    return GSIZE_TO_POINTER((uint64_t)thread << 44 ^ (uint64_t)time_ns);
}

/* A thread hits no probe while it waits, so a wait is wholly inside a span or wholly outside. One
 * that seems to cross a span's edge stands for many short ones, and all of it goes by its start. So
 * does its runnable part, which is stored as beginning where its blocked part ends. */
static void keep_in_spans(const Inside *inside, const GArray *totals, GArray *kept)
{
    g_autoptr(GHashTable) crossed = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < totals->len; i++) {
        const ProfileTotal *total = &g_array_index(totals, ProfileTotal, i);
        int64_t end_ns = total->time_ns + total->weight_ns;
        if (total->state == STATE_BLOCKED && is_inside(inside, total->thread, total->time_ns) !=
                                                 is_inside(inside, total->thread, end_ns))
            g_hash_table_add(crossed, moment_key(total->thread, end_ns));
    }
    for (guint i = 0; i < totals->len; i++) {
        const ProfileTotal *total = &g_array_index(totals, ProfileTotal, i);
        bool has_crossed =
            total->state == STATE_RUNNABLE &&
            g_hash_table_contains(crossed, moment_key(total->thread, total->time_ns));
        if (is_inside(inside, total->thread, total->time_ns) != has_crossed)
            g_array_append_val(kept, *total);
    }
}

static void keep_events(const Inside *inside, GArray *array)
{
    Event *events = (Event *)array->data;
    guint kept = 0;
    for (guint i = 0; i < array->len; i++)
        if (is_inside(inside, events[i].thread, events[i].time_ns))
            events[kept++] = events[i];
    g_array_set_size(array, kept);
}

static void keep_spans(const Inside *inside, GArray *array)
{
    Span *spans = (Span *)array->data;
    guint kept = 0;
    for (guint i = 0; i < array->len; i++)
        if (is_inside(inside, spans[i].thread, spans[i].start_ns))
            spans[kept++] = spans[i];
    g_array_set_size(array, kept);
}

bool span_filter_check(const char *name, const Probes *probes, const char *where, GError **error)
{
    if (!event_hits(probes, name, SPAN_ROLES).sites)
        return event_name_fail(probes, name, SPAN_ROLES, where, error);
    if (!event_hits(probes, name, 1U << PROBE_SPAN_START).sites &&
        event_hits(probes, NULL, 1U << PROBE_PHASE).unstored)
        return fail(error,
                    "phases changed too often in %s to be stored, so their ends are unknown; "
                    "use a span for something so short",
                    where);
    return true;
}

bool span_filter_apply(const char *name, Profile *profile, Probes *probes, bool keeps_times,
                       const char *where, GError **error)
{
    g_auto(Inside) inside = inside_find(name, profile, probes);
    if (!g_hash_table_size(inside.owners))
        return fail(error, "no %s '%s' %s in %s%s; profctl spans shows what there is",
                    inside.of_phases ? "phase" : "span", name,
                    inside.of_phases ? "began" : "both began and ended", where,
                    event_hits(probes, name, SPAN_ROLES).hits ? ", or none passes the filters"
                                                              : "");
    g_autoptr(GArray) all = profile->totals;
    profile->totals = g_array_new(false, false, sizeof(ProfileTotal));
    if (inside.of_phases)
        keep_in_phases(&inside, all, keeps_times, profile->totals);
    else
        keep_in_spans(&inside, all, profile->totals);
    keep_events(&inside, probes->events);
    keep_spans(&inside, probes->spans);
    keep_spans(&inside, probes->phases);
    return true;
}
