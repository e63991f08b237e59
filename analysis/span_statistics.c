#include "analysis/span_statistics.h"

static int compare_numbers(const void *one, const void *other)
{
    int64_t a = *(const int64_t *)one, b = *(const int64_t *)other;
    return (a > b) - (a < b);
}

static int64_t next_bound(int64_t bound_ns)
{
    int64_t digit = bound_ns;
    while (digit >= 10)
        digit /= 10;
    if (bound_ns > INT64_MAX / 3)
        return INT64_MAX;
    return digit == 0 ? 1 : digit == 2 ? bound_ns / 2 * 5 : bound_ns * 2;
}

/* `lengths` are in order. */
static void fill_histogram(GArray *histogram, const int64_t *lengths, size_t count)
{
    SpanBucket bucket = {0};
    for (size_t i = 0; i < count;) {
        bucket = (SpanBucket){.least_ns = bucket.below_ns, .below_ns = next_bound(bucket.below_ns)};
        for (; i < count && (lengths[i] < bucket.below_ns || bucket.below_ns == INT64_MAX); i++) {
            bucket.count++;
            bucket.total_ns += lengths[i];
        }
        if (i > 0)
            g_array_append_val(histogram, bucket);
    }
}

static void measure_lengths(SpanStatistics *row, const TimeRange *ranges, size_t count)
{
    g_autofree int64_t *lengths = g_new(int64_t, count);
    for (size_t i = 0; i < count; i++) {
        lengths[i] = ranges[i].end_ns - ranges[i].start_ns;
        row->total_ns += lengths[i];
    }
    qsort(lengths, count, sizeof *lengths, compare_numbers);
    row->count = (int64_t)count;
    row->minimum_ns = lengths[0];
    row->median_ns = (lengths[(count - 1) / 2] + lengths[count / 2]) / 2;
    row->p99_ns = lengths[(count * 99 + 99) / 100 - 1];
    row->maximum_ns = lengths[count - 1];
    fill_histogram(row->histogram, lengths, count);
}

/* `ranges` are in order of their starts. One that ends as another begins is not open with it. */
static void measure_overlap(SpanStatistics *row, const TimeRange *ranges, size_t count)
{
    g_autofree int64_t *ends = g_new(int64_t, count);
    for (size_t i = 0; i < count; i++)
        ends[i] = ranges[i].end_ns;
    qsort(ends, count, sizeof *ends, compare_numbers);
    int64_t reached_ns = INT64_MIN;
    for (size_t i = 0, ended = 0; i < count; i++) {
        while (ended < i && ends[ended] <= ranges[i].start_ns)
            ended++;
        row->most_open = MAX(row->most_open, (int64_t)(i + 1 - ended));
        row->union_ns += MAX(ranges[i].end_ns - MAX(ranges[i].start_ns, reached_ns), 0);
        reached_ns = MAX(reached_ns, ranges[i].end_ns);
    }
}

static void clear_row(void *row)
{
    g_array_unref(((SpanStatistics *)row)->histogram);
}

typedef struct {
    const Probes *probes;
    GArray *rows;
    GPtrArray *ranges;   /* for each row, an array of TimeRange */
    GHashTable *numbers; /* 1 + the row's index, by name */
} Gathering;

static guint row_of(Gathering *gathering, uint32_t probe)
{
    const char *name = probes_probe(gathering->probes, probe)->name;
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(gathering->numbers, name));
    if (number)
        return number - 1;
    SpanStatistics row = {.name = name, .histogram = g_array_new(false, false, sizeof(SpanBucket))};
    g_array_append_val(gathering->rows, row);
    g_ptr_array_add(gathering->ranges, g_array_new(false, false, sizeof(TimeRange)));
    g_hash_table_insert(gathering->numbers, (void *)name, GUINT_TO_POINTER(gathering->rows->len));
    return gathering->rows->len - 1;
}

static void count_unpaired(Gathering *gathering, unsigned roles)
{
    const Probes *probes = gathering->probes;
    for (guint i = 0; i < probes->events->len; i++) {
        const Event *event = &g_array_index(probes->events, Event, i);
        ProbeRole role = probes_probe(probes, event->probe)->role;
        if (event->is_paired || !(roles >> role & 1))
            continue;
        guint index = row_of(gathering, event->probe);
        SpanStatistics *row = &g_array_index(gathering->rows, SpanStatistics, index);
        row->unpaired_starts += role == PROBE_SPAN_START;
        row->unpaired_ends += role == PROBE_SPAN_END;
    }
}

static GArray *gather(const Probes *probes, const GArray *spans, unsigned roles)
{
    g_autoptr(GPtrArray) all_ranges = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) numbers = g_hash_table_new(NULL, NULL);
    GArray *rows = g_array_new(false, false, sizeof(SpanStatistics));
    g_array_set_clear_func(rows, clear_row);
    Gathering gathering = {probes, rows, all_ranges, numbers};
    for (guint i = 0; i < spans->len; i++) {
        const Span *span = &g_array_index(spans, Span, i);
        guint index = row_of(&gathering, span->probe);
        g_array_append_vals(all_ranges->pdata[index], &(TimeRange){span->start_ns, span->end_ns},
                            1);
    }
    for (guint i = 0; i < rows->len; i++) {
        SpanStatistics *row = &g_array_index(rows, SpanStatistics, i);
        const GArray *ranges = all_ranges->pdata[i];
        measure_lengths(row, (const TimeRange *)ranges->data, ranges->len);
        measure_overlap(row, (const TimeRange *)ranges->data, ranges->len);
    }
    for (uint32_t i = 1; i < probes->probes->len; i++)
        if (roles >> probes_probe(probes, i)->role & 1)
            row_of(&gathering, i);
    count_unpaired(&gathering, roles);
    return rows;
}

static int compare_totals(const void *one, const void *other)
{
    return compare_numbers(&((const SpanStatistics *)other)->total_ns,
                           &((const SpanStatistics *)one)->total_ns);
}

GArray *span_statistics(const Probes *probes)
{
    GArray *rows = gather(probes, probes->spans, 1U << PROBE_SPAN_START | 1U << PROBE_SPAN_END);
    g_array_sort(rows, compare_totals);
    return rows;
}

GArray *phase_statistics(const Probes *probes)
{
    return gather(probes, probes->phases, 1U << PROBE_PHASE);
}
