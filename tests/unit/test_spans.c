/* The statistics of spans, phases, and --span. */
#include "tests/unit/scratch_events.h"

#include "analysis/span_filter.h"
#include "analysis/span_statistics.h"

#include <math.h>

#define START SCRATCH_START_NS

TEST(the_lock_trace_gives_its_published_figures)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_record(scratch->store, NULL, START);
    uint32_t lock = scratch_probe(writer, PROBE_SPAN_START, "lock", 14);
    uint32_t unlock = scratch_probe(writer, PROBE_SPAN_END, "lock", 20);
    g_autofree char *text = NULL;
    assert_succeeds(g_file_get_contents("tests/fixtures/lock_trace.csv", &text, NULL, &error));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", 0);
    int64_t time_ns = 0;
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ",", 0);
        time_ns = llround(g_ascii_strtod(fields[0], NULL) * NS_PER_MS);
        scratch_event(writer, time_ns, 100 + g_ascii_strtoull(fields[1], NULL, 10),
                      g_str_equal(fields[2], "lock") ? lock : unlock);
    }
    scratch_finish(writer, time_ns);

    g_autoptr(Selection) selection = scratch_select_events(scratch, (SelectionRequest){0});
    g_autoptr(GArray) rows = span_statistics(selection->probes);
    const SpanStatistics *row = &g_array_index(rows, SpanStatistics, 0);
    assert_int_equal(rows->len, 1);
    assert_int_equal(row->count, 23);
    assert_int_equal(row->minimum_ns, 414600);
    assert_int_equal(row->median_ns, 1808400);
    assert_int_equal(row->maximum_ns, 5879100);
    assert_int_equal(row->total_ns, 43237900);
    assert_int_equal(row->union_ns, 37192200);
    assert_int_equal(row->most_open, 3);
    assert_true(row->union_ns < time_ns / 10000);
    assert_query(scratch, "SELECT count(*), sum(end_ns - start_ns) FROM spans", "23|43237900");
}

TEST(percentiles_and_buckets_are_those_of_the_lengths_1_to_200)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_record(scratch->store, NULL, START);
    uint32_t start = scratch_probe(writer, PROBE_SPAN_START, "a", 1);
    uint32_t end = scratch_probe(writer, PROBE_SPAN_END, "a", 2);
    scratch_probe(writer, PROBE_SPAN_START, "never", 3);
    int64_t time_ns = 0;
    scratch_event(writer, time_ns, 100, end);
    for (int length_ns = 200; length_ns > 0; length_ns--) {
        scratch_event(writer, time_ns, 100, start);
        scratch_event(writer, time_ns += length_ns, 100, end);
    }
    scratch_event(writer, time_ns, 100, start);
    scratch_event(writer, 0, 101, start);
    scratch_finish(writer, time_ns);

    g_autoptr(Selection) selection = scratch_select_events(scratch, (SelectionRequest){0});
    g_autoptr(GArray) rows = span_statistics(selection->probes);
    const SpanStatistics *row = &g_array_index(rows, SpanStatistics, 0);
    assert_true(row->median_ns == 100 && row->p99_ns == 198);
    assert_true(row->union_ns == 20100 && row->most_open == 1);
    assert_true(row->unpaired_starts == 2 && row->unpaired_ends == 1);
    static const SpanBucket buckets[] = {
        {1, 2, 1, 1},       {2, 5, 3, 9},        {5, 10, 5, 35},         {10, 20, 10, 145},
        {20, 50, 30, 1035}, {50, 100, 50, 3725}, {100, 200, 100, 14950}, {200, 500, 1, 200}};
    assert_int_equal(row->histogram->len, G_N_ELEMENTS(buckets));
    assert_memory_equal(row->histogram->data, buckets, sizeof buckets);
    assert_string_equal(row[1].name, "never");
    assert_int_equal(row[1].count, 0);
}

static int64_t weight_in(const ScratchStore *scratch, const char *span, const char *state)
{
    g_autoptr(Selection) selection = NULL;
    SelectionRequest request = {.filters = {.state = state, .span = span}};
    assert_succeeds(selection = selection_new(scratch->path, &request, &error));
    assert_string_equal(selection->calls_voided_by, "span");
    return selection->tree->weight_ns;
}

TEST(a_span_holds_what_its_own_thread_did_while_one_was_open)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_record_off_cpu(scratch->store);
    uint32_t start = scratch_probe(writer, PROBE_SPAN_START, "a", 1);
    uint32_t end = scratch_probe(writer, PROBE_SPAN_END, "a", 2);
    g_autoptr(GRand) random = g_rand_new_with_seed(11);
    int64_t inside_ns[3] = {0}, outside_ns = 0;
    for (uint32_t tid = 100; tid < 104; tid++) {
        int depth = 0;
        for (int64_t time_ns = 0; time_ns < 50000 || depth; time_ns += 100) {
            int choice = g_rand_int_range(random, 0, 6);
            if (choice <= STATE_RUNNABLE) {
                int64_t weight_ns = g_rand_int_range(random, 1, 100);
                scratch_state(writer, time_ns, tid, choice, weight_ns, 2);
                *(depth ? &inside_ns[choice] : &outside_ns) += weight_ns;
                continue;
            }
            scratch_event(writer, time_ns, tid, choice == 3 ? start : end);
            depth = choice == 3 ? depth + 1 : MAX(depth - 1, 0);
        }
    }
    scratch_finish(writer, NS_PER_SECOND);
    assert_true(outside_ns > 0);
    for (ThreadState each = STATE_CPU; each <= STATE_RUNNABLE; each++)
        assert_int_equal(weight_in(scratch, "a", thread_state_name(each)), inside_ns[each]);
}

TEST(a_wait_that_stands_for_many_goes_by_where_it_began)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_record_off_cpu(scratch->store);
    uint32_t start = scratch_probe(writer, PROBE_SPAN_START, "a", 1);
    uint32_t end = scratch_probe(writer, PROBE_SPAN_END, "a", 2);
    for (int64_t time_ns = 0; time_ns < 2000; time_ns += 100) {
        scratch_event(writer, time_ns, 100, start);
        scratch_event(writer, time_ns + 50, 100, end);
    }
    scratch_state(writer, 10, 100, STATE_BLOCKED, 560, 2);
    scratch_state(writer, 570, 100, STATE_RUNNABLE, 200, 2);
    scratch_state(writer, 1060, 100, STATE_BLOCKED, 350, 3);
    scratch_state(writer, 1410, 100, STATE_RUNNABLE, 300, 3);
    scratch_finish(writer, 2000);
    assert_int_equal(weight_in(scratch, "a", "all"), 560 + 200);
}

/* Process 100 is in "load" for [100, 300) and [600, 700), and in "solve" otherwise, until it ends
 * at 900. Process 200 is in "load" from 500 to the recording's end. */
static void record_phases(ScratchStore *scratch)
{
    g_autoptr(RecordingWriter) writer = scratch_record_off_cpu(scratch->store);
    uint32_t load = scratch_probe(writer, PROBE_PHASE, "load", 1);
    uint32_t solve = scratch_probe(writer, PROBE_PHASE, "solve", 2);
    scratch_event(writer, 100, 100, load);
    scratch_event(writer, 600, 100, load);
    scratch_event(writer, 300, 101, solve);
    scratch_event(writer, 700, 101, solve);
    scratch_event(writer, 500, 200, load);
    scratch_state(writer, 50, 102, STATE_BLOCKED, 600, 2);
    scratch_state(writer, 299, 100, STATE_CPU, 7, 2);
    scratch_state(writer, 300, 100, STATE_CPU, 11, 2);
    scratch_state(writer, 200, 200, STATE_CPU, 13, 2);
    recording_writer_update_process(writer,
                                    &(ProcessInfo){.key = 100, .pid = 100, .end_ns = START + 900});
    scratch_finish(writer, 1000);
}

TEST(a_phase_lasts_until_the_next_or_the_end_and_holds_its_whole_process)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    record_phases(scratch);
    g_autoptr(Selection) selection = scratch_select_events(scratch, (SelectionRequest){0});
    g_autoptr(GArray) rows = phase_statistics(selection->probes);
    const SpanStatistics *load = &g_array_index(rows, SpanStatistics, 0), *solve = load + 1;
    assert_true(load->count == 3 && load->total_ns == 200 + 100 + 500 && load->union_ns == 700);
    assert_true(solve->count == 2 && solve->total_ns == 300 + 200);
    assert_int_equal(weight_in(scratch, "load", "cpu"), 7);
    assert_int_equal(weight_in(scratch, "load", "blocked"), 200 + 50);
    assert_int_equal(weight_in(scratch, "solve", "all"), 11 + 300);

    g_autoptr(GArray) tids = g_array_new(false, false, sizeof(uint32_t));
    g_array_append_vals(tids, &(uint32_t){102}, 1);
    g_autoptr(Selection) pieces = scratch_select_events(
        scratch, (SelectionRequest){.filters = {.tids = tids, .state = "all", .span = "load"},
                                    .timed = true});
    const ProfileTotal *totals = (const ProfileTotal *)pieces->profile->totals->data;
    assert_int_equal(pieces->profile->totals->len, 2);
    assert_true(totals[0].time_ns == START + 100 && totals[0].weight_ns == 200);
    assert_true(totals[1].time_ns == START + 600 && totals[1].weight_ns == 50);
}

TEST(the_newest_recording_with_the_span_is_picked_and_a_wrong_name_gets_the_nearest)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    record_phases(scratch);
    record_phases(scratch);
    scratch_add_recording(scratch->store, NULL, START, 3);
    g_autoptr(Selection) by_filter =
        scratch_select_events(scratch, (SelectionRequest){.filters.span = "solve"});
    assert_int_equal(selection_recording(by_filter)->id, 2);
    g_autoptr(Selection) by_verb =
        scratch_select_events(scratch, (SelectionRequest){.event_roles = SPAN_ROLES});
    assert_int_equal(selection_recording(by_verb)->id, 2);

    SelectionRequest request = {.filters.span = "sovle"};
    assert_refused(selection_new(scratch->path, &request, &error), "did you mean solve?");
    request.recording = "3";
    assert_refused(selection_new(scratch->path, &request, &error), "recording 3 has no spans");
    request = (SelectionRequest){.filters = {.span = "load", .state = "runnable"}};
    assert_refused(selection_new(scratch->path, &request, &error), "has no samples");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_lock_trace_gives_its_published_figures),
        cmocka_unit_test(percentiles_and_buckets_are_those_of_the_lengths_1_to_200),
        cmocka_unit_test(a_span_holds_what_its_own_thread_did_while_one_was_open),
        cmocka_unit_test(a_wait_that_stands_for_many_goes_by_where_it_began),
        cmocka_unit_test(a_phase_lasts_until_the_next_or_the_end_and_holds_its_whole_process),
        cmocka_unit_test(
            the_newest_recording_with_the_span_is_picked_and_a_wrong_name_gets_the_nearest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
