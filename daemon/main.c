/* profd: samples stacks, and writes them to a store. */
#include "common/error.h"
#include "common/kernel_check.h"
#include "common/log.h"
#include "common/programs.h"
#include "common/version.h"
#include "daemon/connection.h"
#include "daemon/listener.h"
#include "daemon/probes/tracefs.h"

#include <grp.h>
#include <locale.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

static ConfigSources sources;
static gboolean is_private, allow_unsafe_kernel, wants_check, wants_version;

static bool parse_arguments(int argc, char **argv, GError **error)
{
    const char **values = sources.values;
    const GOptionEntry entries[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &sources.path, "Settings (" DEFAULT_CONFIG_PATH ")",
         "FILE"},
        {"db", 0, 0, G_OPTION_ARG_FILENAME, &values[SETTING_DB],
         "The store (" DEFAULT_STORE_PATH ")", "FILE"},
        {"socket", 0, 0, G_OPTION_ARG_FILENAME, &values[SETTING_SOCKET],
         "The control socket (" DEFAULT_SOCKET_PATH ")", "PATH"},
        {"freq", 0, 0, G_OPTION_ARG_FILENAME, &values[SETTING_FREQ],
         "Samples a second (99); 0 samples only on request", "HZ"},
        {"max-size", 0, 0, G_OPTION_ARG_FILENAME, &values[SETTING_MAX_SIZE],
         "The store's size limit (1G)", "SIZE"},
        {"max-age", 0, 0, G_OPTION_ARG_FILENAME, &values[SETTING_MAX_AGE],
         "How long history is kept (30d)", "TIME"},
        {"allow-unsafe-kernel", 0, 0, G_OPTION_ARG_NONE, &allow_unsafe_kernel,
         "Run on a kernel release that BPF can deadlock", NULL},
        {"check", 0, 0, G_OPTION_ARG_NONE, &wants_check, "Check the settings, and exit", NULL},
        {"version", 0, 0, G_OPTION_ARG_NONE, &wants_version, "Print the version", NULL},
        {"private", 0, G_OPTION_FLAG_HIDDEN, G_OPTION_ARG_NONE, &is_private, NULL, NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context,
                                 "Samples every process on this machine, and serves profctl.");
    g_option_context_add_main_entries(context, entries, NULL);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &cause))
        return fail_usage(error, "%s; see profd --help", cause->message);
    if (allow_unsafe_kernel)
        values[SETTING_ALLOW_UNSAFE_KERNEL] = "yes";
    return argc == 1 || fail_usage(error, "unexpected '%s'; see profd --help", argv[1]);
}

static int on_stop(sd_event_source *source G_GNUC_UNUSED,
                   const struct signalfd_siginfo *signal G_GNUC_UNUSED, void *context)
{
    sd_notify(false, "STOPPING=1");
    daemon_stop(context);
    return 0;
}

static bool reload(const Service *service, GError **error)
{
    Config *running = &service->daemon->config;
    g_auto(Config) config = {0};
    if (!config_load(&sources, &config, error))
        return false;
    if (!g_str_equal(config.db, running->db) || !g_str_equal(config.socket, running->socket))
        return fail(error, "db and socket cannot change while profd runs; restart it");
    running->frequency_hz = config.frequency_hz;
    running->limits = config.limits;
    running->allow_unsafe_kernel = config.allow_unsafe_kernel;
    history_reconfigure(service->history);
    return true;
}

static int on_reload(sd_event_source *source G_GNUC_UNUSED,
                     const struct signalfd_siginfo *signal G_GNUC_UNUSED, void *context)
{
    g_autoptr(GError) error = NULL;
    sd_notify(false, "RELOADING=1");
    if (reload(context, &error))
        log_message("reloaded the configuration");
    else
        log_message("keeping the old configuration: %s", error->message);
    sd_notify(false, "READY=1");
    return 0;
}

/* From here on, what the daemon makes is for root and the group profd alone. */
static void share_with_group(const char *store_path)
{
    const struct group *group = getgrnam(PROFD_GROUP);
    if (group && setegid(group->gr_gid) < 0)
        log_message("cannot join the group " PROFD_GROUP ", so its members have no access");
    umask(0027);
    g_autofree char *folder = g_path_get_dirname(store_path);
    mkdir(folder, 0750);
}

static bool run_for_the_system(Daemon *daemon, GError **error)
{
    if (!kernel_check(daemon->config.allow_unsafe_kernel, error))
        return false;
    tracefs_remove_stale();
    share_with_group(daemon->config.db);
    g_autoptr(Listener) listener = listener_new(daemon, error);
    daemon->store = listener ? store_open(daemon->config.db, STORE_CREATE, error) : NULL;
    g_autoptr(History) history = daemon->store ? history_new(daemon, error) : NULL;
    if (!history)
        return false;
    listener_serve(listener, history);

    Service service = {.daemon = daemon, .history = history};
    sd_event_add_signal(daemon->loop, NULL, SIGHUP, on_reload, &service);
    sd_event_set_watchdog(daemon->loop, true);
    sd_notify(false, "READY=1");
    log_message("sampling at %u Hz into %s", daemon->config.frequency_hz, daemon->config.db);
    sd_event_loop(daemon->loop);
    return history_check_store(history, error);
}

static void on_private_close(Connection *connection, void *context)
{
    connection_free(connection);
    daemon_stop(context);
}

/* The one client is the profctl that started this process, with the same rights. */
static void run_for_one_recording(Daemon *daemon)
{
    const Service service = {.daemon = daemon, .on_close = on_private_close, .context = daemon};
    connection_new(&service, PROGRAM_SOCKET_FD, 0);
    sd_event_loop(daemon->loop);
}

static void prepare_process(void)
{
    /* An event for each thread, and a descriptor for each binary. */
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    /* A core dump would hold other processes' stacks. */
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});

    /* Every sample carries a stack copy until its table is loaded, and on a busy machine those fill
     * the ring within one time slice. Without the right to do this, more stacks are cut short. */
    program_set_nice(getpriority(PRIO_PROCESS, 0) - 10);

    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    sigset_t handled;
    sigemptyset(&handled);
    sigaddset(&handled, SIGTERM);
    sigaddset(&handled, SIGINT);
    sigaddset(&handled, SIGHUP);
    sigprocmask(SIG_BLOCK, &handled, NULL);
}

static bool run(int argc, char **argv, GError **error)
{
    g_auto(Config) config = {0};
    if (!parse_arguments(argc, argv, error))
        return false;
    if (wants_version)
        return puts("profd " PROFD_VERSION) >= 0;
    if (!config_load(&sources, &config, error))
        return false;
    if (wants_check)
        return true;

    prepare_process();
    g_autoptr(Daemon) daemon = daemon_new(&config, is_private);
    sd_event_add_signal(daemon->loop, NULL, SIGTERM, on_stop, daemon);
    sd_event_add_signal(daemon->loop, NULL, SIGINT, on_stop, daemon);
    if (!is_private)
        return run_for_the_system(daemon, error);
    run_for_one_recording(daemon);
    return true;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    g_autoptr(GError) error = NULL;
    if (run(argc, argv, &error) || !error)
        return 0;
    log_message("%s", error->message);
    return error_exit_status(error);
}
