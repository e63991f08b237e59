/* Which samples are picked, and what they add up to, on stores with a few known stacks. */
#include "tests/unit/scratch_store.h"

#include "analysis/breakdown.h"
#include "analysis/overhead.h"
#include "analysis/selection.h"
#include "analysis/subject.h"
#include "store/writer_internal.h"

#define START SCRATCH_START_NS

static void record_one(ScratchStore *scratch, const char *name, uint32_t pid, const uint64_t *stack)
{
    g_autoptr(RecordingWriter) writer = scratch_record(scratch->store, name, START);
    scratch_sample(writer, START + 1, pid, stack);
    assert_succeeds(recording_writer_finish(writer, START + MINUTE_NS, 0, &error));
}

static Selection *select_from(const ScratchStore *scratch, SelectionRequest request)
{
    Selection *selection = NULL;
    assert_succeeds(selection = selection_new(scratch->path, &request, &error));
    return selection;
}

static int64_t picked_id(const ScratchStore *scratch, SelectionRequest request)
{
    g_autoptr(Selection) selection = select_from(scratch, request);
    return selection_recording(selection)->id;
}

static Cost cost_of(const Selection *selection, const char *function)
{
    g_autoptr(Breakdown) breakdown = breakdown_new(selection->tree, GROUP_FUNCTION);
    for (uint32_t i = 0; i < breakdown->rows->len; i++)
        if (g_strcmp0(breakdown_row(breakdown, i)->place.function, function) == 0)
            return breakdown_row(breakdown, i)->cost;
    return (Cost){0};
}

TEST(recursion_counts_once_in_a_total)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_record(scratch->store, NULL, START);
    scratch_sample(writer, START + 1, 7, STACK(2, 3, 2, 3, 2, 1));
    scratch_sample(writer, START + 2, 7, STACK(4, 1));
    scratch_sample(writer, START + 3, 7, STACK(3, 2, 1));
    scratch_sample(writer, START + 4, 7, STACK(2, 4, 1));
    assert_succeeds(recording_writer_flush(writer, START + 5, &error));

    g_autoptr(Selection) selection = select_from(scratch, (SelectionRequest){0});
    assert_int_equal(selection_recording(selection)->status, RECORDING_UNFINISHED);
    assert_int_equal(cost_of(selection, "f1").total_ns, 4 * SCRATCH_PERIOD_NS);
    assert_int_equal(cost_of(selection, "f2").total_ns, 3 * SCRATCH_PERIOD_NS);
    assert_int_equal(cost_of(selection, "f3").total_ns, 2 * SCRATCH_PERIOD_NS);
    assert_int_equal(cost_of(selection, "f2").self_samples, 2);
    assert_int_equal(cost_of(selection, "f1").own_ns, 0);
}

TEST(what_was_folded_for_want_of_room_is_measured_before_the_filters)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_continue(scratch->store, START);
    recording_writer_set_room(writer, 0, 1000);
    const int samples = 2000;
    for (int i = 0; i < samples; i++)
        scratch_sample(writer, START + i, 7, STACK(i + 2, 1));
    assert_succeeds(recording_writer_flush(writer, START + MINUTE_NS, &error));
    assert_in_range(recording_writer_folded(writer), samples / 10, samples - 1);

    SelectionRequest request = {.recording = "1"};
    g_autoptr(Selection) selection = select_from(scratch, request);
    assert_float_equal(selection->folded_share, (double)recording_writer_folded(writer) / samples,
                       1e-6);
    request.filters.comm = "absent";
    assert_refused(selection_new(scratch->path, &request, &error), "into [other]");
}

TEST(the_newest_recording_that_has_what_was_asked_for_is_picked)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    record_one(scratch, "old", 7, STACK(5, 1));
    record_one(scratch, NULL, 8, STACK(6, 1));
    g_autoptr(GArray) pids = g_array_new(false, false, sizeof(uint32_t));
    g_array_append_vals(pids, &(uint32_t){7}, 1);

    assert_int_equal(picked_id(scratch, (SelectionRequest){0}), 2);
    assert_int_equal(picked_id(scratch, (SelectionRequest){.recording = "old"}), 1);
    assert_int_equal(picked_id(scratch, (SelectionRequest){.filters.pids = pids}), 1);
    assert_int_equal(picked_id(scratch, (SelectionRequest){.filters.unit = "a"}), 2);
    assert_int_equal(
        picked_id(scratch, (SelectionRequest){.has_subject = subject_is_in, .subject = "f5"}), 1);

    SelectionRequest empty = {.filters = {.pids = pids, .unit = "a", .comm = "b"},
                              .recording = "1"};
    assert_refused(selection_new(scratch->path, &empty, &error), "--comm b leaves no samples");
    assert_refused(selection_new(scratch->path, &(SelectionRequest){.recording = "olf"}, &error),
                   "did you mean old");
}

TEST(a_range_takes_the_bins_that_it_overlaps_and_says_what_they_cover)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_continue(scratch->store, START);
    for (int hour = 0; hour < 3; hour++) {
        scratch_sample(writer, START + hour * HOUR_NS + 5, 7, STACK(10 + hour, 1));
        assert_succeeds(recording_writer_flush(writer, START + hour * HOUR_NS + MINUTE_NS, &error));
    }
    int64_t span_ns = scratch_number(scratch, "SELECT max(span_ns) FROM samples");

    SelectionRequest request = {.has_range = true,
                                .range = {START + HOUR_NS + 9, START + 2 * HOUR_NS}};
    g_autoptr(Selection) middle = select_from(scratch, request);
    assert_int_equal(middle->tree->samples, 1);
    assert_int_equal(cost_of(middle, "f11").self_samples, 1);
    assert_int_equal(middle->profile->covered.start_ns, START + HOUR_NS);
    assert_int_equal(middle->profile->covered.end_ns, START + HOUR_NS + span_ns);

    request.range.start_ns = START + HOUR_NS + span_ns;
    assert_refused(selection_new(scratch->path, &request, &error), "or profd was not running");

    g_autoptr(Selection) recent =
        select_from(scratch, (SelectionRequest){.now_ns = START + 2 * HOUR_NS + 14 * MINUTE_NS});
    assert_int_equal(recent->tree->samples, 1);
    assert_int_equal(cost_of(recent, "f12").self_samples, 1);
}

/* Each minute has stacks and a process of its own, and all share the stack (2, 1). */
static ScratchStore *history_of(uint64_t minutes)
{
    ScratchStore *scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_continue(scratch->store, START);
    for (uint64_t minute = 0; minute < minutes; minute++) {
        int64_t time_ns = START + minute * MINUTE_NS;
        scratch_sample(writer, time_ns, 1, STACK(2, 1));
        for (uint64_t i = 0; i < 100; i++)
            scratch_sample(writer, time_ns, 2 + minute, STACK(1000 * (minute + 1) + i, 2, 1));
        assert_succeeds(recording_writer_flush(writer, time_ns + MINUTE_NS, &error));
    }
    return scratch;
}

TEST(a_range_reads_only_what_its_bins_refer_to)
{
    g_autoptr(ScratchStore) scratch = history_of(50);
    SelectionRequest request = {.has_range = true,
                                .range = {START + 30 * MINUTE_NS, START + 32 * MINUTE_NS}};
    g_autoptr(Selection) selection = select_from(scratch, request);
    /* Each array starts with a blank. */
    assert_int_equal(selection->profile->stacks->len, 1 + 3 + 200);
    assert_int_equal(selection->profile->frames->len, 1 + 3 + 200);
    assert_int_equal(selection->profile->threads->len, 1 + 3);
    assert_int_equal(cost_of(selection, "f1").total_ns, 202 * SCRATCH_PERIOD_NS);
    assert_int_equal(cost_of(selection, "f2").self_samples, 2);
    assert_int_equal(cost_of(selection, "f31000").self_samples, 1);
    assert_int_equal(cost_of(selection, "f32099").self_samples, 1);
}

TEST(advice_needs_true_overhead_and_enough_samples)
{
    CallTree tree = {.samples = 1000, .weight_ns = 1000};
    BreakdownRow row = {.place.function = "f", .cost = {.total_ns = 500, .epilogue_ns = 300}};
    assert_true(overhead_is_worth_advice(&tree, &row));
    row.cost.epilogue_skid_ns = 280;
    assert_false(overhead_is_worth_advice(&tree, &row));
    row.cost = (Cost){.total_ns = 1000, .prologue_ns = 100};
    assert_false(overhead_is_worth_advice(&tree, &row));

    tree.samples = 10;
    row.cost = (Cost){.total_ns = 500, .epilogue_ns = 300};
    assert_false(overhead_is_worth_advice(&tree, &row));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(recursion_counts_once_in_a_total),
        cmocka_unit_test(what_was_folded_for_want_of_room_is_measured_before_the_filters),
        cmocka_unit_test(the_newest_recording_that_has_what_was_asked_for_is_picked),
        cmocka_unit_test(a_range_takes_the_bins_that_it_overlaps_and_says_what_they_cover),
        cmocka_unit_test(a_range_reads_only_what_its_bins_refer_to),
        cmocka_unit_test(advice_needs_true_overhead_and_enough_samples),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
