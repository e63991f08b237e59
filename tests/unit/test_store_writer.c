/* Writing, deleting and improving recordings. */
#include "tests/unit/scratch_store.h"

#include "store/catalog.h"
#include "store/resymbolize.h"

#define START SCRATCH_START_NS

static const ModuleInfo app = {.key = 1, .path = "/bin/app", .identity = "app"};
static const RecordingInfo plain = {.event = "cpu-clock", .period_ns = 1000, .start_ns = START};

static void add_leaf(RecordingWriter *writer, const ProcessInfo *process, const ModuleInfo *module,
                     uint64_t address, int64_t weight_ns)
{
    StackEntry entry = {module, address, ROLE_LEAF};
    Sample sample = {START,         weight_ns, process, process->pid,
                     process->comm, &entry,    1,       .end = STACK_COMPLETE};
    recording_writer_add_sample(writer, &sample);
}

static void note_question(G_GNUC_UNUSED const StackEntry *entry, int64_t location_id, void *asked)
{
    g_string_append_printf(asked, "%" G_GINT64_FORMAT " ", location_id);
}

static Location *location_named(const char *function, uint32_t line)
{
    Location *location = location_new();
    Frame frame = {
        .function = g_strdup(function), .file = line ? g_strdup("a.c") : NULL, .line = line};
    g_array_append_val(location->frames, frame);
    return location;
}

static void answer(RecordingWriter *writer, int64_t location_id, const char *function,
                   uint32_t line)
{
    g_autoptr(Location) location = location_named(function, line);
    recording_writer_set_location(writer, location_id, location);
}

TEST(what_is_learnt_after_a_flush_replaces_what_was_stored)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(GString) asked = g_string_new(NULL);
    g_autoptr(RecordingWriter) writer =
        recording_writer_new(scratch->store, &plain, note_question, asked, NULL);
    ProcessInfo process = {.key = 9, .pid = 5, .comm = "a\xff"};
    add_leaf(writer, &process, &app, 16, 1000);
    add_leaf(writer, &process, &app, 16, 700);
    recording_writer_add_lost(writer, 4);
    assert_succeeds(recording_writer_flush(writer, START + 1, &error));
    assert_string_equal(asked->str, "1 ");
    assert_query(scratch, "SELECT module, function, self_ns FROM function_profile",
                 "/bin/app||1700");

    answer(writer, 1, "main", 3);
    process.argv = "a 'b c'";
    process.end_ns = 77;
    recording_writer_update_process(writer, &process);
    recording_writer_update_process(writer, &(ProcessInfo){.key = 10, .pid = 6});
    recording_writer_set_symbols(writer, &app, SYMBOLS_FUNCTIONS, "no -g", "a.dwo");
    recording_writer_set_symbols(writer, &(ModuleInfo){.key = 2, .path = "b"}, 0, NULL, NULL);
    assert_succeeds(recording_writer_finish(writer, START + 9, 1800, &error));
    assert_query(scratch, "SELECT file, line, function, self_ns FROM line_profile",
                 "a.c|3|main|1700");
    assert_query(scratch, "SELECT pid, comm, argv, end_ns FROM processes", "5|a\uFFFD|a 'b c'|77");
    assert_query(scratch, "SELECT module, symbols, problem, missing_file FROM modules",
                 "/bin/app|functions|no -g|a.dwo");
    assert_query(
        scratch,
        "SELECT status, end_ns - start_ns, samples, lost, cpu_ns, kernel_cpu_ns FROM recordings",
        "finished|9|2|4|1700|1800");
    assert_store_is_sound(scratch);
}

TEST(modules_without_an_identity_are_told_apart_by_their_keys)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(GString) asked = g_string_new(NULL);
    g_autoptr(RecordingWriter) writer =
        recording_writer_new(scratch->store, &plain, note_question, asked, NULL);
    ProcessInfo process = {.key = 1, .pid = 1};
    add_leaf(writer, &process, &(ModuleInfo){.key = 1, .path = "[jit]"}, 16, 1);
    add_leaf(writer, &process, &(ModuleInfo){.key = 2, .path = "[jit]"}, 16, 1);
    add_leaf(writer, &process, &(ModuleInfo){.key = 3, .path = "a", .identity = "a"}, 16, 1);
    add_leaf(writer, &process, &(ModuleInfo){.key = 4, .path = "a", .identity = "a"}, 16, 1);
    assert_string_equal(asked->str, "1 2 3 ");
}

TEST(a_flush_leaves_its_work_to_the_next_while_another_process_writes)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_record(scratch->store, NULL, START);
    g_autoptr(Store) other = store_open(scratch->path, STORE_WRITE, NULL);
    assert_succeeds(store_execute(other, "BEGIN IMMEDIATE", &error));
    scratch_sample(writer, START, 1, STACK(1));
    assert_succeeds(recording_writer_flush(writer, START, &error));
    assert_query(scratch, "SELECT status, samples FROM recordings", "unfinished|0");
    assert_succeeds(store_execute(other, "COMMIT", &error));
    assert_succeeds(recording_writer_flush(writer, START, &error));
    assert_query(scratch, "SELECT status, samples FROM recordings", "unfinished|1");
}

TEST(a_recording_has_a_uuid_of_version_4)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    scratch_add_recording(scratch->store, NULL, START, 1);
    assert_query(scratch, "SELECT uuid GLOB '*-*-4*-[89ab]*-*' FROM recordings", "1");
}

TEST(deleting_gives_the_space_back_and_spares_other_recordings)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    scratch_add_recording(scratch->store, NULL, START, 10);
    scratch_store_reopen(scratch);
    int64_t small_bytes = scratch_size_bytes(scratch, "");
    int64_t large_id = scratch_add_recording(scratch->store, NULL, START, 12000);
    g_autoptr(RecordingWriter) live = scratch_record(scratch->store, NULL, START);
    assert_true(scratch_size_bytes(scratch, "") + scratch_size_bytes(scratch, "-wal") >
                5 * small_bytes);

    assert_refused(store_delete_recording(scratch->store, recording_writer_id(live), &error),
                   "still being written");
    assert_refused(store_delete_recording(scratch->store, 0, &error), "no recording 0");
    assert_succeeds(store_delete_recording(scratch->store, large_id, &error));
    assert_int_equal(scratch_size_bytes(scratch, ""), small_bytes);
    assert_query(scratch, "SELECT id, samples FROM recordings", "1|10\n3|0");
    assert_store_is_sound(scratch);
}

TEST(a_recording_leaves_the_views_before_its_rows_are_deleted)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    int64_t id = scratch_add_recording(scratch->store, NULL, START, 10);
    scratch_add_recording(scratch->store, NULL, START, 10);
    assert_succeeds(store_hide_recording(scratch->store, id, &error));
    assert_query(scratch,
                 "SELECT recording_id FROM processes UNION SELECT recording_id FROM modules "
                 "UNION SELECT recording_id FROM samples UNION SELECT id FROM recordings",
                 "2");
}

TEST(the_always_on_profile_goes_on_after_a_restart_at_another_frequency)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(GString) asked = g_string_new(NULL);
    for (int64_t run = 1; run <= 2; run++) {
        scratch_store_reopen(scratch);
        RecordingInfo info = {
            .event = "cpu-clock", .frequency_hz = 100 / run, .period_ns = 1000 * run};
        g_autoptr(RecordingWriter) writer =
            recording_writer_new_continuous(scratch->store, &info, note_question, asked, NULL);
        ModuleInfo module = app;
        module.key = run;
        /* The same key is another process to another daemon. */
        ProcessInfo process = {.key = 1, .pid = 7, .comm = run == 1 ? "first" : "second"};
        add_leaf(writer, &process, &module, 16, info.period_ns);
        add_leaf(writer, &process, &module, 32, info.period_ns);
        answer(writer, run, "main", run);
        assert_succeeds(recording_writer_finish(writer, START + 1, 0, &error));
    }
    assert_string_equal(asked->str, "1 2 2 ");
    assert_query(scratch, "SELECT id, kind, frequency, samples, cpu_ns FROM recordings",
                 "1|continuous|50|4|6000");
    assert_query(scratch, "SELECT line, self_ns FROM line_profile", "1|3000\n2|3000");
    assert_query(scratch, "SELECT comm FROM processes", "first\nsecond");
    assert_query(
        scratch,
        "SELECT count(*) FROM location; SELECT count(*) FROM module; SELECT count(*) FROM function",
        "2\n1\n1");
    assert_store_is_sound(scratch);
}

TEST(what_the_always_on_writer_forgets_is_not_stored_twice)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_continue(scratch->store, START);
    for (int64_t round = 0; round < 2; round++) {
        for (uint64_t i = 0; i < 160000; i++) {
            scratch_sample(writer, START + round * CONTINUOUS_BIN_NS, 1 + i % 3,
                           STACK(1 + i % 400, 1 + i / 400));
        }
        assert_succeeds(recording_writer_flush(writer, START, &error));
        catalog_forget(scratch->store->continuous_catalog);
    }
    assert_query(scratch,
                 "SELECT count(*) FROM stack; SELECT count(*) FROM location;"
                 "SELECT count(*) FROM process; SELECT count(*) FROM thread",
                 "160000\n800\n3\n3");
    assert_query(scratch,
                 "SELECT span_ns, time_ns % span_ns, sum(count) FROM samples GROUP BY time_ns",
                 "5000000000|0|160000\n5000000000|0|160000");
}

/* The address's last digit says what is on offer: nothing, a name, or a name and a line. */
static Symbols *offer(const StoredModule *module, G_GNUC_UNUSED void *context)
{
    if (g_strcmp0(module->info.identity, "app") != 0)
        return NULL;
    Symbols *symbols = symbols_new();
    symbols->level = SYMBOLS_LINES;
    for (guint i = 0; i < module->addresses->len; i++) {
        uint64_t digit = g_array_index(module->addresses, AddressQuery, i).address % 10;
        g_ptr_array_add(symbols->locations,
                        location_named(digit ? "new" : NULL, digit == 2 ? 9 : 0));
    }
    return symbols;
}

TEST(better_symbols_replace_worse_and_never_the_reverse)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer =
        recording_writer_new(scratch->store, &plain, NULL, NULL, NULL);
    ProcessInfo process = {.key = 1, .pid = 1};
    for (int stored = 0; stored < 3; stored++) {
        for (int offered = 0; offered < 3; offered++) {
            add_leaf(writer, &process, &app, 10 * stored + offered, 1);
            answer(writer, 3 * stored + offered + 1, stored ? "old" : NULL, stored == 2);
        }
    }
    add_leaf(writer, &process, &(ModuleInfo){.key = 2, .path = "b", .identity = "b"}, 32, 1);
    assert_succeeds(recording_writer_finish(writer, START, 0, &error));

    assert_refused(store_resymbolize(scratch->store, 1, offer, NULL, &error), "being written");
    g_clear_pointer(&writer, recording_writer_free);
    g_autoptr(GArray) improvements = store_resymbolize(scratch->store, 1, offer, NULL, NULL);
    assert_int_equal(improvements->len, 2);
    assert_int_equal(g_array_index(improvements, Improvement, 0).improved, 3);
    assert_query(
        scratch, "SELECT address, function, line FROM stack_frames ORDER BY address",
        "0||\n1|new|\n2|new|9\n10|old|\n11|old|\n12|new|9\n20|old|1\n21|old|1\n22|old|1\n32||");
    assert_query(scratch, "SELECT symbols FROM modules; SELECT count(*) FROM file",
                 "lines\nnone\n1");
    assert_store_is_sound(scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_learnt_after_a_flush_replaces_what_was_stored),
        cmocka_unit_test(modules_without_an_identity_are_told_apart_by_their_keys),
        cmocka_unit_test(a_flush_leaves_its_work_to_the_next_while_another_process_writes),
        cmocka_unit_test(a_recording_has_a_uuid_of_version_4),
        cmocka_unit_test(deleting_gives_the_space_back_and_spares_other_recordings),
        cmocka_unit_test(a_recording_leaves_the_views_before_its_rows_are_deleted),
        cmocka_unit_test(the_always_on_profile_goes_on_after_a_restart_at_another_frequency),
        cmocka_unit_test(what_the_always_on_writer_forgets_is_not_stored_twice),
        cmocka_unit_test(better_symbols_replace_worse_and_never_the_reverse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
