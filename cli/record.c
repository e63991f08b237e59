/* profctl record: samples a command, processes, a cgroup or everything. */
#include "cli/caller.h"
#include "cli/daemon_link.h"
#include "cli/options.h"
#include "cli/record/session.h"
#include "cli/store_path.h"
#include "cli/summary.h"
#include "cli/symbolize/recording.h"
#include "cli/verbs.h"
#include "common/error.h"
#include "common/fd.h"
#include "common/log.h"
#include "common/quantity.h"

#include <fcntl.h>
#include <sys/stat.h>

enum {
    DEFAULT_FREQUENCY_HZ = 1000,
};

typedef struct {
    QuarryOptions quarry;
    StoreOptions store;
    char *frequency;
    char *duration;
    char *name;
    gboolean allow_unsafe_kernel;
    uint32_t frequency_hz;
    int64_t duration_ns;
} Options;

static void options_clear(Options *options)
{
    g_free(options->quarry.pids);
    g_free(options->quarry.unit);
    g_free(options->quarry.cgroup);
    g_strfreev(options->quarry.command);
    g_free(options->quarry.user);
    store_options_clear(&options->store);
    g_free(options->frequency);
    g_free(options->duration);
    g_free(options->name);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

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
    if (options->frequency_hz == 0)
        return fail_usage(error, "a frequency of 0 takes no samples; give --freq 1 or more");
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
        .examples = "Examples:\n"
                    "  sudo profctl record -- ./indexer corpus.txt\n"
                    "  sudo profctl record --pid 1234 --freq 10000 --duration 10s\n",
        .max_operands = G_MAXINT,
        .options_first = true,
    };
    QuarryOptions *quarry = &options->quarry;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"pid", 'p', 0, text, &quarry->pids, "Running processes", "PID[,PID]"},
        {"unit", 0, 0, text, &quarry->unit, "A running systemd unit", "UNIT"},
        {"cgroup", 0, 0, text, &quarry->cgroup, "A cgroup and those below it", "PATH"},
        {"all", 'a', 0, G_OPTION_ARG_NONE, &quarry->all, "Every process, and the kernel", NULL},
        {"freq", 'F', 0, text, &options->frequency, "Samples a CPU second (1000)", "HZ"},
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

static bool start(RecordSession *session, const Options *options, const Quarry *quarry,
                  GError **error)
{
    const char *private_store = NULL;
    session->connection = reach_daemon(options, &private_store, &session->private_pid, error);
    if (session->connection < 0)
        return false;
    bool makes_store = private_store && !g_file_test(private_store, G_FILE_TEST_EXISTS);

    const Request request = {
        .kind = CONTROL_RECORD,
        .target = quarry->kind,
        .frequency_hz = options->frequency_hz,
        .owner_uid = caller_uid(),
        .launcher_pid = quarry->command ? command_pid(quarry->command) : 0,
        .name = options->name,
        .command = quarry->description,
    };
    if (!record_session_start(session, &request, quarry, error))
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
static void withdraw(RecordSession *session, const Options *options)
{
    if (record_session_finish(session, NULL))
        store_path_delete(session->store_path, options->store.socket, session->recording_id, NULL);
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

    sigset_t mask;
    g_auto(RecordSession) session = record_session_prepare(&mask);
    g_autoptr(Quarry) quarry = quarry_new(&options.quarry, &mask, error);
    /* Only now, so that the command inherits what the caller set. */
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    if (!quarry || !start(&session, &options, quarry, error))
        return 1;
    if (quarry->command && !command_release(quarry->command, error)) {
        withdraw(&session, &options);
        return 1;
    }

    /* Whatever becomes of the recording, the command runs to its own end. */
    g_autoptr(GError) failure = NULL;
    if (!record_session_run(&session, quarry, options.duration_ns, &failure) ||
        !conclude(&session, &failure))
        log_message("%s", failure->message);
    int status = quarry->command ? record_session_await_command(&session, quarry->command) : 0;
    return status == 0 && failure ? 1 : status;
}
