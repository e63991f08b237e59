#include "store/tally.h"

#include <string.h>

#define TOTAL_KEY_BYTES offsetof(Total, span_ns)
/* What a hash table and the allocator add to an element. */
#define ELEMENT_OVERHEAD_BYTES 32

typedef struct {
    int64_t time_ns; /* first, for g_int64_hash() */
    int64_t row_count;
    int64_t samples;
    int64_t lost;
    int64_t truncated;
    int64_t kernel_only;
    int64_t cpu_ns;
} Counts;

typedef struct {
    int64_t offset_ns;
    int64_t thread;
    int64_t stack;
    int64_t extra_ns;
} TimedSample;

struct Tally {
    int64_t span_ns; /* 0 for a `record` */
    int64_t start_ns;
    int64_t period_ns;
    GHashTable *totals;
    GHashTable *counts; /* one for each bin */
    GArray *samples;
    int64_t lost;
};

static guint hash_total(const void *pointer)
{
    const Total *total = pointer;
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    return ((total->time_ns * odd + total->stack) * odd + total->thread) * odd >> 32;
}

static gboolean same_total(const void *one, const void *other)
{
    return memcmp(one, other, TOTAL_KEY_BYTES) == 0;
}

Tally *tally_new(bool continuous, int64_t start_ns, int64_t period_ns)
{
    Tally *tally = g_new0(Tally, 1);
    tally->span_ns = continuous ? CONTINUOUS_BIN_NS : 0;
    tally->start_ns = start_ns;
    tally->period_ns = period_ns;
    tally->totals = g_hash_table_new_full(hash_total, same_total, g_free, NULL);
    tally->counts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    tally->samples = g_array_new(false, false, sizeof(TimedSample));
    return tally;
}

void tally_free(Tally *tally)
{
    g_hash_table_unref(tally->totals);
    g_hash_table_unref(tally->counts);
    g_array_unref(tally->samples);
    g_free(tally);
}

static void *find_or_copy(GHashTable *set, const void *element, size_t size_bytes)
{
    void *found = g_hash_table_lookup(set, element);
    if (!found)
        g_hash_table_add(set, found = g_memdup2(element, size_bytes));
    return found;
}

static int64_t bin_of(const Tally *tally, int64_t time_ns)
{
    return tally->span_ns ? bin_start_ns(time_ns, tally->span_ns) : 0;
}

void tally_add(Tally *tally, const Sample *sample, int64_t stack_id, int64_t thread_id)
{
    int64_t extra_ns = sample->weight_ns - tally->period_ns;
    Total key = {bin_of(tally, sample->time_ns), stack_id, thread_id, .span_ns = tally->span_ns};
    Total *total = find_or_copy(tally->totals, &key, sizeof key);
    total->count++;
    total->extra_ns += extra_ns;

    Counts *counts = find_or_copy(tally->counts, &(Counts){.time_ns = key.time_ns}, sizeof *counts);
    counts->row_count += total->count == 1;
    counts->samples++;
    counts->truncated += sample->end == STACK_TRUNCATED;
    counts->kernel_only += sample->end == STACK_KERNEL_ONLY;
    counts->cpu_ns += sample->weight_ns;

    if (tally->span_ns == 0) {
        TimedSample timed = {sample->time_ns - tally->start_ns, thread_id, stack_id, extra_ns};
        g_array_append_val(tally->samples, timed);
    }
}

void tally_add_lost(Tally *tally, uint64_t count)
{
    tally->lost += count;
}

void total_write(const Total *total, Session *session)
{
    session_run(session, "add_total",
                VALUES(sql_number(total->time_ns), sql_number(total->stack),
                       sql_number(total->thread), sql_number(total->state),
                       sql_number(total->span_ns), sql_number(total->count),
                       sql_number(total->extra_ns)));
}

static int compare_totals(const void *one, const void *other)
{
    const Total *a = *(const Total *const *)one;
    const Total *b = *(const Total *const *)other;
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns ? -1 : 1;
    return (a->stack > b->stack) - (a->stack < b->stack);
}

/* In the table's order, which fills its pages and visits each once. */
static void write_totals(const Tally *tally, Session *session)
{
    guint count = 0;
    g_autofree void **totals = g_hash_table_get_keys_as_array(tally->totals, &count);
    qsort(totals, count, sizeof *totals, compare_totals);
    for (guint i = 0; i < count; i++)
        total_write(totals[i], session);
}

/* A thread's samples are keyed by their time, so one that ties moves on by a nanosecond. */
static void write_sample(TimedSample sample, Session *session)
{
    while (session_run(session, "insert_sample",
                       VALUES(sql_number(sample.offset_ns), sql_number(sample.thread),
                              sql_number(sample.stack), sql_number(sample.extra_ns))) == 0 &&
           !session->error)
        sample.offset_ns++;
}

static void write_counts(const Tally *tally, const Counts *counts, Session *session)
{
    Value samples = sql_number(counts->samples);
    Value lost = sql_number(counts->lost);
    Value truncated = sql_number(counts->truncated);
    Value kernel_only = sql_number(counts->kernel_only);
    session_run(session, "add_counts",
                VALUES(samples, lost, truncated, kernel_only, sql_number(counts->cpu_ns)));
    if (tally->span_ns != 0)
        session_run(session, "add_bin",
                    VALUES(sql_number(counts->time_ns), sql_number(tally->span_ns),
                           sql_number(counts->row_count), samples, lost, truncated, kernel_only));
}

void tally_write(const Tally *tally, Session *session, int64_t now_ns)
{
    write_totals(tally, session);
    for (guint i = 0; i < tally->samples->len; i++)
        write_sample(g_array_index(tally->samples, TimedSample, i), session);

    GHashTableIter each;
    void *counts = NULL;
    g_hash_table_iter_init(&each, tally->counts);
    while (g_hash_table_iter_next(&each, &counts, NULL))
        write_counts(tally, counts, session);
    if (tally->lost != 0)
        write_counts(tally, &(Counts){bin_of(tally, now_ns), .lost = tally->lost}, session);
    session_run(session, "set_extent", VALUES(sql_number(now_ns)));
}

void tally_clear(Tally *tally)
{
    g_hash_table_remove_all(tally->totals);
    g_hash_table_remove_all(tally->counts);
    g_free(g_array_steal(tally->samples, NULL));
    tally->lost = 0;
}

bool tally_is_empty(const Tally *tally)
{
    return g_hash_table_size(tally->totals) == 0 && tally->lost == 0;
}

size_t tally_size_bytes(const Tally *tally)
{
    return g_hash_table_size(tally->totals) * (sizeof(Total) + ELEMENT_OVERHEAD_BYTES) +
           g_hash_table_size(tally->counts) * (sizeof(Counts) + ELEMENT_OVERHEAD_BYTES) +
           tally->samples->len * sizeof(TimedSample);
}
