/* Events go into a store, and come back paired through the reader and through the views. */
#include "tests/unit/scratch_events.h"

#include "store/pairing.h"

#include <inttypes.h>
#include <math.h>

#define START SCRATCH_START_NS
#define SPANS                                                                                      \
    "SELECT name, tid, start_ns %% 1000000, end_ns %% 1000000 FROM spans ORDER BY start_ns"

/* Both ways of reading must give them. */
static void assert_spans(const ScratchStore *scratch, const char *expected)
{
    g_autofree char *from_view = scratch_query(scratch, SPANS);
    assert_string_equal(from_view, expected);
    g_autoptr(Selection) selection = scratch_select_events(scratch, (SelectionRequest){0});
    g_autoptr(GString) read = g_string_new(NULL);
    for (guint i = 0; i < selection->probes->spans->len; i++) {
        const Span *span = &g_array_index(selection->probes->spans, Span, i);
        g_string_append_printf(read, "%s%s|%u|%" PRId64 "|%" PRId64, i ? "\n" : "",
                               probes_probe(selection->probes, span->probe)->name,
                               profile_thread(selection->profile, span->thread)->tid,
                               span->start_ns - START, span->end_ns - START);
    }
    assert_string_equal(read->str, expected);
}

/* The model: looks back from the end, counting brackets. -1 if it has no start. */
static int start_of(const ProbeEvent *events, int end)
{
    int depth = 0;
    for (int i = end; i >= 0; i--) {
        if (events[i].tid != events[end].tid)
            continue;
        depth +=
            (events[i].probe == events[end].probe) - (events[i].probe == events[end].probe - 1);
        if (depth == 0)
            return i;
        if (events[i].follows_gap && (events[i].probe - 1) / 2 == (events[end].probe - 1) / 2)
            break;
    }
    return -1;
}

TEST(random_events_pair_as_brackets_do_within_a_thread_and_name)
{
    enum {
        COUNT = 9000
    };
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_record(scratch->store, NULL, START);
    for (int i = 0; i < 4; i++)
        scratch_probe(writer, i % 2 ? PROBE_SPAN_END : PROBE_SPAN_START, i < 2 ? "a" : "b", i + 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    g_autofree ProbeEvent *events = g_new(ProbeEvent, COUNT);
    g_autofree int *ends = g_new0(int, COUNT);
    for (int i = 0; i < COUNT; i++) {
        uint32_t tid = 100 * g_rand_int_range(random, 1, 3) + g_rand_int_range(random, 0, 2);
        events[i] = scratch_event_at(i, tid, g_rand_int_range(random, 1, 5));
        events[i].follows_gap = g_rand_int_range(random, 0, 50) == 0;
        recording_writer_add_event(writer, &events[i]);
        if (i == COUNT / 7)
            assert_succeeds(recording_writer_flush(writer, START + i, &error));
        if (events[i].probe % 2 == 0 && start_of(events, i) >= 0)
            ends[start_of(events, i)] = i;
    }
    scratch_finish(writer, COUNT);

    g_autoptr(GString) expected = g_string_new(NULL);
    for (int i = 0; i < COUNT; i++)
        if (ends[i])
            g_string_append_printf(expected, "%s|%u|%d|%d\n", events[i].probe == 1 ? "a" : "b",
                                   events[i].tid, i, ends[i]);
    assert_true(expected->len > COUNT);
    assert_spans(scratch, g_strchomp(expected->str));
    assert_int_equal(scratch_number(scratch, "SELECT count(*) FROM events"), COUNT);
}

static uint32_t add_frame_probe(RecordingWriter *writer, ProbeRole role)
{
    ProbeSite site = scratch_site(role, "f", role);
    site.bounds_frame = true;
    return recording_writer_add_probe(writer, &site, "/bin/a");
}

static void hit_frame(RecordingWriter *writer, int64_t after_ns, uint32_t tid, uint32_t probe,
                      uint64_t stack_pointer)
{
    ProbeEvent event = scratch_event_at(after_ns, tid, probe);
    event.stack_pointer = stack_pointer;
    recording_writer_add_event(writer, &event);
}

TEST(a_frame_that_an_exception_abandons_shifts_no_other_pair)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_record(scratch->store, NULL, START);
    uint32_t enter = add_frame_probe(writer, PROBE_SPAN_START);
    uint32_t leave = add_frame_probe(writer, PROBE_SPAN_END);
    hit_frame(writer, 1, 100, enter, 900);
    hit_frame(writer, 2, 100, enter, 800); /* this and the next are thrown out of */
    hit_frame(writer, 3, 100, enter, 700);
    hit_frame(writer, 4, 100, enter, 800);
    hit_frame(writer, 5, 100, leave, 800);
    hit_frame(writer, 6, 100, leave, 900);
    hit_frame(writer, 7, 100, leave, 800);
    /* A coroutine moves to another thread, and back in its next call. */
    hit_frame(writer, 10, 100, enter, 5000);
    hit_frame(writer, 11, 101, leave, 5000);
    hit_frame(writer, 12, 101, enter, 5000);
    hit_frame(writer, 13, 100, leave, 5000);
    scratch_finish(writer, 20);
    assert_spans(scratch, "f|100|1|6\nf|100|4|5");
}

TEST(a_span_outlasts_a_new_name_of_its_thread_but_not_an_exec)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_record(scratch->store, NULL, START);
    uint32_t start = add_frame_probe(writer, PROBE_SPAN_START);
    uint32_t end = scratch_probe(writer, PROBE_SPAN_END, "f", 9);
    hit_frame(writer, 1, 100, start, 900);
    hit_frame(writer, 2, 100, start, 800);
    ProbeEvent event = scratch_event_at(3, 100, end);
    event.comm = "renamed";
    recording_writer_add_event(writer, &event);
    event.time_ns++;
    event.process = &(ProcessInfo){.key = 1, .pid = 100};
    recording_writer_add_event(writer, &event);
    scratch_finish(writer, 20);
    assert_spans(scratch, "f|100|2|3");
}

TEST(starts_that_never_end_are_given_up_at_a_bound)
{
    g_autoptr(Pairing) pairing = pairing_new();
    ProbeEvent event = scratch_event_at(0, 100, 1), start;
    for (int i = 0; i < MAX_OPEN_STARTS + 2; i++, event.time_ns++)
        pairing_start(pairing, &event, "a", false);
    for (int i = 1; i >= 0; i--) {
        assert_true(pairing_end(pairing, &event, "a", false, &start));
        assert_int_equal(start.time_ns, START + MAX_OPEN_STARTS + i);
    }
    assert_false(pairing_end(pairing, &event, "a", false, &start));
}

static uint64_t bits_of(double real)
{
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

TEST(values_keep_their_names_signs_and_digits)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_record(scratch->store, NULL, START);
    ProbeSite site = scratch_site(PROBE_SPAN_START, "job", 3);
    site.value_count = 6;
    site.values[0].is_signed = true;
    site.values[2] = site.values[3] = (ProbeOperand){.is_real = true, .size_bytes = 8};
    site.values[4] = (ProbeOperand){.is_real = true, .size_bytes = 4};
    site.value_names[0] = "a\"b";
    ProbeEvent event =
        scratch_event_at(5, 101, recording_writer_add_probe(writer, &site, "/bin/a"));
    const uint64_t values[] = {INT64_MIN,          UINT64_MAX, bits_of(0.1 + 0.2),
                               bits_of(-INFINITY), 0x3dcccccd, 7};
    memcpy(event.values, values, sizeof values);
    event.known_values = 0x1f;
    recording_writer_add_event(writer, &event);
    scratch_event(writer, 9, 101, scratch_probe(writer, PROBE_SPAN_END, "job", 4));
    scratch_event(writer, 2, 100, scratch_probe(writer, PROBE_MARK, "early", 5));
    scratch_finish(writer, 20);

#define ARGS                                                                                       \
    "{\"a\\\"b\":-9223372036854775808,\"arg2\":18446744073709551615,"                              \
    "\"arg3\":0.30000000000000004,\"arg4\":\"-inf\",\"arg5\":0.1,\"arg6\":null}"
    assert_query(scratch,
                 "SELECT name, time_ns % 100, pid, tid, cpu, file, line, kind, args FROM events",
                 "job|5|100|101|1|a.c|3|start|" ARGS "\njob|9|100|101|1|a.c|4|end|{}\n"
                 "early|2|100|100|0|a.c|5|mark|{}");
    assert_query(scratch, "SELECT args, end_args FROM spans", ARGS "|{}");

    g_autoptr(Selection) selection = scratch_select_events(scratch, (SelectionRequest){0});
    const Probes *probes = selection->probes;
    assert_int_equal(g_array_index(probes->events, Event, 0).time_ns, START + 2);
    const EventValue *read = probes_value(probes, g_array_index(probes->spans, Span, 0).values);
    assert_true(read[0].kind == NUMBER_INTEGER && read[0].integer == INT64_MIN);
    assert_true(read[1].kind == NUMBER_HUGE && read[1].huge == UINT64_MAX);
    assert_true(read[2].kind == NUMBER_REAL && read[2].real == 0.1 + 0.2);
    assert_true(read[3].real == -INFINITY && read[4].real == 0.1);
    assert_int_equal(read[5].kind, NUMBER_UNKNOWN);
}

TEST(calls_add_up_by_function_with_or_without_samples)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_record(scratch->store, NULL, START);
    scratch_sample(writer, START + 1, 100, STACK(2, 1));
    recording_writer_set_hits(writer, scratch_probe(writer, PROBE_COUNT, "f2", 2), 30, 1000);
    recording_writer_set_hits(writer, scratch_probe(writer, PROBE_COUNT, "f*", 2), 30, 0);
    ProbeSite inlined = scratch_site(PROBE_COUNT, "f2", 2);
    inlined.offset = 99;
    recording_writer_set_hits(writer, recording_writer_add_probe(writer, &inlined, "/bin/a"), 5, 0);
    recording_writer_set_hits(writer, scratch_probe(writer, PROBE_COUNT, "f*", 3), 7, 0);
    scratch_probe(writer, PROBE_COUNT, "f*", 4);
    scratch_finish(writer, 20);
    assert_query(scratch, "SELECT function, calls, total_ns, wait_ns FROM function_profile",
                 "f1||10000000|0\nf2|35|10000000|0\nf3|7|0|0\nf4|0|0|0");
    assert_query(scratch, "SELECT function FROM line_profile", "f1\nf2");
    assert_query(scratch, "SELECT kind, hits, stored, cost_ns FROM probes WHERE probe_id = 1",
                 "count|30|0|30000");

    g_autoptr(Selection) whole = scratch_select_events(scratch, (SelectionRequest){0});
    assert_int_equal(selection_calls(whole, "/bin/a", "f2"), 35);
    assert_int_equal(selection_calls(whole, "/bin/a", "f4"), 0);
    assert_int_equal(selection_calls(whole, "/bin/a", "f1"), NOT_COUNTED);
    assert_int_equal(selection_calls(whole, "/bin/b", "f2"), NOT_COUNTED);
    g_autoptr(Selection) part =
        scratch_select_events(scratch, (SelectionRequest){.filters.comm = "a"});
    assert_int_equal(selection_calls(part, "/bin/a", "f2"), NOT_COUNTED);
    assert_string_equal(part->calls_voided_by, "comm");
}

TEST(events_that_find_no_room_are_counted_and_leave_a_gap)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_record(scratch->store, NULL, START);
    uint32_t start = scratch_probe(writer, PROBE_SPAN_START, "a", 1);
    uint32_t end = scratch_probe(writer, PROBE_SPAN_END, "a", 2);
    ProbeSite wide = scratch_site(PROBE_MARK, "wide", 3);
    wide.value_count = MAX_PROBE_VALUES;
    ProbeEvent event = scratch_event_at(2, 101, recording_writer_add_probe(writer, &wide, NULL));
    memset(event.values, 0xff, sizeof event.values);
    event.known_values = UINT32_MAX;
    scratch_event(writer, 1, 100, start);
    scratch_event(writer, 1, 101, start);
    for (int i = 0; i < 600000; i++)
        recording_writer_add_event(writer, &event);
    scratch_event(writer, 2, 100, end);
    scratch_sample(writer, START + 2, 100, STACK(1));
    assert_succeeds(recording_writer_flush(writer, START + 2, &error));
    scratch_event(writer, 3, 100, end);
    scratch_event(writer, 3, 101, end);
    scratch_finish(writer, 20);
    assert_query(scratch, "SELECT hits, stored < hits FROM probes WHERE kind = 'mark'", "600000|1");
    assert_query(scratch, "SELECT samples, lost FROM recordings", "1|0");
    g_autoptr(Selection) selection = scratch_select_events(scratch, (SelectionRequest){0});
    assert_int_equal(selection->probes->spans->len, 1);
    const Span *span = &g_array_index(selection->probes->spans, Span, 0);
    assert_int_equal(profile_thread(selection->profile, span->thread)->tid, 101);
}

TEST(deleting_a_recording_takes_its_events_and_no_others)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    for (int count = 300000; count > 0; count /= 100000) {
        g_autoptr(RecordingWriter) writer = scratch_record(scratch->store, NULL, START);
        uint32_t mark = scratch_probe(writer, PROBE_MARK, "m", 1);
        for (int i = 0; i < count; i++)
            scratch_event(writer, i * NS_PER_MS, 100, mark);
        scratch_finish(writer, count * NS_PER_MS);
    }
    assert_succeeds(store_delete_recording(scratch->store, 1, &error));
    assert_query(scratch,
                 "SELECT recording_id FROM event_block; SELECT recording_id FROM probe;"
                 "SELECT count(*) FROM events",
                 "2\n2\n3");
}

TEST(waits_are_in_the_views_and_apart_from_cpu_time)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_record_off_cpu(scratch->store);
    scratch_state(writer, 1, 100, STATE_CPU, 10, 2);
    scratch_state(writer, 2, 100, STATE_BLOCKED, 300, 2);
    scratch_state(writer, 3, 101, STATE_BLOCKED, 5000, 3);
    scratch_state(writer, 4, 100, STATE_RUNNABLE, 40, 2);
    scratch_state(writer, 5, 100, STATE_WAKING, 0, 4);
    scratch_finish(writer, 20);
    assert_query(scratch, "SELECT samples, cpu_ns, blocked_ns, runnable_ns FROM recordings",
                 "1|10|5300|40");
    assert_query(scratch, "SELECT time_ns % 100, tid, state, weight_ns FROM samples ORDER BY 1",
                 "1|100|cpu|10\n2|100|blocked|300\n3|101|blocked|5000\n4|100|runnable|40");
    static const char expected[] = "f1|0|0|0|10|5340\nf2|1|10|10|10|340\nf3|0|0|0|0|5000";
#define FIGURES "SELECT function, self_samples, self_ns, own_ns, total_ns, wait_ns FROM "
    assert_query(scratch, FIGURES "function_profile ORDER BY 1", expected);
    assert_query(scratch, FIGURES "line_profile ORDER BY 1", expected);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_events_pair_as_brackets_do_within_a_thread_and_name),
        cmocka_unit_test(a_frame_that_an_exception_abandons_shifts_no_other_pair),
        cmocka_unit_test(a_span_outlasts_a_new_name_of_its_thread_but_not_an_exec),
        cmocka_unit_test(starts_that_never_end_are_given_up_at_a_bound),
        cmocka_unit_test(values_keep_their_names_signs_and_digits),
        cmocka_unit_test(calls_add_up_by_function_with_or_without_samples),
        cmocka_unit_test(events_that_find_no_room_are_counted_and_leave_a_gap),
        cmocka_unit_test(deleting_a_recording_takes_its_events_and_no_others),
        cmocka_unit_test(waits_are_in_the_views_and_apart_from_cpu_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
