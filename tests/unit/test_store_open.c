/* Opening a store: files that are refused, users without write access, and formats. */
#include "tests/unit/scratch_store.h"

#include "store/internal.h"
#include "store/migrate.h"
#include "store/upkeep.h"

#include <glib/gstdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOBODY 65534

/* The name and digest of each file in the folder. */
static char *describe_folder(const ScratchStore *scratch)
{
    const char *command[] = {"sh", "-c", "ls -A; cat -- * | sha256sum", NULL};
    char *text = NULL;
    assert_succeeds(g_spawn_sync(scratch->folder, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL,
                                 NULL, &text, NULL, NULL, &error));
    return text;
}

static void run_as_owner(const ScratchStore *scratch, const char *sql)
{
    sqlite3 *database = NULL;
    assert_int_equal(sqlite3_open(scratch->path, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
}

static void assert_turned_down(const ScratchStore *scratch, StoreAccess from, const char *words)
{
    g_autofree char *before = describe_folder(scratch);
    for (StoreAccess access = from; access <= STORE_CREATE; access++)
        assert_refused(store_open(scratch->path, access, &error), words);
    g_autofree char *after = describe_folder(scratch);
    assert_string_equal(after, before);
}

TEST(a_missing_store_is_created_only_on_request)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new_folder();
    assert_refused(store_open(scratch->path, STORE_READ, &error), "no store at");
    assert_refused(store_open(scratch->path, STORE_WRITE, &error), "no store at");
    assert_int_equal(scratch_size_bytes(scratch, ""), -1);
    g_autofree char *deeper = g_build_filename(scratch->folder, "no", "profd.db", NULL);
    assert_refused(store_open(deeper, STORE_CREATE, &error), "cannot create");
    assert_refused(store_open(scratch->folder, STORE_CREATE, &error), "is a directory");

    assert_true(g_file_set_contents(scratch->path, "", 0, NULL));
    assert_refused(store_open(scratch->path, STORE_READ, &error), "is empty");
    scratch_store_reopen(scratch);
    assert_query(scratch, "PRAGMA journal_mode; PRAGMA user_version; PRAGMA auto_vacuum",
                 "wal\n3\n2");
}

TEST(a_file_that_is_no_database_stays_as_it_was)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new_folder();
    for (size_t length = 2; length < 10000; length *= 50) {
        g_autofree char *text = g_strnfill(length, 'x');
        assert_true(g_file_set_contents(scratch->path, text, -1, NULL));
        assert_turned_down(scratch, STORE_READ, "is not a database");
    }
}

TEST(a_file_of_one_byte_is_not_taken_for_an_empty_one)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new_folder();
    assert_true(g_file_set_contents(scratch->path, "\n", 1, NULL));
    assert_turned_down(scratch, STORE_READ, "is not a database");
}

TEST(the_database_of_another_program_stays_as_it_was)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new_folder();
    run_as_owner(scratch, "PRAGMA journal_mode = WAL; CREATE TABLE notes (text)");
    assert_turned_down(scratch, STORE_READ, "another program's");
}

TEST(a_store_of_a_newer_release_stays_as_it_was)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    run_as_owner(scratch, "PRAGMA user_version = 99");
    assert_refused(store_open(scratch->path, STORE_WRITE, &error), "newer release");
    scratch_store_close(scratch);
    assert_turned_down(scratch, STORE_READ, "newer release");
}

TEST(a_read_only_store_takes_no_recording)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    scratch_store_close(scratch);
    g_chmod(scratch->path, 0444);
    assert_turned_down(scratch, STORE_WRITE, "is read-only");
}

static void become_stranger(G_GNUC_UNUSED void *context)
{
    if (geteuid() == 0 && (setgid(NOBODY) != 0 || setuid(NOBODY) != 0))
        _exit(1);
}

static void set_modes(const ScratchStore *scratch, int folder_mode, int file_mode)
{
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    g_chmod(scratch->folder, folder_mode);
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *path = g_strconcat(scratch->path, suffixes[i], NULL);
        g_chmod(path, file_mode);
    }
}

#define COUNT_SAMPLES "SELECT sum(self_samples) FROM line_profile"

static void assert_stranger_reads(const ScratchStore *scratch, int64_t expected)
{
    set_modes(scratch, 0555, 0444);
    uid_t uid = geteuid();
    assert_int_equal(seteuid(uid ?: NOBODY), 0);
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_open(scratch->path, STORE_READ, &error);
    int64_t samples = 0;
    StoreStatus status = {0};
    if (store && store_read_integer(store, COUNT_SAMPLES, &samples, &error))
        store_read_status(store, &status, &error);
    assert_int_equal(seteuid(uid), 0);
    set_modes(scratch, 0755, 0644);
    assert_string_equal(error ? error->message : "", "");
    assert_int_equal(samples, expected);
    assert_int_equal(status.recordings, 1);
}

static void assert_stock_shell_reads(const ScratchStore *scratch, int64_t expected)
{
    const char *command[] = {"sqlite3", "-init", "/dev/null", scratch->path, COUNT_SAMPLES, NULL};
    g_autofree char *text = NULL;
    set_modes(scratch, 0555, 0444);
    assert_succeeds(g_spawn_sync("/", (char **)command, NULL, G_SPAWN_SEARCH_PATH, become_stranger,
                                 NULL, &text, NULL, NULL, &error));
    set_modes(scratch, 0755, 0644);
    assert_int_equal(g_ascii_strtoll(text, NULL, 10), expected);
}

TEST(a_stranger_reads_while_it_is_open_and_after_a_clean_close)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    scratch_add_recording(scratch->store, NULL, SCRATCH_START_NS, 30);
    assert_stock_shell_reads(scratch, 30);
    scratch_store_close(scratch);
    assert_int_equal(scratch_size_bytes(scratch, "-wal"), 0);
    assert_stock_shell_reads(scratch, 30);
    assert_stranger_reads(scratch, 30);
}

static void assert_exits_well(pid_t child)
{
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

TEST(a_stranger_reads_after_a_crash_and_the_next_writer_marks_the_recording)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new_folder();
    pid_t child = fork();
    if (child == 0) {
        scratch_store_reopen(scratch);
        RecordingWriter *writer = scratch_record(scratch->store, NULL, SCRATCH_START_NS);
        scratch_sample(writer, SCRATCH_START_NS, 1, STACK(2, 1));
        _exit(!recording_writer_flush(writer, SCRATCH_START_NS, NULL));
    }
    assert_exits_well(child);
    assert_true(scratch_size_bytes(scratch, "-wal") > 0);
    assert_stock_shell_reads(scratch, 1);
    assert_stranger_reads(scratch, 1);
    assert_query(scratch, "SELECT status FROM recordings", "unfinished");
    scratch_store_reopen(scratch);
    assert_query(scratch, "SELECT status, samples FROM recordings", "interrupted|1");
}

TEST(a_stranger_reads_a_copy_of_the_database_alone)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    scratch_add_recording(scratch->store, NULL, SCRATCH_START_NS, 30);
    scratch_store_close(scratch);
    g_autoptr(ScratchStore) copy = scratch_store_copy(scratch);
    assert_stranger_reads(copy, 30);
    assert_int_equal(scratch_size_bytes(copy, "-wal"), -1);
}

TEST(recorders_that_start_together_share_one_new_store)
{
    for (int round = 0; round < 5; round++) {
        g_autoptr(ScratchStore) scratch = scratch_store_new_folder();
        pid_t children[4];
        for (size_t i = 0; i < G_N_ELEMENTS(children); i++) {
            children[i] = fork();
            if (children[i] == 0) {
                g_setenv("CMOCKA_TEST_ABORT", "1", true);
                scratch_store_reopen(scratch);
                scratch_add_recording(scratch->store, NULL, SCRATCH_START_NS, 50);
                scratch_store_close(scratch);
                _exit(0);
            }
        }
        for (size_t i = 0; i < G_N_ELEMENTS(children); i++)
            assert_exits_well(children[i]);
        assert_query(scratch,
                     "SELECT count(*), sum(samples), min(status), max(status) FROM recordings",
                     "4|200|finished|finished");
        assert_store_is_sound(scratch);
    }
}

TEST(a_second_daemon_is_refused_until_the_first_has_gone)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    assert_succeeds(store_claim_for_daemon(scratch->store, &error));
    g_autoptr(Store) second = store_open(scratch->path, STORE_WRITE, NULL);
    assert_refused(store_claim_for_daemon(second, &error), "another profd");
    assert_int_equal(scratch_add_recording(second, NULL, SCRATCH_START_NS, 1), 1);
    scratch_store_close(scratch);
    assert_succeeds(store_claim_for_daemon(second, &error));
}

TEST(migrations_run_in_order_and_all_or_not_at_all)
{
    g_autoptr(ScratchStore) scratch = scratch_store_new();
    scratch_add_recording(scratch->store, NULL, SCRATCH_START_NS, 3);
    run_as_owner(scratch, "CREATE VIEW mine AS SELECT 7; PRAGMA user_version = 1");
    const char *migrations[] = {"must not run", "ALTER TABLE recording ADD note DEFAULT 'old'",
                                "UPDATE recording SET note = note || 'er'", "broken"};
    Schema schema = {migrations, 4,
                     "CREATE VIEW recordings AS SELECT samples, note FROM recording"};
    assert_false(schema_migrate(&schema, scratch->store, NULL));
    assert_query(scratch, "PRAGMA user_version; " COUNT_SAMPLES, "1\n3");

    schema.version = 3;
    assert_succeeds(schema_migrate(&schema, scratch->store, &error));
    assert_succeeds(schema_migrate(&schema, scratch->store, &error));
    assert_query(scratch, "PRAGMA user_version; SELECT * FROM recordings, mine", "3\n3|older|7");
    assert_query(scratch, "SELECT name FROM sqlite_schema WHERE type = 'view'", "mine\nrecordings");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_missing_store_is_created_only_on_request),
        cmocka_unit_test(a_file_that_is_no_database_stays_as_it_was),
        cmocka_unit_test(a_file_of_one_byte_is_not_taken_for_an_empty_one),
        cmocka_unit_test(the_database_of_another_program_stays_as_it_was),
        cmocka_unit_test(a_store_of_a_newer_release_stays_as_it_was),
        cmocka_unit_test(a_read_only_store_takes_no_recording),
        cmocka_unit_test(a_stranger_reads_while_it_is_open_and_after_a_clean_close),
        cmocka_unit_test(a_stranger_reads_after_a_crash_and_the_next_writer_marks_the_recording),
        cmocka_unit_test(a_stranger_reads_a_copy_of_the_database_alone),
        cmocka_unit_test(recorders_that_start_together_share_one_new_store),
        cmocka_unit_test(a_second_daemon_is_refused_until_the_first_has_gone),
        cmocka_unit_test(migrations_run_in_order_and_all_or_not_at_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
