/* The public views, against figures that are worked out here from seeded random samples. */
#include "tests/unit/scratch_store.h"

#include <inttypes.h>
#include <string.h>

#define ADDRESSES 40
#define MAX_ENTRIES 12

static const ModuleInfo modules[] = {
    {.key = 1, .path = "/bin/app", .build_id = "aa", .identity = "aa-1"},
    {.key = 2, .path = "/lib/libc.so", .build_id = "bb", .identity = "bb-1"},
    {.key = 3, .path = "/bin/app", .build_id = "cc", .identity = "cc-1"},
    {.key = 4, .path = "/bin/app", .build_id = "aa", .identity = "aa-1"},
};

typedef struct {
    int64_t self_samples, self_ns, own_ns, total_ns, prologue_ns, epilogue_ns, return_ns, skid_ns;
    int last_sample;
} Figures;

typedef struct {
    RecordingWriter *writer;
    GHashTable *rows[2]; /* Figures by the row's key: of functions, then of lines */
    GPtrArray *samples;  /* each as a line of text */
} Truth;

static char *one_of(GRand *random, const char *prefix, int count)
{
    int number = g_rand_int_range(random, 0, count + 1);
    return number ? g_strdup_printf("%s%d", prefix, number) : NULL;
}

/* The same for the same entry. NULL for those that are never answered. */
static Location *location_of(const StackEntry *entry)
{
    if (!entry->module || entry->address % 13 == 0)
        return NULL;
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(entry->module->identity) * 1000 +
                                                   entry->address * 3 + entry->role);
    Location *location = location_new();
    location->part = entry->role == ROLE_LEAF ? g_rand_int_range(random, 0, 5) : PART_UNKNOWN;
    location->follows_body = g_rand_boolean(random);
    for (int left = g_rand_int_range(random, 1, 4); left > 0; left--) {
        Frame frame = {.inlined = left > 1};
        frame.function = one_of(random, "f", 8);
        frame.symbol = one_of(random, "_Z", 2);
        frame.file = one_of(random, "/src/", 3);
        frame.line = frame.file ? g_rand_int_range(random, 0, 4) : 0;
        frame.own = g_rand_int_range(random, 0, 5) == 0;
        g_array_append_val(location->frames, frame);
    }
    return location;
}

static void answer(const StackEntry *entry, int64_t location_id, void *context)
{
    g_autoptr(Location) location = location_of(entry);
    if (location)
        recording_writer_set_location(((Truth *)context)->writer, location_id, location);
}

typedef struct {
    int sample_number;
    int64_t weight_ns;
    int depth;
    bool own_seen;
    GString *text;
} Walk;

static void charge(Figures *figures, const Walk *walk, const Frame *frame, const Location *location)
{
    int64_t ns = walk->weight_ns;
    figures->total_ns += figures->last_sample == walk->sample_number ? 0 : ns;
    figures->last_sample = walk->sample_number;
    figures->own_ns += frame->own && !walk->own_seen ? ns : 0;
    if (walk->depth > 0)
        return;
    bool entry_or_exit = location->part == PART_PROLOGUE || location->part == PART_EPILOGUE;
    figures->self_samples++;
    figures->self_ns += ns;
    figures->prologue_ns += location->part == PART_PROLOGUE ? ns : 0;
    figures->epilogue_ns += location->part == PART_EPILOGUE ? ns : 0;
    figures->return_ns += location->part == PART_RETURN ? ns : 0;
    figures->skid_ns += entry_or_exit && location->follows_body ? ns : 0;
}

static void visit(Truth *truth, Walk *walk, const char *module, const Frame *frame,
                  const Location *location)
{
    const char *function = frame->function ?: "";
    char *keys[] = {g_strdup_printf("%s|%s", module, function),
                    frame->line ? g_strdup_printf("%s|%u|%s", frame->file, frame->line, function)
                                : g_strdup_printf("||%s", function)};
    for (int i = 0; i < 2; i++) {
        if (!g_hash_table_contains(truth->rows[i], keys[i]))
            g_hash_table_insert(truth->rows[i], g_strdup(keys[i]), g_new0(Figures, 1));
        charge(g_hash_table_lookup(truth->rows[i], keys[i]), walk, frame, location);
        g_free(keys[i]);
    }
    const char *part = walk->depth == 0 ? instruction_part_name(location->part) : NULL;
    g_string_append_printf(walk->text, " %d,%s,%s,%s,%s,%u,%d,%d,%s", walk->depth, module, function,
                           frame->symbol ?: "", frame->file ?: "", frame->line, frame->inlined,
                           frame->own, part ?: "");
    walk->own_seen |= frame->own;
    walk->depth++;
}

static void note_sample(Truth *truth, const Sample *sample)
{
    Walk walk = {truth->samples->len + 1, sample->weight_ns, .text = g_string_new(NULL)};
    g_string_printf(walk.text, "%" PRId64 "|%u|%u|%s|%s|cpu|%" PRId64 "|", sample->time_ns,
                    sample->process->pid, sample->tid, sample->comm, sample->process->unit,
                    sample->weight_ns);
    for (size_t i = 0; i < sample->entry_count; i++) {
        const StackEntry *entry = &sample->entries[i];
        const char *module = entry->module ? entry->module->path : "";
        g_autoptr(Location) location = location_of(entry);
        if (!location)
            visit(truth, &walk, module, &(Frame){0}, &(Location){0});
        for (guint k = 0; location && k < location->frames->len; k++)
            visit(truth, &walk, module, &g_array_index(location->frames, Frame, k), location);
    }
    if (sample->end == STACK_TRUNCATED)
        visit(truth, &walk, "", &(Frame){.function = "[truncated]"}, &(Location){0});
    g_ptr_array_add(truth->samples, g_string_free(walk.text, false));
}

static void add_random_sample(Truth *truth, GRand *random, int64_t time_ns)
{
    StackEntry entries[MAX_ENTRIES];
    size_t count = g_rand_int_range(random, 1, g_rand_boolean(random) ? 3 : MAX_ENTRIES);
    for (size_t i = 0; i < count; i++) {
        size_t module = g_rand_int_range(random, 0, G_N_ELEMENTS(modules) + 1);
        entries[i].module = module < G_N_ELEMENTS(modules) ? &modules[module] : NULL;
        entries[i].address = g_rand_int_range(random, 1, count < 3 ? 4 : ADDRESSES);
        entries[i].role = i == 0 ? ROLE_LEAF : g_rand_int_range(random, 1, 3);
    }
    uint32_t pid = g_rand_int_range(random, 10, 13);
    ProcessInfo process = {.key = pid, .pid = pid, .unit = pid % 2 ? "odd" : "even"};
    Sample sample = {time_ns, .process = &process, .entries = entries, .entry_count = count};
    sample.weight_ns = SCRATCH_PERIOD_NS + g_rand_int_range(random, -5000, 5000);
    sample.tid = pid + 100 * g_rand_int_range(random, 0, 2);
    sample.comm = g_rand_boolean(random) ? "before" : "after";
    sample.end = g_rand_int_range(random, 0, 3);
    recording_writer_add_sample(truth->writer, &sample);
    note_sample(truth, &sample);
}

static int compare_lines(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

static void assert_lines(GPtrArray *expected, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    assert_int_equal(g_strv_length(lines), expected->len);
    qsort(lines, expected->len, sizeof *lines, compare_lines);
    g_ptr_array_sort(expected, compare_lines);
    for (guint i = 0; i < expected->len; i++)
        assert_string_equal(lines[i], expected->pdata[i]);
}

static void check_profile(const ScratchStore *scratch, GHashTable *rows, const char *view,
                          const char *key_columns, int64_t id)
{
    g_autoptr(GPtrArray) expected = g_ptr_array_new_with_free_func(g_free);
    GHashTableIter each;
    char *key = NULL;
    Figures *row = NULL;
    g_hash_table_iter_init(&each, rows);
    while (g_hash_table_iter_next(&each, (void **)&key, (void **)&row))
        g_ptr_array_add(expected, g_strdup_printf("%s|%ld|%ld|%ld|%ld|%ld|%ld|%ld|%ld|0", key,
                                                  row->self_samples, row->self_ns, row->own_ns,
                                                  row->total_ns, row->prologue_ns, row->epilogue_ns,
                                                  row->return_ns, row->skid_ns));
    /* Materialized, so that one statement works out every recording. */
    g_autofree char *text = scratch_query(
        scratch,
        "WITH every AS MATERIALIZED (SELECT * FROM %s) SELECT %s, self_samples, self_ns, own_ns,"
        " total_ns, prologue_ns, epilogue_ns, return_ns, skid_ns, wait_ns FROM every"
        " WHERE recording_id = %" PRId64,
        view, key_columns, id);
    assert_lines(expected, text);
}

static void check_samples(const ScratchStore *scratch, GPtrArray *expected, int64_t id)
{
    g_autofree char *text = scratch_query(
        scratch,
        "SELECT time_ns, pid, tid, comm, unit, state, weight_ns,"
        " (SELECT group_concat(printf(' %%d,%%s,%%s,%%s,%%s,%%d,%%d,%%d,%%s', depth, module,"
        "    function, symbol, file, line, inlined, own, part), '')"
        "  FROM stack_frames WHERE stack_id = s.stack_id)"
        " FROM samples AS s WHERE recording_id = %" PRId64,
        id);
    assert_lines(expected, text);
}

static void record_and_check(const ScratchStore *scratch, guint32 seed, bool continuous)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GHashTable) functions =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) lines = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GPtrArray) samples = g_ptr_array_new_with_free_func(g_free);
    Truth truth = {.rows = {functions, lines}, .samples = samples};
    RecordingInfo info = {
        .event = "cpu-clock", .period_ns = SCRATCH_PERIOD_NS, .start_ns = SCRATCH_START_NS};
    assert_succeeds(truth.writer =
                        (continuous ? recording_writer_new_continuous : recording_writer_new)(
                            scratch->store, &info, answer, &truth, &error));
    int64_t time_ns = SCRATCH_START_NS;
    for (int i = 0; i < 1000; i++, time_ns += continuous ? CONTINUOUS_BIN_NS : 12345) {
        add_random_sample(&truth, random, time_ns);
        if (g_rand_int_range(random, 0, 100) == 0)
            assert_succeeds(recording_writer_flush(truth.writer, time_ns, &error));
    }
    assert_succeeds(recording_writer_finish(truth.writer, time_ns, 0, &error));
    int64_t id = recording_writer_id(truth.writer);
    recording_writer_free(truth.writer);

    check_profile(scratch, functions, "function_profile", "module, function", id);
    check_profile(scratch, lines, "line_profile", "file, line, function", id);
    check_samples(scratch, samples, id);
}

TEST(the_views_give_the_figures_of_the_samples)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    for (guint32 seed = 1; seed <= 3; seed++)
        record_and_check(scratch, seed, seed == 2);
    assert_store_is_sound(scratch);
}

/* In instructions of SQLite's virtual machine, which do not vary from run to run. */
static int cost_of(const ScratchStore *scratch, const char *sql)
{
    sqlite3 *database = NULL;
    sqlite3_stmt *query = NULL;
    sqlite3_open_v2(scratch->path, &database, SQLITE_OPEN_READONLY, NULL);
    assert_int_equal(sqlite3_prepare_v2(database, sql, -1, &query, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_step(query), SQLITE_ROW);
    while (sqlite3_step(query) == SQLITE_ROW)
        continue;
    int steps = sqlite3_stmt_status(query, SQLITE_STMTSTATUS_VM_STEP, 0);
    sqlite3_finalize(query);
    sqlite3_close(database);
    return steps;
}

#define NEWEST "recording_id = (SELECT max(id) FROM recordings)"

TEST(a_query_costs_what_its_own_recording_holds)
{
    static const char *const queries[] = {
        "SELECT * FROM function_profile WHERE " NEWEST " ORDER BY self_ns DESC",
        "SELECT sum(own_ns) FROM line_profile WHERE " NEWEST " AND file LIKE '%.c'",
        "SELECT p.* FROM line_profile p JOIN recordings r ON r.id = recording_id WHERE r.id = 2",
        "SELECT comm, sum(weight_ns) FROM samples WHERE " NEWEST " GROUP BY comm",
        "SELECT * FROM processes WHERE " NEWEST,
        "SELECT * FROM modules WHERE " NEWEST,
        "SELECT p.argv, count(*) FROM samples s JOIN processes p USING (recording_id, process_id)"
        " WHERE " NEWEST " GROUP BY 1",
        "SELECT * FROM stack_frames WHERE stack_id = (SELECT max(stack_id) FROM samples "
        "WHERE " NEWEST ")",
        "SELECT function, sum(weight_ns) FROM samples JOIN stack_frames USING (stack_id)"
        " WHERE " NEWEST " AND depth = 0 GROUP BY 1",
        "SELECT file, line, sum(weight_ns) FROM stack_frames JOIN samples USING (stack_id)"
        " WHERE " NEWEST " AND function = 'f1' AND pid = 2 GROUP BY 1, 2",
    };
    static const uint64_t sizes[][2] = {{1, 100}, {5000, 100}, {1, 1000}};
    int costs[G_N_ELEMENTS(sizes)][G_N_ELEMENTS(queries)];
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autoptr(ScratchStore) scratch = scratch_store_new();
        scratch_add_recording(scratch->store, NULL, SCRATCH_START_NS, sizes[i][0]);
        scratch_add_recording(scratch->store, NULL, SCRATCH_START_NS, sizes[i][1]);
        for (size_t k = 0; k < G_N_ELEMENTS(queries); k++)
            costs[i][k] = cost_of(scratch, queries[k]);
    }
    for (size_t k = 0; k < G_N_ELEMENTS(queries); k++)
        if (costs[1][k] != costs[0][k] || costs[2][k] > 12 * costs[0][k])
            fail_msg("%s: %d steps, %d beside a large recording, %d for ten times the samples",
                     queries[k], costs[0][k], costs[1][k], costs[2][k]);
}

static int cost_of_last_minutes(uint64_t minutes, uint64_t old_stacks_a_minute)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_continue(scratch->store, SCRATCH_START_NS);
    for (uint64_t age = 0; age < minutes; age++)
        for (uint64_t i = 1; i <= (age < 5 ? 10 : old_stacks_a_minute); i++)
            scratch_sample(writer, SCRATCH_START_NS - age * MINUTE_NS, i, STACK(i, 1 + age, 1));
    assert_succeeds(recording_writer_flush(writer, SCRATCH_START_NS, &error));
    return cost_of(scratch, "SELECT unit, function, sum(weight_ns)"
                            " FROM samples JOIN stack_frames USING (stack_id) WHERE recording_id ="
                            " (SELECT id FROM recordings WHERE kind = 'continuous') AND time_ns >"
                            " unixepoch('2024-10-04', '-5 minutes') * 1000000000 AND depth = 0"
                            " GROUP BY 1, 2");
}

TEST(a_query_on_the_last_minutes_costs_nothing_for_what_older_bins_hold)
{
    assert_int_equal(cost_of_last_minutes(30, 300), cost_of_last_minutes(30, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_views_give_the_figures_of_the_samples),
        cmocka_unit_test(a_query_costs_what_its_own_recording_holds),
        cmocka_unit_test(a_query_on_the_last_minutes_costs_nothing_for_what_older_bins_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
