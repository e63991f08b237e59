/* The pool of bins, and timelines of stores whose every sample is known. */
#include "tests/unit/scratch_events.h"

#include "analysis/timeline.h"
#include "analysis/timeline/levels.h"

#define MS NS_PER_MS
#define ALL_GROUPS ((1 << BY_COUNT) - 1)
#define THREADS 6

static int64_t sum_of(const Bins *bins, const int64_t *series)
{
    int64_t sum = 0;
    for (uint32_t bin = 0; bin < bins->count; bin++)
        sum += series[bin];
    return sum;
}

static TimeRange random_range(GRand *chance, int64_t origin_ns, int32_t reach_ns)
{
    int64_t start_ns = origin_ns + g_rand_int_range(chance, 0, reach_ns);
    return (TimeRange){start_ns, start_ns + g_rand_int_range(chance, 1, reach_ns + 1)};
}

/* One series takes any amounts. The other takes one for each nanosecond, which is counted here. */
static void check_random_pool(uint32_t seed)
{
    enum {
        STEPS = 60,
        GROWTH_NS = 20,
        ORIGIN_NS = 12345
    };
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    uint32_t capacity = g_rand_int_range(chance, 1, 40);
    int64_t first_width_ns = g_rand_int_range(chance, 1, 4), total = 0, end_ns = 0;
    int64_t by_nanosecond[2 * STEPS * GROWTH_NS] = {0};
    g_autoptr(Bins) bins = bins_new(ORIGIN_NS, first_width_ns, capacity);
    int64_t *any = bins_add_series(bins), *even = bins_add_series(bins);
    for (int step = 1; step <= STEPS; step++) {
        TimeRange range = random_range(chance, ORIGIN_NS, step * GROWTH_NS);
        int64_t amount = (int64_t)g_rand_int(chance) << g_rand_int_range(chance, 0, 24);
        bins_spread(bins, any, range, amount);
        bins_spread(bins, even, range, range.end_ns - range.start_ns);
        total += amount;
        assert_int_equal(sum_of(bins, any), total);
        for (int64_t at_ns = range.start_ns; at_ns < range.end_ns; at_ns++)
            by_nanosecond[at_ns - ORIGIN_NS]++;
        end_ns = MAX(end_ns, range.end_ns - ORIGIN_NS);
    }
    int64_t width_ns = first_width_ns;
    while (width_ns * capacity < end_ns)
        width_ns *= 2;
    assert_true(width_ns > first_width_ns);
    assert_int_equal(bins->width_ns, width_ns);
    for (int64_t at_ns = 0; at_ns < end_ns; at_ns++)
        even[at_ns / width_ns] -= by_nanosecond[at_ns];
    for (uint32_t bin = 0; bin < capacity; bin++)
        assert_int_equal(even[bin], 0);
}

TEST(a_full_pool_doubles_its_width_and_every_amount_stays_at_its_time)
{
    for (uint32_t seed = 1; seed <= 500; seed++)
        check_random_pool(seed);
}

static Selection *select_all(const ScratchStore *scratch)
{
    return scratch_select_events(
        scratch, (SelectionRequest){.recording = "1", .states = STATES_WALL, .timed = true});
}

static Timeline *timeline_of(const Selection *selection, uint32_t bins, uint32_t entries)
{
    return timeline_new(selection, (TimelineRequest){bins, ALL_GROUPS, entries, 0});
}

/* Each thread goes from state to state, in one of five functions. */
static void record_random_lives(ScratchStore *scratch, uint32_t seed,
                                int64_t totals_ns[THREADS][TIMED_STATES])
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    g_autoptr(RecordingWriter) writer = scratch_record_off_cpu(scratch->store);
    int64_t now_ns = 0;
    for (int step = 0; step < 600; step++) {
        int thread = g_rand_int_range(chance, 0, THREADS);
        ThreadState state = g_rand_int_range(chance, 0, TIMED_STATES);
        int64_t weight_ns = g_rand_int_range(chance, 1, state == STATE_CPU ? 20 * MS : 900 * MS);
        now_ns += g_rand_int_range(chance, 1, 100 * MS);
        scratch_state(writer, now_ns, 100 + thread, state, weight_ns,
                      g_rand_int_range(chance, 2, 7));
        totals_ns[thread][state] += weight_ns;
    }
    scratch_finish(writer, now_ns + 900 * MS);
}

static void assert_entries_make_the_whole(const Timeline *timeline, TimelineBy by,
                                          ThreadState state)
{
    for (uint32_t bin = 0; bin < timeline->bins->count; bin++) {
        int64_t sum_ns = 0;
        for (uint32_t i = 0; i < timeline_entry_count(timeline, by); i++)
            sum_ns += timeline_entry(timeline, by, i)->activity.bins[state][bin];
        assert_int_equal(sum_ns, timeline->whole.bins[state][bin]);
    }
}

static void assert_totals(const Timeline *timeline, int64_t totals_ns[THREADS][TIMED_STATES])
{
    assert_int_equal(timeline_entry_count(timeline, BY_THREAD), THREADS);
    for (ThreadState state = 0; state < TIMED_STATES; state++) {
        for (uint32_t i = 0; i < THREADS; i++) {
            const TimelineEntry *entry = timeline_entry(timeline, BY_THREAD, i);
            int64_t expected_ns = totals_ns[entry->thread->tid - 100][state];
            assert_int_equal(entry->activity.total_ns[state], expected_ns);
            assert_int_equal(sum_of(timeline->bins, entry->activity.bins[state]), expected_ns);
        }
        for (TimelineBy by = 0; by <= BY_FUNCTION; by++)
            assert_entries_make_the_whole(timeline, by, state);
    }
}

TEST(no_total_changes_when_bins_merge)
{
    static const uint32_t sizes[] = {1, 2, 3, 7, 64, 255, 5000};
    for (uint32_t seed = 1; seed <= 8; seed++) {
        int64_t totals_ns[THREADS][TIMED_STATES] = {0};
        g_autoptr(ScratchStore) scratch = scratch_store_new();
        record_random_lives(scratch, seed, totals_ns);
        g_autoptr(Selection) selection = select_all(scratch);
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
            g_autoptr(Timeline) timeline = timeline_of(selection, sizes[i], THREADS);
            assert_in_range(timeline->bins->count, 1, sizes[i]);
            assert_totals(timeline, totals_ns);
        }
    }
}

TEST(entries_past_the_limit_share_one_that_keeps_their_time)
{
    int64_t totals_ns[THREADS][TIMED_STATES] = {0};
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    record_random_lives(scratch, 1, totals_ns);
    g_autoptr(Selection) selection = select_all(scratch);
    g_autoptr(Timeline) timeline = timeline_of(selection, 50, 2);
    assert_int_equal(timeline_entry_count(timeline, BY_THREAD), 3);
    assert_string_equal(timeline_entry(timeline, BY_THREAD, 2)->name, "[4 more]");
    assert_entries_make_the_whole(timeline, BY_THREAD, STATE_BLOCKED);
}

static void assert_series(const int64_t *series, int64_t unit, const int64_t expected[4])
{
    for (int bin = 0; bin < 4; bin++)
        assert_int_equal(series[bin], expected[bin] * unit);
}
#define SERIES(...) ((const int64_t[]){__VA_ARGS__})

/* In four bins of 64 ms. Thread 100 has two spans, of which one holds another, and thread 101 none.
 */
static void record_spans(ScratchStore *scratch)
{
    g_autoptr(RecordingWriter) writer = scratch_record_off_cpu(scratch->store);
    uint32_t start = scratch_probe(writer, PROBE_SPAN_START, "request", 1);
    uint32_t end = scratch_probe(writer, PROBE_SPAN_END, "request", 2);
    uint32_t mark = scratch_probe(writer, PROBE_MARK, "ready", 3);
    uint32_t load = scratch_probe(writer, PROBE_PHASE, "load", 4);
    uint32_t serve = scratch_probe(writer, PROBE_PHASE, "serve", 5);
    scratch_event(writer, 4 * MS, 100, load);
    scratch_event(writer, 10 * MS, 100, start);
    scratch_event(writer, 20 * MS, 100, start);
    scratch_state(writer, 25 * MS, 100, STATE_CPU, 10 * MS, 2);
    scratch_state(writer, 25 * MS, 101, STATE_CPU, 10 * MS, 2);
    scratch_event(writer, 30 * MS, 100, end);
    scratch_state(writer, 60 * MS, 100, STATE_BLOCKED, 70 * MS, 3);
    scratch_event(writer, 100 * MS, 101, serve);
    scratch_event(writer, 140 * MS, 100, end);
    scratch_event(writer, 150 * MS, 101, mark);
    scratch_state(writer, 220 * MS, 100, STATE_CPU, 10 * MS, 2);
    scratch_finish(writer, 256 * MS);
}

TEST(a_spans_time_is_split_and_it_counts_in_the_bin_where_it_ends)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    record_spans(scratch);
    g_autoptr(Selection) selection = select_all(scratch);
    g_autoptr(Timeline) timeline = timeline_of(selection, 4, 8);
    const TimelineEntry *span = timeline_entry(timeline, BY_SPAN, 0);
    assert_int_equal(span->count, 2);
    assert_int_equal(span->open_ns, 140 * MS);
    assert_int_equal(span->longest_ns, 130 * MS);
    assert_series(span->open_bins, MS, SERIES(54 + 10, 64, 12, 0));
    assert_series(span->execution_bins, 1, SERIES(1, 0, 1, 0));
    assert_series(span->activity.bins[STATE_CPU], MS, SERIES(10, 0, 0, 0));
    assert_series(span->activity.bins[STATE_BLOCKED], MS, SERIES(4, 64, 2, 0));
    assert_series(timeline_entry(timeline, BY_MARK, 0)->execution_bins, 1, SERIES(0, 0, 1, 0));
}

TEST(a_phase_has_the_time_of_all_threads_until_the_next)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    record_spans(scratch);
    g_autoptr(Selection) selection = select_all(scratch);
    g_autoptr(Timeline) timeline = timeline_of(selection, 4, 8);
    const TimelineEntry *load = timeline_entry(timeline, BY_PHASE, 0), *serve = load + 1;
    assert_string_equal(load->name, "load");
    assert_int_equal(load->open_ns, 96 * MS);
    assert_int_equal(load->activity.total_ns[STATE_CPU], 20 * MS);
    assert_int_equal(load->activity.total_ns[STATE_BLOCKED], 40 * MS);
    assert_int_equal(serve->open_ns, 156 * MS);
    assert_int_equal(serve->activity.total_ns[STATE_CPU], 10 * MS);
    assert_int_equal(serve->activity.total_ns[STATE_BLOCKED], 30 * MS);
}

/* Each stretch is 10 s, in which a period is busy by that chance. */
static GArray *levels_of(const double *chances, int count, uint32_t seed)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(seed);
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_record(scratch->store, NULL, SCRATCH_START_NS);
    int64_t periods = 10 * NS_PER_SECOND / SCRATCH_PERIOD_NS;
    for (int64_t i = 0; i < count * periods; i++)
        if (g_rand_double(chance) < chances[i / periods])
            scratch_state(writer, (i + 1) * SCRATCH_PERIOD_NS - 1, 100, STATE_CPU,
                          SCRATCH_PERIOD_NS, 2);
    scratch_finish(writer, count * periods * SCRATCH_PERIOD_NS);
    g_autoptr(Selection) selection = select_all(scratch);
    g_autoptr(Timeline) timeline = timeline_of(selection, 256, 8);
    return levels_find(timeline);
}

TEST(levels_follow_steps_and_not_noise)
{
    for (uint32_t seed = 1; seed <= 5; seed++) {
        g_autoptr(GArray) even = levels_of((const double[]){0.5, 0.5, 0.5}, 3, seed);
        assert_int_equal(even->len, 1);
        g_autoptr(GArray) steps = levels_of((const double[]){0.9, 0.1, 0.5}, 3, seed);
        assert_int_equal(steps->len, 3);
        for (int i = 0; i < 3; i++)
            assert_in_range(g_array_index(steps, Level, i).range.end_ns - SCRATCH_START_NS,
                            (10 * i + 9) * NS_PER_SECOND, (10 * i + 11) * NS_PER_SECOND);
    }
}

TEST(the_always_on_profile_keeps_its_totals_and_tells_where_it_has_no_samples)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_continue(scratch->store, SCRATCH_START_NS);
    for (int second = 0; second < 30 * 60; second++)
        if (second / 60 / 10 != 1)
            scratch_sample(writer, SCRATCH_START_NS + second * NS_PER_SECOND, 7, STACK(2, 1));
    assert_succeeds(recording_writer_flush(writer, SCRATCH_START_NS + 30 * MINUTE_NS, &error));

    g_autoptr(Selection) selection = select_all(scratch);
    g_autoptr(Timeline) timeline = timeline_of(selection, 100, 8);
    assert_succeeds(timeline_read_silences(timeline, &error));
    assert_int_equal(sum_of(timeline->bins, timeline->whole.bins[STATE_CPU]),
                     SCRATCH_PERIOD_NS * 20 * 60);
    assert_int_equal(timeline->silences->len, 1);
    TimeRange silence = g_array_index(timeline->silences, TimeRange, 0);
    assert_in_range(silence.start_ns - SCRATCH_START_NS, 10 * MINUTE_NS, 11 * MINUTE_NS);
    assert_in_range(silence.end_ns - SCRATCH_START_NS, 19 * MINUTE_NS, 20 * MINUTE_NS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_pool_doubles_its_width_and_every_amount_stays_at_its_time),
        cmocka_unit_test(no_total_changes_when_bins_merge),
        cmocka_unit_test(entries_past_the_limit_share_one_that_keeps_their_time),
        cmocka_unit_test(a_spans_time_is_split_and_it_counts_in_the_bin_where_it_ends),
        cmocka_unit_test(a_phase_has_the_time_of_all_threads_until_the_next),
        cmocka_unit_test(levels_follow_steps_and_not_noise),
        cmocka_unit_test(the_always_on_profile_keeps_its_totals_and_tells_where_it_has_no_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
