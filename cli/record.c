/* profctl record: samples a command, processes, a cgroup or everything. */
#include "cli/caller.h"
#include "cli/daemon_link.h"
#include "cli/options.h"
#include "cli/record/probing.h"
#include "cli/record/series.h"
#include "cli/store_path.h"
#include "cli/summary.h"
#include "cli/symbolize/recording.h"
#include "cli/verbs.h"
#include "common/error.h"
#include "common/fd.h"
#include "common/kernel_check.h"
#include "common/log.h"
#include "common/quantity.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    DEFAULT_FREQUENCY_HZ = 1000,
    MAX_RUNS = 1000,
};

typedef struct {
    QuarryOptions quarry;
    PlaceOptions places;
    StoreOptions store;
    char *frequency;
    char *duration;
    char *name;
    char *event_name;
    char *repeat;
    gboolean off_cpu;
    gboolean allow_unsafe_kernel;
    uint32_t frequency_hz;
    int64_t duration_ns;
    const SampledEvent *event;
    guint64 runs;
} Options;

static void options_clear(Options *options)
{
    g_free(options->quarry.pids);
    g_free(options->quarry.unit);
    g_free(options->quarry.cgroup);
    g_strfreev(options->quarry.command);
    g_free(options->quarry.user);
    g_strfreev(options->places.counts);
    g_strfreev(options->places.probes);
    g_strfreev(options->places.spans);
    store_options_clear(&options->store);
    g_free(options->frequency);
    g_free(options->duration);
    g_free(options->name);
    g_free(options->event_name);
    g_free(options->repeat);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static bool check_repeat(Options *options, GError **error)
{
    options->runs = 1;
    if (!options->repeat)
        return true;
    if (!options->quarry.command)
        return fail_usage(error, "--repeat is for a command; give -- COMMAND, or leave it out");
    return g_ascii_string_to_unsigned(options->repeat, 10, 1, MAX_RUNS, &options->runs, NULL) ||
           fail_usage(error, "'%s' is not a number of runs; give --repeat 1 to %d", options->repeat,
                      MAX_RUNS);
}

static bool check_options(Options *options, GError **error)
{
    const QuarryOptions *quarry = &options->quarry;
    if (!!quarry->pids + !!quarry->unit + !!quarry->cgroup + !!quarry->all + !!quarry->command != 1)
        return fail_usage(error, "record takes one target; give one of --pid, --unit, --cgroup, "
                                 "--all and -- COMMAND");
    if (quarry->user && !quarry->command)
        return fail_usage(error, "--user is for a command; give -- COMMAND, or leave it out");

    options->frequency_hz = DEFAULT_FREQUENCY_HZ;
    if ((options->frequency &&
         !frequency_parse(options->frequency, &options->frequency_hz, error)) ||
        (options->duration && !duration_parse(options->duration, &options->duration_ns, error)))
        return false;
    options->event = sampled_event_find(options->event_name ?: CLOCK_EVENT_NAME, error);
    if (!options->event || !check_repeat(options, error) ||
        !probing_check(&options->places, quarry, error) ||
        !kernel_check_frequency(options->frequency_hz, error))
        return false;
    if (options->off_cpu && options->event != CLOCK_EVENT)
        return fail_usage(
            error,
            "--off-cpu measures time, which does not add to events; leave out it or --event");
    if (options->duration && options->duration_ns == 0)
        return fail_usage(error, "a duration of 0 takes no samples; give more, or leave it out");
    return !options->name || recording_name_check(options->name, error);
}

static bool read_options(char **argv, Options *options, GError **error)
{
    static const Usage usage = {
        .operands = "[-- COMMAND...]",
        .summary = "Samples a target, with its new threads and children, until it ends, the\n"
                   "duration has passed or you press Ctrl-C.",
        .examples = "EVENT is cpu-clock, page-faults, minor-faults or major-faults, or with\n"
                    "hardware counters cycles, instructions, cache-misses or branch-misses.\n\n"
                    "FUNCTION is a name or a glob. PLACE is a function, file:line or\n"
                    "usdt:provider:name. A span with one place, a function, runs from its entry\n"
                    "to its exit. --count, --probe and --span can each be repeated.\n\n"
                    "Examples:\n"
                    "  sudo profctl record -- ./indexer corpus.txt\n"
                    "  sudo profctl record --pid 1234 --freq 10000 --duration 10s\n"
                    "  sudo profctl record --off-cpu --pid 1234 --duration 10s\n"
                    "  sudo profctl record --count 'parse_*' --span query=run_query -- ./server\n"
                    "  sudo profctl record --event page-faults -- ./indexer corpus.txt\n"
                    "  sudo profctl record --repeat 5 --name before -- ./indexer corpus.txt\n",
        .max_operands = G_MAXINT,
        .options_first = true,
    };
    QuarryOptions *quarry = &options->quarry;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionArg texts = G_OPTION_ARG_FILENAME_ARRAY;
    PlaceOptions *places = &options->places;
    const GOptionEntry entries[] = {
        {"pid", 'p', 0, text, &quarry->pids, "Running processes", "PID[,PID]"},
        {"unit", 0, 0, text, &quarry->unit, "A running systemd unit", "UNIT"},
        {"cgroup", 0, 0, text, &quarry->cgroup, "A cgroup and those below it", "PATH"},
        {"all", 'a', 0, G_OPTION_ARG_NONE, &quarry->all, "Every process, and the kernel", NULL},
        {"freq", 'F', 0, text, &options->frequency, "Samples a CPU second (1000)", "HZ"},
        {"off-cpu", 0, 0, G_OPTION_ARG_NONE, &options->off_cpu, "Also record where threads wait",
         NULL},
        {"count", 0, 0, texts, &places->counts, "Count its calls", "FUNCTION"},
        {"probe", 0, 0, texts, &places->probes, "Record an event there", "NAME=PLACE"},
        {"span", 0, 0, texts, &places->spans, "Time it", "NAME=PLACE[,PLACE]"},
        {"event", 'e', 0, text, &options->event_name, "Sample this in place of time", "EVENT"},
        {"repeat", 0, 0, text, &options->repeat, "Run the command N times, for diff", "N"},
        {"duration", 0, 0, text, &options->duration, "Stop after this long, such as 10s", "TIME"},
        {"name", 0, 0, text, &options->name, "Name it, and keep it until deleted", "NAME"},
        {"user", 0, 0, text, &quarry->user, "Run the command as this user", "USER"},
        {"allow-unsafe-kernel", 0, 0, G_OPTION_ARG_NONE, &options->allow_unsafe_kernel,
         "Run on a kernel that BPF can deadlock", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autofree GOptionEntry *store_entries = store_option_entries(&options->store);
    g_auto(GStrv) operands =
        options_parse(argv, &usage, (const GOptionEntry *[]){entries, store_entries, NULL}, error);
    if (!operands)
        return false;
    if (*operands)
        quarry->command = g_steal_pointer(&operands);
    return check_options(options, error);
}

/* Sets *private_store to the store of a private daemon, or leaves it NULL for the running one. */
static int reach_daemon(const Options *options, const char **private_store, pid_t *private_pid,
                        GError **error)
{
    *private_store = store_path_given(options->store.db);
    if (*private_store && geteuid() != 0 && daemon_has_store(options->store.socket, *private_store))
        *private_store = NULL;
    if (!*private_store) {
        int connection = daemon_connect(options->store.socket, error);
        if (connection >= 0 || *error)
            return connection;
        if (options->store.socket) {
            fail(error, "no profd listens on %s; start it, or give --db", options->store.socket);
            return -1;
        }
        *private_store = LOCAL_STORE_PATH;
    }
    if (!**private_store) {
        fail_usage(error, "--db is empty; give it a file's path");
        return -1;
    }
    return daemon_start_private(*private_store, options->allow_unsafe_kernel, private_pid, error);
}

/* The folder may be the caller's, who could put a link to another file in the store's place. */
static void give_to_caller(const char *store_path)
{
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    for (size_t i = 0; caller_uid() != geteuid() && i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *path = g_strconcat(store_path, suffixes[i], NULL);
        auto_fd fd = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        struct stat status;
        if (fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 1 &&
            fchownat(fd, "", caller_uid(), caller_gid(), AT_EMPTY_PATH) < 0)
            log_message("%s stays root's: %s", path, g_strerror(errno));
    }
}

static Quarry *find_quarry(const Options *options, const CallersSignals *signals, Probing *probing,
                           GError **error)
{
    char **command = options->quarry.command;
    if (command && !probing_prepare_command(probing, &options->places, command, error))
        return NULL;
    g_autoptr(Quarry) quarry = quarry_new(&options->quarry, signals, error);
    if (quarry && !command && !options->quarry.all &&
        !probing_prepare_running(probing, &options->places, quarry, error))
        return NULL;
    return g_steal_pointer(&quarry);
}

static bool start(RecordSession *session, const Options *options, const Series *series,
                  const Probing *probing, GError **error)
{
    const char *private_store = NULL;
    session->connection = reach_daemon(options, &private_store, &session->private_pid, error);
    if (session->connection < 0)
        return false;
    bool makes_store = private_store && !g_file_test(private_store, G_FILE_TEST_EXISTS);

    probing_send(probing, session->connection);
    const Request request = series_request(series, CONTROL_RECORD);
    if (!record_session_start(session, &request, series->quarry, error))
        return false;
    if (private_store) {
        g_free(session->store_path);
        session->store_path = g_strdup(private_store);
    }
    if (makes_store)
        give_to_caller(private_store);
    return true;
}

/* A command that could not run leaves no recording. */
static bool release(RecordSession *session, const Options *options, Command *command,
                    GError **error)
{
    if (isatty(STDERR_FILENO))
        fprintf(stderr, "Recording %" G_GINT64_FORMAT "...\n", session->recording_id);
    if (command_release(command, error))
        return true;
    if (record_session_finish(session, CONTROL_STOP, NULL))
        store_path_delete(session->store_path, options->store.socket, session->recording_id, NULL);
    return false;
}

static bool conclude(const RecordSession *session, GError **error)
{
    symbolize_new_recording(session->store_path, session->recording_id, session->signals);
    return summary_print(session->store_path, session->recording_id, error);
}

int verb_record(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    g_auto(Options) options = {0};
    if (!read_options(argv, &options, error))
        return 2;

    g_auto(RecordSession) session = record_session_prepare();
    g_auto(Probing) probing = {0};
    g_auto(Series) series = {
        .options = &options.quarry,
        .request = {.event = options.event,
                    .frequency_hz = options.frequency_hz,
                    .off_cpu = options.off_cpu,
                    .owner_uid = caller_uid(),
                    .name = options.name},
        .runs = options.runs,
        .duration_ns = options.duration_ns,
        .input_start = lseek(STDIN_FILENO, 0, SEEK_CUR),
        .quarry = find_quarry(&options, &session.callers_signals, &probing, error),
    };
    if (!series.quarry || !start(&session, &options, &series, &probing, error))
        return 1;
    if (series.quarry->command && !release(&session, &options, series.quarry->command, error))
        return 1;

    /* Whatever becomes of the recording, the command runs to its own end. */
    g_autoptr(GError) failure = NULL;
    if (!series_run(&series, &session, &failure) || !conclude(&session, &failure))
        log_message("%s", failure->message);
    Command *command = series.quarry->command;
    int status = command ? record_session_await_command(&session, command) : 0;
    return status == 0 && failure ? 1 : status;
}
