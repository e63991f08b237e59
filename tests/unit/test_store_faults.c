/* Fails the Nth write to the disk, for every N, in three ways. */
#include "tests/unit/scratch_events.h"

#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#define START SCRATCH_START_NS
#define LATER (START + HOUR_NS)

typedef enum {
    FAULT_ONCE,  /* an input/output error */
    FAULT_FULL,  /* every write fails, until an error has been reported */
    FAULT_DEATH, /* the process ends there and then */
} Fault;

static struct {
    Fault fault;
    int writes_left; /* before the fault; negative once it is over */
    bool struck;
} disk = {.writes_left = -1};

enum {
    DIED = 7
};

static ssize_t faulty_write(int fd, const void *bytes, size_t count, off_t offset)
{
    if (disk.writes_left != 0) {
        disk.writes_left -= disk.writes_left > 0;
        return pwrite(fd, bytes, count, offset);
    }
    if (disk.fault == FAULT_DEATH)
        _exit(DIED);
    disk.struck = true;
    disk.writes_left = disk.fault == FAULT_FULL ? 0 : -1;
    errno = disk.fault == FAULT_FULL ? ENOSPC : EIO;
    return -1;
}

static void arm(Fault fault, int writes_left)
{
    sqlite3_vfs *system = sqlite3_vfs_find(NULL);
    system->xSetSystemCall(system, "pwrite64", (sqlite3_syscall_ptr)faulty_write);
    system->xSetSystemCall(system, "pwrite", (sqlite3_syscall_ptr)faulty_write);
    disk.fault = fault;
    disk.writes_left = writes_left;
    disk.struck = false;
}

/* If the call fails, it must say why, and work when it is made again on a disk that is well. */
#define persist(call)                                                                              \
    do {                                                                                           \
        g_autoptr(GError) error = NULL;                                                            \
        if (call)                                                                                  \
            break;                                                                                 \
        assert_true(disk.struck);                                                                  \
        assert_refusal(error, disk.fault == FAULT_FULL ? "no space left" : "check the disk");      \
        disk.writes_left = -1;                                                                     \
        assert_true(call);                                                                         \
    } while (0)

static const RecordingInfo info = {
    .event = "cpu-clock", .period_ns = SCRATCH_PERIOD_NS, .start_ns = LATER};

static void record_twice(Store *store)
{
    g_autoptr(RecordingWriter) writer = NULL;
    persist((writer = recording_writer_new(store, &info, NULL, NULL, &error)));
    scratch_sample(writer, LATER, 1, STACK(2, 1));
    scratch_event(writer, HOUR_NS, 100, scratch_probe(writer, PROBE_SPAN_START, "a", 1));
    persist(recording_writer_flush(writer, LATER, &error));
    scratch_event(writer, HOUR_NS + 1, 100, scratch_probe(writer, PROBE_SPAN_END, "a", 2));
    scratch_sample(writer, LATER + 1, 1, STACK(3, 1));
    persist(recording_writer_finish(writer, LATER + 1, 0, &error));
}

/* Retention expires, merges, folds, collects and deletes: no store is under a limit of 100 bytes.
 */
static void run_always_on(Store *store)
{
    g_autoptr(RecordingWriter) writer = NULL;
    persist((writer = recording_writer_new_continuous(store, &info, NULL, NULL, &error)));
    scratch_sample(writer, LATER, 1, STACK(2, 1));
    persist(recording_writer_flush(writer, LATER, &error));
    g_autoptr(Retention) retention = retention_new(store, &(RetentionLimits){100, DAY_NS}, NULL);
    for (bool more = true; more;)
        persist(retention_step(retention, LATER, &more, &error));
}

static ScratchStore *make_history(void)
{
    ScratchStore *scratch = scratch_store_new();
    RecordingWriter *writer = scratch_continue(scratch->store, START);
    scratch_sample(writer, START - 2 * DAY_NS, 3, STACK(7, 1));
    scratch_sample(writer, START + CONTINUOUS_BIN_NS, 4, STACK(8, 1));
    assert_succeeds(recording_writer_finish(writer, START, 0, &error));
    recording_writer_free(writer);
    scratch_add_recording(scratch->store, "keep", START, 3);
    scratch_add_recording(scratch->store, NULL, START, 3);
    scratch_store_close(scratch);
    return scratch;
}

typedef struct {
    const ScratchStore *history; /* NULL to start without a store */
    void (*work)(Store *store);
    const char *outcome;
    const char *survives; /* a query that gives 0 wherever the process died */
} Scenario;

static void play(const Scenario *scenario, ScratchStore *scratch)
{
    persist((scratch->store = store_open(scratch->path, STORE_CREATE, &error)));
    scenario->work(scratch->store);
    scratch_store_close(scratch);
}

/* False if the scenario has fewer writes than that. */
static bool play_with_fault(const Scenario *scenario, Fault fault, int write)
{
    g_autoptr(ScratchStore) scratch =
        scenario->history ? scratch_store_copy(scenario->history) : scratch_store_new_folder();
    int status = 0;
    pid_t child = fault == FAULT_DEATH ? fork() : 0;
    if (child == 0) {
        arm(fault, write);
        play(scenario, scratch);
        disk.writes_left = -1;
        if (fault == FAULT_DEATH)
            _exit(0);
        assert_query(scratch, "SELECT id, samples FROM recordings", scenario->outcome);
    } else {
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(status == 0 || WEXITSTATUS(status) == DIED);
        scratch_store_reopen(scratch);
        assert_query(scratch, scenario->survives, "0");
    }
    assert_store_is_sound(scratch);
    return child ? status != 0 : disk.struck;
}

static void fail_every_write(const Scenario *scenario)
{
    for (Fault fault = FAULT_ONCE; fault <= FAULT_DEATH; fault++) {
        int write = 0;
        while (play_with_fault(scenario, fault, write))
            write++;
        assert_true(write > 50);
    }
}

TEST(creating_a_store_and_recording_survive_a_fault_at_every_write)
{
    fail_every_write(&(Scenario){NULL, record_twice, "1|2",
                                 "SELECT count(*) FROM recordings"
                                 " WHERE status != iif(samples = 2, 'finished', 'interrupted')"});
}

TEST(the_always_on_profile_and_retention_survive_a_fault_at_every_write)
{
    g_autoptr(ScratchStore) history = make_history();
    fail_every_write(&(Scenario){history, run_always_on, "1|1\n2|3",
                                 "SELECT count(*) - 3 FROM samples WHERE recording_id = 2"});
}

TEST(a_store_that_a_full_disk_cannot_hold_leaves_no_file)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new_folder();
    arm(FAULT_FULL, 0);
    assert_refused(store_open(scratch->path, STORE_CREATE, &error), "no space left");
    disk.writes_left = -1;
    g_autoptr(GDir) folder = g_dir_open(scratch->folder, 0, NULL);
    assert_null(g_dir_read_name(folder));
}

TEST(on_a_disk_that_stays_full_memory_is_bounded_and_every_drop_is_counted)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    g_autoptr(RecordingWriter) writer = scratch_continue(scratch->store, START);
    arm(FAULT_FULL, 0);
    int64_t offered = 0;
    for (; recording_writer_dropped(writer) < 1000; offered++) {
        assert_true(offered < 1000000);
        scratch_sample(writer, START, 1,
                       STACK(1, 2, 3, 4, 5, 6, 1 + offered % 999, 1 + offered / 999));
        if (offered % 10000 == 0)
            assert_refused(recording_writer_flush(writer, START, &error), "no space left");
    }
    disk.writes_left = -1;
    assert_succeeds(recording_writer_flush(writer, START, &error));
    scratch_sample(writer, START, 1, STACK(1));
    assert_succeeds(recording_writer_flush(writer, START, &error));
    assert_query(scratch, "SELECT lost FROM recordings", "1000");
    assert_int_equal(scratch_number(scratch, "SELECT sum(count) FROM samples"), offered - 1000 + 1);
    assert_store_is_sound(scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(creating_a_store_and_recording_survive_a_fault_at_every_write),
        cmocka_unit_test(the_always_on_profile_and_retention_survive_a_fault_at_every_write),
        cmocka_unit_test(a_store_that_a_full_disk_cannot_hold_leaves_no_file),
        cmocka_unit_test(on_a_disk_that_stays_full_memory_is_bounded_and_every_drop_is_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
