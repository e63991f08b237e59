/* A 64-core host that compiles without a pause, under a size limit.
 *
 * It feeds one in SHARE of the host's 6,336 samples a second, and with them that share of its
 * processes and of its programs' addresses. So the default limit of 1024 MB / SHARE gives the true
 * ratio of data to limit. docs/store.md says what does not scale. Without arguments it runs for
 * long enough to reach the least limit, of 16 MB / SHARE.
 *
 *     test_store_month SHARE LIMIT_MB UNITS SECONDS LEAST_KEPT_SECONDS
 */
#include "tests/unit/scratch_store.h"

#include "store/upkeep.h"
#include "tests/tools/made_up_host.h"

#include <sys/resource.h>

#define CORES 64
#define FREQUENCY_HZ 99
/* What the daemon grants: a slice of 25 ms and a pause of 20, in the two thirds of each second that
 * samples leave. */
#define SLICES_A_SECOND 15
#define PROGRESS_SAMPLES 5000000
#define START SCRATCH_START_NS

static struct {
    int64_t share;
    int64_t limit_mb;
    int64_t units;
    int64_t seconds;
    int64_t least_kept_seconds;
} scale = {4, 4, 2, 50, 50};

typedef struct {
    ScratchStore *scratch;
    MadeUpHost *host;
    Retention *retention;
    int64_t samples;
    int64_t *hourly_samples; /* the truth, by hour and unit */
    int64_t longest_slice_ns;
    int64_t longest_flush_ns;
    int64_t slices;
    int64_t peak_bytes;
    int64_t writing_ns;
    int64_t retaining_ns;
} Run;

static int64_t step_ns(void)
{
    return scale.share * NS_PER_SECOND / ((int64_t)CORES * FREQUENCY_HZ);
}

static int64_t cpu_now_ns(void)
{
    return clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void check_size(Run *run)
{
    int64_t size_bytes =
        scratch_size_bytes(run->scratch, "") + scratch_size_bytes(run->scratch, "-wal");
    run->peak_bytes = MAX(run->peak_bytes, size_bytes);
    assert_in_range(size_bytes, 0, scale.limit_mb << 20);
}

static void add_samples_until(Run *run, int64_t now_ns)
{
    for (int64_t offset_ns; START + (offset_ns = run->samples * step_ns()) < now_ns; run->samples++)
        run->hourly_samples[offset_ns / HOUR_NS * scale.units +
                            made_up_host_sample(run->host, START + offset_ns)]++;
}

/* Like the daemon, it asks each second whether the writer is laden. Gives the time of the flush. */
static int64_t write_for_a_while(Run *run, int64_t now_ns)
{
    RecordingWriter *writer = made_up_host_writer(run->host);
    int64_t due_ns = MIN(now_ns + MIN(scale.share * CONTINUOUS_BIN_NS, MINUTE_NS),
                         START + scale.seconds * NS_PER_SECOND);
    int64_t began_ns = cpu_now_ns();
    do
        add_samples_until(run, now_ns += NS_PER_SECOND);
    while (now_ns < due_ns && !recording_writer_is_laden(writer));
    int64_t added_ns = cpu_now_ns();
    assert_succeeds(recording_writer_flush(writer, now_ns, &error));
    run->longest_flush_ns = MAX(run->longest_flush_ns, cpu_now_ns() - added_ns);
    run->writing_ns += cpu_now_ns() - began_ns;
    check_size(run);
    return now_ns;
}

static void retain(Run *run, int64_t now_ns, int64_t granted_slices)
{
    for (bool more = true; more && granted_slices > 0; granted_slices--) {
        int64_t began_ns = cpu_now_ns();
        assert_succeeds(retention_step(run->retention, now_ns, &more, &error));
        int64_t slice_ns = cpu_now_ns() - began_ns;
        run->retaining_ns += slice_ns;
        run->longest_slice_ns = MAX(run->longest_slice_ns, slice_ns);
        run->slices++;
        check_size(run);
    }
}

/* Every hour from the oldest on is there, with the time that each unit really had. The oldest is
 * spared if its first minutes have been deleted. */
static void check_hours(const Run *run, int64_t oldest_ns)
{
    int64_t first_hour = (oldest_ns - START + HOUR_NS - 1) / HOUR_NS;
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int64_t hour = first_hour; hour * 3600 < scale.seconds; hour++) {
        for (int64_t unit = 0; unit < scale.units; unit++) {
            int64_t samples = run->hourly_samples[hour * scale.units + unit];
            if (samples != 0)
                g_string_append_printf(expected, "%ld|%ld|%ld|%ld\n", hour, unit, samples,
                                       samples * CORES * step_ns());
        }
    }
    g_autofree char *stored = scratch_query(
        run->scratch,
        "SELECT (time_ns - %ld) / %ld, unit + 0, sum(count), sum(weight_ns) FROM samples"
        " WHERE recording_id = 2 AND time_ns >= %ld GROUP BY 1, 2",
        START, HOUR_NS, START + first_hour * HOUR_NS);
    assert_string_equal(stored, g_strchomp(expected->str));
}

static void report(const Run *run, int64_t now_ns)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    g_autofree char *blocks = scratch_query(
        run->scratch,
        "SELECT span_ns / 1000000000, folds, count(DISTINCT time_ns), sum(samples),"
        " sum(entry_count), sum(length(entries)) FROM block WHERE recording_id = 2 GROUP BY 1, 2");
    double samples = (double)run->samples;
    print_message(
        "after %.2f hours: %ld samples of %lu processes, %lu folded on arrival\n"
        "store at most %.2f MB, memory %ld MB\n"
        "making and writing: %.1f us a sample, longest flush %ld ms\n"
        "retention: %.1f us a sample, %ld slices, longest %ld ms\n"
        "seconds a bin|folds|bins|samples|entries|their bytes\n%s\n",
        (double)(now_ns - START) / HOUR_NS, run->samples, made_up_host_processes(run->host),
        recording_writer_folded(made_up_host_writer(run->host)), run->peak_bytes / 1048576.0,
        usage.ru_maxrss / 1024, run->writing_ns / 1e3 / samples, run->longest_flush_ns / NS_PER_MS,
        run->retaining_ns / 1e3 / samples, run->slices, run->longest_slice_ns / NS_PER_MS, blocks);
}

static void live(Run *run)
{
    const int64_t end_ns = START + scale.seconds * NS_PER_SECOND;
    for (int64_t now_ns = START; now_ns < end_ns;) {
        int64_t reports = run->samples / PROGRESS_SAMPLES;
        int64_t before_ns = now_ns;
        now_ns = write_for_a_while(run, now_ns);
        retain(run, now_ns, SLICES_A_SECOND * (now_ns - before_ns) / NS_PER_SECOND);
        if (run->samples / PROGRESS_SAMPLES > reports || now_ns == end_ns)
            report(run, now_ns);
    }
}

TEST(a_busy_host_stays_under_the_limit_and_keeps_its_newest_history_whole)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    scratch_add_recording(scratch->store, "before the month", START - DAY_NS, 100);
    HostShape shape = BUILD_HOST;
    shape.addresses /= scale.share;
    shape.ways *= scale.share;
    shape.processes = MAX(1, shape.processes / scale.share);
    shape.units = scale.units;
    RecordingInfo info = {.event = "cpu-clock", .period_ns = CORES * step_ns(), .start_ns = START};
    g_autoptr(MadeUpHost) host = made_up_host_new(&shape, scratch->store, &info, true, NULL);
    g_autoptr(Retention) retention =
        retention_new(scratch->store, &(RetentionLimits){scale.limit_mb << 20, 30 * DAY_NS}, NULL);
    g_autofree int64_t *hourly_samples = g_new0(int64_t, scale.units * (scale.seconds / 3600 + 1));
    Run run = {scratch, host, retention, .hourly_samples = hourly_samples};
    live(&run);

    StoreStatus status;
    assert_succeeds(store_read_status(scratch->store, &status, &error));
    int64_t kept_seconds = (status.newest_ns - status.oldest_ns) / NS_PER_SECOND;
    print_message("%ld seconds kept\n", kept_seconds);
    assert_in_range(kept_seconds, scale.least_kept_seconds, scale.seconds);
    assert_true(scratch_number(scratch, "SELECT max(folds) FROM block") > 1);
    check_hours(&run, status.oldest_ns);
    assert_query(scratch, "SELECT name, samples FROM recordings WHERE id = 1",
                 "before the month|100");
    assert_store_is_sound(scratch);
}

int main(int argc, char **argv)
{
    int64_t *const arguments[] = {&scale.share, &scale.limit_mb, &scale.units, &scale.seconds,
                                  &scale.least_kept_seconds};
    for (int i = 1; i < argc && i <= (int)G_N_ELEMENTS(arguments); i++)
        *arguments[i - 1] = g_ascii_strtoll(argv[i], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_busy_host_stays_under_the_limit_and_keeps_its_newest_history_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
