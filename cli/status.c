/* profctl status: whether the daemon runs, what it costs, and what stands in its way. */
#include "cli/daemon_link.h"
#include "cli/format.h"
#include "cli/options.h"
#include "cli/store_path.h"
#include "cli/table.h"
#include "cli/verbs.h"
#include "common/error.h"
#include "common/kernel_check.h"
#include "store/upkeep.h"

enum {
    EXIT_NO_DAEMON = 3,
};

typedef struct {
    bool is_running;
    DaemonStatus daemon;
    char *store_path;
    bool has_store;
    StoreStatus store;
    json_t *problems;
} Status;

static void status_clear(Status *status)
{
    daemon_status_clear(&status->daemon);
    g_free(status->store_path);
    json_decref(status->problems);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Status, status_clear)

static void add_problem(const Status *status, const char *text)
{
    json_array_append_new(status->problems, json_text(text));
}

static void read_store(Status *status)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_open(status->store_path, STORE_READ, &error);
    status->has_store = store && store_read_status(store, &status->store, &error);
    if (error && (status->is_running || g_file_test(status->store_path, G_FILE_TEST_EXISTS)))
        add_problem(status, error->message);
    if (status->has_store && status->store.wal_pinned)
        add_problem(status, "a reader holds a query open, so the store's log (WAL) grows and may "
                            "pass the size limit; it shrinks when that query ends");
}

static bool gather(Status *status, const StoreOptions *options, GError **error)
{
    status->problems = json_array();
    status->is_running = daemon_read_status(options->socket, &status->daemon, error);
    if (*error)
        return false;
    for (char **problem = status->daemon.problems; problem && *problem; problem++)
        add_problem(status, *problem);

    g_autoptr(GError) unfit = NULL;
    if (!status->is_running && !kernel_check_features(false, &unfit))
        add_problem(status, unfit->message);
    status->store_path = store_path_choose(options, error);
    if (status->store_path)
        read_store(status);
    return status->store_path != NULL;
}

static void print_json(const Status *status)
{
    const DaemonFigures *figures = &status->daemon.figures;
    const StoreStatus *store = &status->store;
    json_t *daemon =
        !status->is_running
            ? json_null()
            : json_pack("{sI sI sI sI sI sI sI sI sI so so}", "pid", figures->pid, "uptime_ns",
                        figures->uptime_ns, "cpu_ns", figures->cpu_ns, "memory_bytes",
                        figures->memory_bytes, "frequency", figures->frequency_hz, "samples",
                        figures->samples, "copied", figures->copied, "lost", figures->lost,
                        "running_recordings", figures->recordings, "max_size_bytes",
                        json_known(figures->max_size_bytes), "max_age_ns",
                        json_known(figures->max_age_ns));
    json_t *kept =
        !status->has_store
            ? json_null()
            : json_pack("{so sI sI sb sI so so}", "path", json_text(status->store_path),
                        "size_bytes", store->size_bytes, "wal_size_bytes", store->wal_size_bytes,
                        "wal_pinned", store->wal_pinned, "recordings", store->recordings,
                        "oldest_ns", json_known(store->oldest_ns), "newest_ns",
                        json_known(store->newest_ns));
    g_autoptr(json_t) document = json_pack("{sb so so sO}", "running", status->is_running, "daemon",
                                           daemon, "store", kept, "problems", status->problems);
    json_print(document);
}

static void print_daemon(const Screen *screen, const DaemonFigures *figures)
{
    g_autofree char *uptime = format_duration(figures->uptime_ns);
    g_autofree char *frequency = format_frequency(figures->frequency_hz);
    g_autofree char *samples = format_count(figures->samples);
    g_autofree char *lost = figures->lost ? format_count(figures->lost) : g_strdup("none");
    g_autofree char *memory = format_size(figures->memory_bytes);
    screen_say(screen, STYLE_STRONG, "profd is running: pid %d, up %s", (int)figures->pid, uptime);
    if (figures->frequency_hz)
        screen_say(screen, STYLE_PLAIN, "Sampling:   %s, %s samples, %s lost", frequency, samples,
                   lost);
    else
        screen_say(screen, STYLE_PLAIN, "Sampling:   only on request");
    screen_say(screen, STYLE_PLAIN, "Cost:       %.2f%% of one CPU and %s, with its workers",
               100.0 * figures->cpu_ns / figures->uptime_ns, memory);
}

static void print_store(const Screen *screen, const Status *status)
{
    const StoreStatus *store = &status->store;
    const DaemonFigures *figures = &status->daemon.figures;
    g_autofree char *size = format_size(store->size_bytes + store->wal_size_bytes);
    g_autofree char *max_size = format_size(figures->max_size_bytes);
    screen_say(screen, STYLE_PLAIN, "Store:      %s, %s%s%s", status->store_path, size,
               figures->max_size_bytes ? " of " : "", figures->max_size_bytes ? max_size : "");
    screen_say(screen, STYLE_PLAIN, "Recordings: %d, %d running", (int)store->recordings,
               (int)figures->recordings);

    g_autofree char *oldest = format_instant(store->oldest_ns, "%F %T");
    g_autofree char *newest = format_instant(store->newest_ns, "%F %T");
    g_autofree char *span = format_duration(store->newest_ns - store->oldest_ns);
    g_autofree char *max_age = format_duration(figures->max_age_ns);
    if (store->oldest_ns)
        screen_say(screen, STYLE_PLAIN, "History:    %s%s%s, from %s to %s", span,
                   figures->max_age_ns ? " of " : "", figures->max_age_ns ? max_age : "", oldest,
                   newest);
    else
        screen_say(screen, STYLE_PLAIN, "History:    none yet");
}

static void print_text(const Status *status)
{
    g_auto(Screen) screen = screen_open(stdout);
    if (status->is_running)
        print_daemon(&screen, &status->daemon.figures);
    else
        screen_say(&screen, STYLE_STRONG,
                   "profd is not running; sudo systemctl start profd starts "
                   "it. sudo profctl record works without it.");
    if (status->has_store)
        print_store(&screen, status);
    for (size_t i = 0; i < json_array_size(status->problems); i++)
        screen_say(&screen, STYLE_NOTE, "Problem:    %s",
                   json_string_value(json_array_get(status->problems, i)));
}

int verb_status(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .summary = "Says whether profd runs, what it costs and has lost, how far back its history\n"
                   "goes, and what this machine cannot do. Exits with 3 if it does not run.",
    };
    gboolean json = false;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(StoreOptions) options = {0};
    g_autofree GOptionEntry *store_entries = store_option_entries(&options);
    g_auto(GStrv) operands =
        options_parse(argv, &usage, (const GOptionEntry *[]){entries, store_entries, NULL}, error);
    g_auto(Status) status = {0};
    if (!operands || !gather(&status, &options, error))
        return 1;
    (json ? print_json : print_text)(&status);
    return status.is_running ? 0 : EXIT_NO_DAEMON;
}
