/* Ageing, the limits, steps of the clock, and readers that stay. */
#include "tests/unit/scratch_store.h"

#include "store/connection.h"
#include "store/upkeep.h"

#define START SCRATCH_START_NS
#define MEGABYTE (INT64_C(1) << 20)

typedef struct {
    ScratchStore *scratch;
    RecordingWriter *writer;
    Retention *retention;
} Daemon;

static Daemon daemon_start(int64_t max_size_bytes, int64_t max_age_ns)
{
    Daemon daemon = {scratch_store_new(), NULL, NULL};
    RetentionLimits limits = {max_size_bytes, max_age_ns};
    daemon.writer = scratch_continue(daemon.scratch->store, START);
    assert_succeeds(daemon.retention = retention_new(daemon.scratch->store, &limits, &error));
    return daemon;
}

static void daemon_stop(Daemon *daemon)
{
    retention_free(daemon->retention);
    recording_writer_free(daemon->writer);
    scratch_store_free(daemon->scratch);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Daemon, daemon_stop)

static void tick(const Daemon *daemon, int64_t now_ns)
{
    assert_succeeds(recording_writer_flush(daemon->writer, now_ns, &error));
    scratch_retain(daemon->retention, now_ns);
}

/* The clock moves in steps too small to be doubted. */
static void pass_time(const Daemon *daemon, int64_t from_ns, int64_t to_ns)
{
    for (int64_t now_ns = from_ns; now_ns < to_ns; now_ns += HOUR_NS)
        tick(daemon, now_ns);
    tick(daemon, to_ns);
}

#define SPANS                                                                                      \
    "SELECT span_ns / 1e9, max(time_ns % span_ns), count(DISTINCT time_ns) FROM samples GROUP BY " \
    "1"

TEST(bins_widen_with_age_and_no_figure_changes)
{
    g_auto(Daemon) daemon = daemon_start(0, 0);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int64_t time_ns = START; time_ns < START + 2 * HOUR_NS; time_ns += NS_PER_SECOND / 2)
        scratch_sample(daemon.writer, time_ns, g_rand_int_range(random, 1, 40),
                       STACK(g_rand_int_range(random, 1, 100), g_rand_int_range(random, 1, 4)));
    recording_writer_add_lost(daemon.writer, 3);
    assert_succeeds(recording_writer_flush(daemon.writer, START + 7 * NS_PER_SECOND, &error));
    const char *figures = "SELECT * FROM line_profile; SELECT pid, tid, time_ns / 3600000000000,"
                          " sum(count) FROM samples GROUP BY 1, 2, 3; SELECT sum(lost) FROM block";
    g_autofree char *before = scratch_query(daemon.scratch, "%s", figures);
    assert_query(daemon.scratch, SPANS, "5.0|0|1440");

    tick(&daemon, START + 2 * HOUR_NS);
    assert_query(daemon.scratch, SPANS, "5.0|0|180\n60.0|0|105");
    pass_time(&daemon, START + 2 * HOUR_NS, START + 25 * HOUR_NS + MINUTE_NS);
    assert_query(daemon.scratch, SPANS, "60.0|0|60\n3600.0|0|1");
    assert_query(daemon.scratch, figures, before);
    assert_store_is_sound(daemon.scratch);
}

TEST(what_is_too_old_goes_with_its_symbols_unless_it_has_a_name)
{
    g_auto(Daemon) daemon = daemon_start(0, 2 * DAY_NS);
    Store *store = daemon.scratch->store;
    scratch_add_recording(store, "keep", START, 5);
    scratch_add_recording(store, NULL, START, 5);
    scratch_add_recording(store, NULL, START + 3 * DAY_NS, 5);
    g_autoptr(RecordingWriter) live = scratch_record(store, NULL, START);
    assert_int_equal(recording_writer_id(live), 5);
    scratch_sample(daemon.writer, START, 1, STACK(11, 1));
    scratch_sample(daemon.writer, START + 3 * DAY_NS, 2, STACK(22, 1));
    recording_writer_add_lost(daemon.writer, 3);
    pass_time(&daemon, START, START + 4 * DAY_NS);

    assert_query(daemon.scratch, "SELECT id, samples, lost FROM recordings",
                 "1|1|0\n2|5|0\n4|5|0\n5|0|0");
    assert_query(daemon.scratch,
                 "SELECT name FROM function WHERE recording_id = 1 ORDER BY 1;"
                 "SELECT pid FROM processes WHERE recording_id IN (1, 3)",
                 "f1\nf22\n2");
    StoreStatus status;
    assert_succeeds(store_read_status(store, &status, &error));
    assert_int_equal(status.oldest_ns, START + 3 * DAY_NS);
    assert_int_equal(status.newest_ns, START + 4 * DAY_NS);
    assert_int_equal(status.recordings, 3);
    assert_store_is_sound(daemon.scratch);
}

TEST(a_clock_that_leaps_ahead_and_back_costs_no_history)
{
    g_auto(Daemon) daemon = daemon_start(0, 30 * DAY_NS);
    static const int64_t times_ns[] = {0,         400 * DAY_NS,      400 * DAY_NS + 10 * MINUTE_NS,
                                       MINUTE_NS, 20 * MINUTE_NS,    -10 * MINUTE_NS,
                                       0,         7 * NS_PER_SECOND, 30 * MINUTE_NS};
    for (size_t i = 0; i < G_N_ELEMENTS(times_ns); i++) {
        scratch_sample(daemon.writer, START + times_ns[i], 1, STACK(1));
        tick(&daemon, START + times_ns[i]);
        assert_store_is_sound(daemon.scratch);
    }
    g_autofree char *bins = scratch_query(
        daemon.scratch,
        "SELECT (time_ns - %ld) / %ld, span_ns / %ld, sum(count) FROM samples GROUP BY 1, 2", START,
        MINUTE_NS, NS_PER_SECOND);
    assert_string_equal(bins, "-10|60|1\n0|60|3\n1|60|1\n20|5|1\n30|5|1\n576000|5|1\n576010|5|1");
}

TEST(a_clock_that_stays_ahead_is_believed_after_an_hour)
{
    g_auto(Daemon) daemon = daemon_start(0, DAY_NS);
    scratch_sample(daemon.writer, START, 1, STACK(1));
    tick(&daemon, START);
    pass_time(&daemon, START + 9 * DAY_NS, START + 9 * DAY_NS + HOUR_NS);
    assert_query(daemon.scratch, "SELECT samples FROM recordings", "0");
}

/* One stack in ten is hot. The others occur once each, on one of a hundred leaves. */
static void add_varied_bin(const Daemon *daemon, int64_t time_ns, uint64_t first)
{
    for (uint64_t i = first; i < first + 4000; i++)
        scratch_sample(daemon->writer, time_ns, 1 + i % 3,
                       i % 10 ? STACK(100 + i % 100, 1 + i % 97, 1 + i % 89, 1 + i % 83)
                              : STACK(7, 8, 9));
    assert_succeeds(recording_writer_flush(daemon->writer, time_ns, &error));
}

static int64_t used_bytes(const Daemon *daemon)
{
    StoreStatus status;
    assert_succeeds(store_read_status(daemon->scratch->store, &status, &error));
    return status.size_bytes - status.free_bytes;
}

TEST(a_shrinking_limit_takes_detail_first_and_the_oldest_last)
{
    g_auto(Daemon) daemon = daemon_start(0, 0);
    const ScratchStore *scratch = daemon.scratch;
    scratch_add_recording(scratch->store, "keep", START - DAY_NS, 5);
    scratch_add_recording(scratch->store, NULL, START - DAY_NS, 5);
    for (int minute = 0; minute < 10; minute++)
        add_varied_bin(&daemon, START + minute * MINUTE_NS, minute * 4000);
    const char *self = "SELECT line, self_samples FROM line_profile"
                       " WHERE recording_id = 1 AND self_samples > 0";
    const char *hot = "SELECT total_ns / 10000000 FROM function_profile WHERE recording_id = 1"
                      " AND function = '[other]'; SELECT unit, sum(count), count(tid) FROM samples"
                      " WHERE recording_id = 1 GROUP BY 1; SELECT count(*) FROM recordings";
    g_autofree char *self_before = scratch_query(scratch, "%s", self);

    retention_set_limits(daemon.retention, &(RetentionLimits){.max_size_bytes = MEGABYTE / 2});
    tick(&daemon, START + HOUR_NS);
    assert_query(scratch, self, self_before);
    assert_true(scratch_size_bytes(scratch, "") + scratch_size_bytes(scratch, "-wal") <
                MEGABYTE / 2);
    assert_query(scratch, hot, "36000\na.service|40000|0\n3");
    assert_store_is_sound(scratch);

    /* No store is this small, so all goes that may. */
    scratch_sample(daemon.writer, START + HOUR_NS, 1, STACK(1));
    retention_set_limits(daemon.retention,
                         &(RetentionLimits){.max_size_bytes = used_bytes(&daemon) / 8});
    tick(&daemon, START + HOUR_NS);
    assert_query(scratch, "SELECT name, samples FROM recordings", "|1\nkeep|5");
    assert_store_is_sound(scratch);
}

TEST(stacks_that_come_back_during_a_collection_survive_it)
{
    for (int head_start = 0; head_start < 16; head_start++) {
        g_auto(Daemon) daemon = daemon_start(0, HOUR_NS / 2);
        scratch_sample(daemon.writer, START - MINUTE_NS, 1, STACK(3, 2, 1));
        scratch_sample(daemon.writer, START - MINUTE_NS, 2, STACK(5, 4, 1));
        tick(&daemon, START);
        bool more = true;
        for (int i = 0; i < head_start; i++)
            assert_succeeds(retention_step(daemon.retention, START + HOUR_NS, &more, &error));
        scratch_sample(daemon.writer, START + HOUR_NS, 1, STACK(3, 2, 1));
        scratch_retain(daemon.retention, START + HOUR_NS);
        tick(&daemon, START + HOUR_NS);
        assert_query(daemon.scratch,
                     "SELECT pid, function FROM samples JOIN stack_frames USING (stack_id);"
                     "SELECT count(*) FROM stack; SELECT count(*) FROM location",
                     "1|f3\n1|f2\n1|f1\n1\n3");
        assert_store_is_sound(daemon.scratch);
    }
}

static void join_background_work(const Daemon *daemon)
{
    Store *store = daemon->scratch->store;
    while (store->checkpointer && !g_atomic_int_get(&store->checkpointer_done))
        g_usleep(1000);
}

TEST(a_hidden_recording_is_gone_at_once_and_retention_takes_its_rows)
{
    g_auto(Daemon) daemon = daemon_start(0, 0);
    int64_t id = scratch_add_recording(daemon.scratch->store, "large", START, 5000);
    const char *left = "SELECT count(*) FROM recordings WHERE id = 2;"
                       "SELECT coalesce(sum(samples), 0) FROM block WHERE recording_id = 2";
    assert_succeeds(store_hide_recording(daemon.scratch->store, id, &error));
    assert_query(daemon.scratch, left, "0\n5000");
    tick(&daemon, START);
    assert_query(daemon.scratch, left, "0\n0");
    assert_store_is_sound(daemon.scratch);
}

TEST(a_reader_that_stays_pins_the_log_and_stops_nothing)
{
    g_auto(Daemon) daemon = daemon_start(2 * MEGABYTE, 0);
    g_autoptr(Store) reader = store_open(daemon.scratch->path, STORE_READ, NULL);
    g_autoptr(Store) watcher = store_open(daemon.scratch->path, STORE_READ, NULL);
    int64_t samples = -1;
    assert_succeeds(store_execute(reader, "BEGIN; SELECT * FROM recordings", &error));
    int64_t now_ns = START;
    for (uint64_t i = 1; now_ns < START + HOUR_NS; now_ns += CONTINUOUS_BIN_NS, i++) {
        scratch_sample(daemon.writer, now_ns, 1, STACK(i, 1));
        tick(&daemon, now_ns);
    }
    join_background_work(&daemon);
    StoreStatus status;
    assert_succeeds(store_read_status(watcher, &status, &error));
    assert_true(status.wal_pinned && status.wal_size_bytes > 2 * MEGABYTE);
    assert_query(daemon.scratch, "SELECT samples FROM recordings", "720");
    assert_succeeds(store_read_integer(reader, "SELECT samples FROM recordings", &samples, &error));
    assert_int_equal(samples, 0);

    assert_succeeds(store_execute(reader, "COMMIT", &error));
    join_background_work(&daemon);
    assert_succeeds(store_read_status(watcher, &status, &error));
    assert_true(!status.wal_pinned && status.wal_size_bytes > 2 * MEGABYTE);

    /* The first step only starts the long checkpoint. */
    tick(&daemon, now_ns);
    join_background_work(&daemon);
    tick(&daemon, now_ns);
    assert_succeeds(store_read_status(watcher, &status, &error));
    assert_false(status.wal_pinned);
    assert_true(status.size_bytes + status.wal_size_bytes < 2 * MEGABYTE);
    assert_store_is_sound(daemon.scratch);
}

TEST(an_idle_daemon_writes_nothing_for_most_of_a_minute)
{
    g_auto(Daemon) daemon = daemon_start(100 * MEGABYTE, DAY_NS);
    tick(&daemon, START);
    int64_t wal_bytes = scratch_size_bytes(daemon.scratch, "-wal");
    for (int64_t now_ns = START; now_ns < START + MINUTE_NS; now_ns += CONTINUOUS_BIN_NS)
        tick(&daemon, now_ns);
    assert_int_equal(scratch_size_bytes(daemon.scratch, "-wal"), wal_bytes);
}

TEST(vacuum_gives_back_what_a_stopped_daemon_left)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    int64_t empty_bytes = scratch_size_bytes(scratch, "");
    Daemon daemon = {scratch, scratch_continue(scratch->store, START),
                     retention_new(scratch->store, &(RetentionLimits){.max_age_ns = 1}, NULL)};
    for (int64_t minute = 0; minute < 3; minute++)
        add_varied_bin(&daemon, START + minute * MINUTE_NS, minute * 4000);
    for (bool more = true; scratch_number(scratch, "SELECT samples FROM recordings") > 0;)
        assert_succeeds(retention_step(daemon.retention, START + HOUR_NS, &more, &error));
    retention_free(daemon.retention);
    recording_writer_free(daemon.writer);
    scratch_store_reopen(scratch);
    assert_true(scratch_size_bytes(scratch, "") > 2 * empty_bytes);

    assert_succeeds(store_vacuum(scratch->store, &error));
    assert_int_equal(scratch_size_bytes(scratch, ""), empty_bytes);
    assert_int_equal(scratch_size_bytes(scratch, "-wal"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bins_widen_with_age_and_no_figure_changes),
        cmocka_unit_test(what_is_too_old_goes_with_its_symbols_unless_it_has_a_name),
        cmocka_unit_test(a_clock_that_leaps_ahead_and_back_costs_no_history),
        cmocka_unit_test(a_clock_that_stays_ahead_is_believed_after_an_hour),
        cmocka_unit_test(a_shrinking_limit_takes_detail_first_and_the_oldest_last),
        cmocka_unit_test(stacks_that_come_back_during_a_collection_survive_it),
        cmocka_unit_test(a_hidden_recording_is_gone_at_once_and_retention_takes_its_rows),
        cmocka_unit_test(a_reader_that_stays_pins_the_log_and_stops_nothing),
        cmocka_unit_test(an_idle_daemon_writes_nothing_for_most_of_a_minute),
        cmocka_unit_test(vacuum_gives_back_what_a_stopped_daemon_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
