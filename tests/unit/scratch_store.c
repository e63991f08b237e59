#include "tests/unit/scratch_store.h"

#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

void assert_refusal(const GError *error, const char *words)
{
    const char *message = error ? error->message : "";
    if (!strstr(message, words) || !strstr(message, "; ") || strchr(message, '\n'))
        fail_msg("\"%s\" is not one line with \"%s\" and a remedy", message, words);
}

ScratchStore *scratch_store_new_folder(void)
{
    ScratchStore *scratch = g_new0(ScratchStore, 1);
    /* In memory where possible, as some tests sync thousands of times. */
    const char *parent = g_access("/dev/shm", W_OK) == 0 ? "/dev/shm" : g_get_tmp_dir();
    scratch->folder = g_build_filename(g_getenv("TMPDIR") ?: parent, "profd-store-XXXXXX", NULL);
    assert_non_null(g_mkdtemp(scratch->folder));
    scratch->path = g_build_filename(scratch->folder, "a store?#%41.db", NULL);
    return scratch;
}

ScratchStore *scratch_store_new(void)
{
    ScratchStore *scratch = scratch_store_new_folder();
    scratch_store_reopen(scratch);
    return scratch;
}

ScratchStore *scratch_store_copy(const ScratchStore *original)
{
    ScratchStore *copy = scratch_store_new_folder();
    g_autofree char *bytes = NULL;
    size_t size_bytes = 0;
    assert_succeeds(g_file_get_contents(original->path, &bytes, &size_bytes, &error));
    assert_succeeds(g_file_set_contents_full(copy->path, bytes, size_bytes, 0, 0644, &error));
    return copy;
}

void scratch_store_free(ScratchStore *scratch)
{
    scratch_store_close(scratch);
    g_autoptr(GDir) folder = g_dir_open(scratch->folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(scratch->folder, name, NULL);
        g_remove(path);
    }
    g_rmdir(scratch->folder);
    g_free(scratch->folder);
    g_free(scratch->path);
    g_free(scratch);
}

void scratch_store_close(ScratchStore *scratch)
{
    g_clear_pointer(&scratch->store, store_close);
}

void scratch_store_reopen(ScratchStore *scratch)
{
    scratch_store_close(scratch);
    assert_succeeds(scratch->store = store_open(scratch->path, STORE_CREATE, &error));
}

int64_t scratch_size_bytes(const ScratchStore *scratch, const char *suffix)
{
    g_autofree char *path = g_strconcat(scratch->path, suffix, NULL);
    GStatBuf status;
    return g_stat(path, &status) == 0 ? status.st_size : -1;
}

static int print_row(void *text, int count, char **columns, G_GNUC_UNUSED char **names)
{
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%s%c", columns[i] ?: "", i + 1 < count ? '|' : '\n');
    return 0;
}

G_GNUC_PRINTF(2, 0)
static char *query(const ScratchStore *scratch, const char *format, va_list arguments)
{
    g_autofree char *sql = g_strdup_vprintf(format, arguments);
    GString *text = g_string_new(NULL);
    sqlite3 *database = NULL;
    if (sqlite3_open_v2(scratch->path, &database, SQLITE_OPEN_READONLY, NULL) != SQLITE_OK ||
        sqlite3_exec(database, sql, print_row, text, NULL) != SQLITE_OK)
        fail_msg("%s: %s", sql, sqlite3_errmsg(database));
    sqlite3_close(database);
    return g_strchomp(g_string_free(text, false));
}

char *scratch_query(const ScratchStore *scratch, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = query(scratch, format, arguments);
    va_end(arguments);
    return text;
}

int64_t scratch_number(const ScratchStore *scratch, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = query(scratch, format, arguments);
    va_end(arguments);
    return g_ascii_strtoll(text, NULL, 10);
}

void assert_query(const ScratchStore *scratch, const char *sql, const char *expected)
{
    g_autofree char *text = scratch_query(scratch, "%s", sql);
    if (strcmp(text, expected) != 0)
        fail_msg("%s\ngave:\n%s\nand not:\n%s", sql, text, expected);
}

void assert_store_is_sound(const ScratchStore *scratch)
{
    g_autofree char *checks = NULL;
    assert_succeeds(g_file_get_contents("tests/unit/store_faults.sql", &checks, NULL, &error));
    assert_query(scratch, "PRAGMA integrity_check", "ok");
    g_autofree char *faults = scratch_query(scratch, "%s", checks);
    assert_string_equal(faults, "");
}

static RecordingWriter *latest_writer;

static void answer(const StackEntry *entry, int64_t location_id, G_GNUC_UNUSED void *context)
{
    g_autoptr(Location) location = location_new();
    Frame frame = {.function = g_strdup_printf("f%" G_GUINT64_FORMAT, entry->address),
                   .file = g_strdup("a.c"),
                   .line = entry->address,
                   .own = true};
    g_array_append_val(location->frames, frame);
    recording_writer_set_location(latest_writer, location_id, location);
}

static RecordingInfo info_at(const char *name, int64_t start_ns)
{
    return (RecordingInfo){.name = name,
                           .event = "cpu-clock",
                           .frequency_hz = NS_PER_SECOND / SCRATCH_PERIOD_NS,
                           .period_ns = SCRATCH_PERIOD_NS,
                           .start_ns = start_ns};
}

RecordingWriter *scratch_record(Store *store, const char *name, int64_t start_ns)
{
    RecordingInfo info = info_at(name, start_ns);
    assert_succeeds(latest_writer = recording_writer_new(store, &info, answer, NULL, &error));
    return latest_writer;
}

RecordingWriter *scratch_record_off_cpu(Store *store)
{
    RecordingInfo info = info_at(NULL, SCRATCH_START_NS);
    info.off_cpu = true;
    assert_succeeds(latest_writer = recording_writer_new(store, &info, answer, NULL, &error));
    return latest_writer;
}

RecordingWriter *scratch_continue(Store *store, int64_t now_ns)
{
    RecordingInfo info = info_at(NULL, now_ns);
    assert_succeeds(latest_writer =
                        recording_writer_new_continuous(store, &info, answer, NULL, &error));
    return latest_writer;
}

void scratch_sample(RecordingWriter *writer, int64_t time_ns, uint32_t pid,
                    const uint64_t *addresses)
{
    static const ModuleInfo module = {.key = 1, .path = "/bin/a", .identity = "a"};
    ProcessInfo process = {.key = pid, .pid = pid, .comm = "a", .unit = "a.service"};
    StackEntry entries[64];
    size_t count = 0;
    for (; addresses[count] != 0; count++)
        entries[count] = (StackEntry){&module, addresses[count], count ? ROLE_CALLER : ROLE_LEAF};
    Sample sample = {time_ns, SCRATCH_PERIOD_NS, &process, pid,
                     "a",     entries,           count,    .end = STACK_COMPLETE};
    latest_writer = writer;
    recording_writer_add_sample(writer, &sample);
}

int64_t scratch_add_recording(Store *store, const char *name, int64_t start_ns, uint64_t samples)
{
    g_autoptr(RecordingWriter) writer = scratch_record(store, name, start_ns);
    for (uint64_t i = 1; i <= samples; i++)
        scratch_sample(writer, start_ns + i, 1 + i % 7, STACK(i, 1 + i % 5, 1));
    assert_succeeds(recording_writer_finish(writer, start_ns + samples, 0, &error));
    return recording_writer_id(writer);
}

void scratch_retain(Retention *retention, int64_t now_ns)
{
    for (bool more = true; more;)
        assert_succeeds(retention_step(retention, now_ns, &more, &error));
}
