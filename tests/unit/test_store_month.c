/* A 64-core host that compiles without a pause, under a size limit.
 *
 * By default it runs at its true rate of 6,336 samples a second against the least limit, for a few
 * seconds. tests/slow/test_busy_host.py runs it at other scales, where each sample has the weight
 * of those that it stands for. The programs' addresses are in proportion to the limit. Processes
 * do not thin out.
 *
 *     test_store_month SAMPLES_A_FLUSH SECONDS_A_FLUSH LIMIT_MB SECONDS
 */
#include "tests/unit/scratch_store.h"

#include "store/upkeep.h"

#include <sys/resource.h>

#define CORES 64
#define MAX_ENTRIES 128
/* What the daemon grants: a slice of 25 ms and a pause of 20, in the two thirds of each second that
 * samples leave. */
#define SLICES_A_SECOND 15
#define START SCRATCH_START_NS

static struct {
    int64_t samples_a_flush;
    int64_t flush_ns;
    int64_t limit_bytes;
    int64_t length_ns;
} scale = {6336, NS_PER_SECOND, INT64_C(16) << 20, 20 * NS_PER_SECOND};

typedef struct {
    ProcessInfo info;
    ModuleInfo program;
    char identity[24];
    char argv[600];
} Job;

typedef struct {
    GRand *random;
    RecordingWriter *writer;
    Job jobs[CORES];
    uint64_t last_key;
    int64_t (*hourly_ns)[2]; /* the truth, by hour and unit */
    int64_t longest_slice_ns;
    int64_t longest_flush_ns;
    int64_t slices;
    int64_t peak_bytes;
    int64_t writing_ns;
    int64_t retaining_ns;
} Host;

static const char *const units[] = {"build.service", "test.service"};

static void answer(const StackEntry *entry, int64_t location_id, void *context)
{
    g_autoptr(Location) location = location_new();
    Frame frame = {
        .function =
            g_strdup_printf("%s::pass_%ld::execute", entry->module->identity, entry->address / 32),
        .file = g_strdup_printf("/src%s/part_%ld.cc", entry->module->path, entry->address / 512),
        .line = 1 + entry->address % 512,
    };
    g_array_append_val(location->frames, frame);
    recording_writer_set_location(((Host *)context)->writer, location_id, location);
}

/* Mostly compilers of a few seconds, and short tools. Each test is a binary that is new. */
static void start_job(Host *host, Job *job, int64_t now_ns)
{
    static const char *const tools[] = {"/cc1plus", "/cc1plus", "/cc1plus", "/cc1plus", "/cc1",
                                        "/as",      "/ld",      "/sh",      "/make",    "/test"};
    size_t tool = g_rand_int_range(host->random, 0, G_N_ELEMENTS(tools));
    bool is_test = tool == G_N_ELEMENTS(tools) - 1;
    uint64_t key = ++host->last_key;
    int64_t life_ns = g_rand_int_range(host->random, 5, tool < 5 ? 4000 : 100) * NS_PER_MS;
    uint64_t module_key = is_test ? key + 100 : 1 + MAX(tool, 3);
    g_snprintf(job->identity, sizeof job->identity, "build%lu", module_key);
    g_snprintf(job->argv, sizeof job->argv, "%s %0*lu", tools[tool], tool < 5 ? 500 : 60, key);
    job->program = (ModuleInfo){module_key, tools[tool], job->identity, job->identity, 0};
    job->info = (ProcessInfo){
        key,    1 + key % 4000000, 1, 1000, tools[tool] + 1, job->argv, units[is_test],
        now_ns, now_ns + life_ns};
}

/* A walk down a call graph. Most calls go to a function's usual callee, so stacks share their
 * outer frames, and recursion makes nearly every deep one unique. */
static size_t walk(Host *host, const Job *job, StackEntry *entries)
{
    bool compiles = job->info.comm[0] == 'c';
    size_t count = g_rand_int_range(host->random, compiles ? 20 : 4, compiles ? 60 : 12);
    uint64_t addresses = scale.limit_bytes / 16384 | 1;
    uint64_t address = 1;
    for (size_t level = 0; level < count; level++) {
        bool strays = g_rand_int_range(host->random, 0, 100) < (level + 8 < count ? 1 : 40);
        uint64_t callee = strays ? g_rand_int_range(host->random, 1, 8) : 0;
        address = 1 + (address * 31 + callee * 977) % addresses;
        entries[count - 1 - level] =
            (StackEntry){&job->program, address, level + 1 == count ? ROLE_LEAF : ROLE_CALLER};
    }
    return count;
}

static void add_samples(Host *host, int64_t from_ns)
{
    int64_t step_ns = scale.flush_ns / scale.samples_a_flush;
    for (int64_t i = 0; i < scale.samples_a_flush; i++) {
        int64_t time_ns = from_ns + i * step_ns;
        Job *job = &host->jobs[g_rand_int_range(host->random, 0, CORES)];
        if (job->info.end_ns <= time_ns)
            start_job(host, job, time_ns);
        StackEntry entries[MAX_ENTRIES];
        Sample sample = {
            time_ns, CORES * step_ns,          &job->info,    job->info.pid, job->info.comm,
            entries, walk(host, job, entries), STACK_COMPLETE};
        recording_writer_add_sample(host->writer, &sample);
        host->hourly_ns[(time_ns - START) / HOUR_NS][job->info.unit == units[1]] +=
            sample.weight_ns;
    }
}

static int64_t cpu_now_ns(void)
{
    return clock_now_ns(CLOCK_THREAD_CPUTIME_ID);
}

static void check_size(Host *host, const ScratchStore *scratch)
{
    int64_t size_bytes = scratch_size_bytes(scratch, "") + scratch_size_bytes(scratch, "-wal");
    host->peak_bytes = MAX(host->peak_bytes, size_bytes);
    assert_in_range(size_bytes, 0, scale.limit_bytes);
}

/* Slices do not scale down, so under a limit that profd would refuse, one's log can be most of it.
 */
static void check_size_midway(Host *host, const ScratchStore *scratch)
{
    if (scale.limit_bytes >= INT64_C(16) << 20)
        check_size(host, scratch);
}

static void run_interval(Host *host, const ScratchStore *scratch, Retention *retention,
                         int64_t from_ns)
{
    int64_t now_ns = from_ns + scale.flush_ns;
    int64_t began_ns = cpu_now_ns();
    add_samples(host, from_ns);
    int64_t added_ns = cpu_now_ns();
    assert_succeeds(recording_writer_flush(host->writer, now_ns, &error));
    host->longest_flush_ns = MAX(host->longest_flush_ns, cpu_now_ns() - added_ns);
    host->writing_ns += cpu_now_ns() - began_ns;
    check_size_midway(host, scratch);
    int64_t granted = SLICES_A_SECOND * scale.flush_ns / NS_PER_SECOND;
    for (bool more = true; more && granted > 0; granted--) {
        began_ns = cpu_now_ns();
        assert_succeeds(retention_step(retention, now_ns, &more, &error));
        int64_t slice_ns = cpu_now_ns() - began_ns;
        host->retaining_ns += slice_ns;
        host->longest_slice_ns = MAX(host->longest_slice_ns, slice_ns);
        host->slices++;
        check_size_midway(host, scratch);
    }
    check_size(host, scratch);
}

/* Every hour from the oldest on is there, with the time that each unit really had. */
static void check_hours(const Host *host, const ScratchStore *scratch, int64_t oldest_ns)
{
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int64_t hour = (oldest_ns - START) / HOUR_NS; hour * HOUR_NS < scale.length_ns; hour++)
        for (int unit = 0; unit < 2; unit++)
            if (host->hourly_ns[hour][unit] != 0)
                g_string_append_printf(expected, "%ld|%s|%ld\n", hour, units[unit],
                                       host->hourly_ns[hour][unit]);
    g_autofree char *stored =
        scratch_query(scratch,
                      "SELECT (time_ns - %ld) / %ld, unit, sum(weight_ns) FROM samples"
                      " WHERE recording_id = 2 GROUP BY 1, 2",
                      START, HOUR_NS);
    assert_string_equal(stored, g_strchomp(expected->str));
}

static void report(const Host *host, const ScratchStore *scratch, int64_t kept_ns)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    g_autofree char *bins = scratch_query(
        scratch,
        "SELECT folds, count(*), sum(entry_count) FROM block WHERE recording_id = 2 GROUP BY 1");
    double samples = (double)scale.length_ns / scale.flush_ns * scale.samples_a_flush;
    print_message("%.2f days kept, %lu processes, store at most %.2f MB, memory %ld MB\n"
                  "%.1f%% of samples folded on arrival\n"
                  "writing: %.0f us a sample, longest flush %ld ms\n"
                  "retention: %.0f us a sample, %ld slices, mean %.1f ms, longest %ld ms\n"
                  "folds|bins|rows\n%s\n",
                  (double)kept_ns / DAY_NS, host->last_key, host->peak_bytes / 1048576.0,
                  usage.ru_maxrss / 1024, 100.0 * recording_writer_folded(host->writer) / samples,
                  host->writing_ns / 1e3 / samples, host->longest_flush_ns / NS_PER_MS,
                  host->retaining_ns / 1e3 / samples, host->slices,
                  host->retaining_ns / 1e6 / host->slices, host->longest_slice_ns / NS_PER_MS,
                  bins);
}

TEST(a_busy_host_stays_under_the_limit_and_keeps_a_week)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree void *hourly_ns = g_new0(int64_t, 2 * (scale.length_ns / HOUR_NS + 1));
    Host host = {.random = random, .hourly_ns = hourly_ns};
    scratch_add_recording(scratch->store, "before the month", START - DAY_NS, 100);
    RecordingInfo info = {.event = "cpu-clock", .start_ns = START};
    info.period_ns = CORES * (scale.flush_ns / scale.samples_a_flush);
    g_autoptr(RecordingWriter) writer =
        recording_writer_new_continuous(scratch->store, &info, answer, &host, NULL);
    host.writer = writer;
    g_autoptr(Retention) retention =
        retention_new(scratch->store, &(RetentionLimits){scale.limit_bytes, 30 * DAY_NS}, NULL);

    for (int64_t time_ns = START; time_ns < START + scale.length_ns; time_ns += scale.flush_ns)
        run_interval(&host, scratch, retention, time_ns);
    StoreStatus status;
    assert_succeeds(store_read_status(scratch->store, &status, &error));
    report(&host, scratch, status.newest_ns - status.oldest_ns);
    assert_true(status.newest_ns - status.oldest_ns >= MIN(7 * DAY_NS, scale.length_ns));
    check_hours(&host, scratch, status.oldest_ns);
    assert_query(scratch, "SELECT name, samples FROM recordings WHERE id = 1",
                 "before the month|100");
    assert_store_is_sound(scratch);
}

int main(int argc, char **argv)
{
    if (argc == 5) {
        scale.samples_a_flush = g_ascii_strtoll(argv[1], NULL, 10);
        scale.flush_ns = g_ascii_strtoll(argv[2], NULL, 10) * NS_PER_SECOND;
        scale.limit_bytes = g_ascii_strtoll(argv[3], NULL, 10) << 20;
        scale.length_ns = g_ascii_strtoll(argv[4], NULL, 10) * NS_PER_SECOND;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_busy_host_stays_under_the_limit_and_keeps_a_week),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
