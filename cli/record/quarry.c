#include "cli/record/quarry.h"

#include "common/clock.h"
#include "common/error.h"
#include "common/fd.h"
#include "common/files.h"
#include "common/log.h"
#include "common/quote.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/pidfd.h>

static bool add_fd(Quarry *quarry, int fd)
{
    if (fd >= 0)
        g_array_append_val(quarry->fds, fd);
    return fd >= 0;
}

static char *describe_process(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/cmdline", pid);
    g_autofree char *bytes = NULL;
    size_t size = 0;
    g_file_get_contents(path, &bytes, &size, NULL);
    char *command = quote_packed_words(bytes, size);
    return command ? command : g_strdup_printf("pid %d", pid);
}

static bool add_process(Quarry *quarry, const char *word, GError **error)
{
    guint64 pid;
    if (!g_ascii_string_to_unsigned(word, 10, 1, INT_MAX, &pid, NULL))
        return fail_usage(error, "'%s' is not a pid; write --pid 1234 or --pid 1234,1240", word);
    if (add_fd(quarry, pidfd_open(pid, 0))) {
        if (!quarry->description)
            quarry->description = describe_process(pid);
        return true;
    }
    g_autofree char *status = file_read("/proc/%d/status", (int)pid);
    int64_t process = text_field_number(status, "Tgid:", 0);
    if (process != 0 && process != (int64_t)pid)
        return fail(error, "%s is a thread of process %d; record that, and report with --tid %s",
                    word, (int)process, word);
    return fail(error, "there is no process %s; find the pid with pgrep or ps", word);
}

static bool add_processes(Quarry *quarry, const char *list, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(list));
    g_auto(GStrv) words = g_regex_split_simple("[,\\s]+", trimmed, G_REGEX_RAW, 0);
    if (!*words)
        return fail_usage(error, "--pid is empty; give the pid of a running process");
    if (g_strv_length(words) > MESSAGE_MAX_FDS)
        return fail_usage(error, "--pid takes at most %d pids; use --cgroup or --unit",
                          MESSAGE_MAX_FDS);
    for (char **word = words; *word; word++)
        if (!add_process(quarry, *word, error))
            return false;
    if (words[1]) {
        g_autofree char *first = quarry->description;
        quarry->description = g_strdup_printf("%s (and %u more)", first, g_strv_length(words) - 1);
    }
    return true;
}

static bool add_command(Quarry *quarry, const QuarryOptions *options, const CallersSignals *signals,
                        GError **error)
{
    quarry->description = quote_words(options->command);
    quarry->command = command_new(options->command, options->user, signals, error);
    if (!quarry->command)
        return false;
    quarry->group = command_group_new(command_pid(quarry->command));
    quarry->kind = quarry->group ? TARGET_CGROUP : TARGET_PROCESSES;
    int fd = quarry->group ? command_group_fd(quarry->group) : command_pidfd(quarry->command);
    return add_fd(quarry, fcntl(fd, F_DUPFD_CLOEXEC, 0)) ||
           fail_errno(error, "cannot hold the command");
}

static bool fill(Quarry *quarry, const QuarryOptions *options, const CallersSignals *signals,
                 GError **error)
{
    if (options->command)
        return add_command(quarry, options, signals, error);
    if (options->pids) {
        quarry->kind = TARGET_PROCESSES;
        return add_processes(quarry, options->pids, error);
    }
    if (options->all) {
        quarry->kind = TARGET_EVERYTHING;
        quarry->description = g_strdup("all processes");
        return true;
    }

    quarry->kind = TARGET_CGROUP;
    quarry->description = options->unit ? g_strconcat("unit ", options->unit, NULL)
                                        : g_strconcat("cgroup ", options->cgroup, NULL);
    if (!add_fd(quarry, options->unit ? cgroup_open_unit(options->unit, error)
                                      : cgroup_open(options->cgroup, error)))
        return false;
    quarry->was_populated = cgroup_is_populated(g_array_index(quarry->fds, int, 0));
    return true;
}

Quarry *quarry_new(const QuarryOptions *options, const CallersSignals *signals, GError **error)
{
    g_autoptr(Quarry) quarry = g_new0(Quarry, 1);
    quarry->fds = g_array_new(false, false, sizeof(int));
    return fill(quarry, options, signals, error) ? g_steal_pointer(&quarry) : NULL;
}

void quarry_free(Quarry *quarry)
{
    for (size_t i = 0; i < quarry->fds->len; i++)
        fd_clear(&g_array_index(quarry->fds, int, i));
    g_array_unref(quarry->fds);
    g_clear_pointer(&quarry->command, command_free);
    g_clear_pointer(&quarry->group, command_group_free);
    g_free(quarry->description);
    g_free(quarry);
}

static bool has_exited(int pidfd)
{
    return poll(&(struct pollfd){.fd = pidfd, .events = POLLIN}, 1, 0) > 0;
}

int quarry_watch_fd(const Quarry *quarry)
{
    if (quarry->command)
        return quarry->look_ns ? -1 : command_pidfd(quarry->command);
    for (size_t i = 0; quarry->kind == TARGET_PROCESSES && i < quarry->fds->len; i++)
        if (!has_exited(g_array_index(quarry->fds, int, i)))
            return g_array_index(quarry->fds, int, i);
    return -1;
}

/* A worker that outlives its parent is the work to be profiled. A server that idles is not. */
static bool has_busy_leftovers(Quarry *quarry)
{
    const int64_t look_interval_ns = 150 * NS_PER_MS;
    const int64_t busy_ns = 5 * NS_PER_MS;
    if (!quarry->group || !cgroup_is_populated(command_group_fd(quarry->group)))
        return false;
    int64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    if (now_ns - quarry->look_ns < look_interval_ns)
        return true;

    int64_t cpu_ns = cgroup_cpu_ns(command_group_fd(quarry->group));
    bool is_first = quarry->look_ns == 0;
    bool is_busy = !is_first && cpu_ns - quarry->look_cpu_ns >= busy_ns;
    if (is_busy && !quarry->has_told_of_leftovers)
        log_message(
            "the command has exited, and its children are still busy; Ctrl-C stops recording");
    if (!is_first && !is_busy) {
        g_autofree char *pids =
            file_read("/proc/self/fd/%d/cgroup.procs", command_group_fd(quarry->group));
        int pid = text_field_number(pids, "", 0);
        if (pid > 0)
            log_message(
                "the command left process %d running, idle for now; to sample that, use --pid %d",
                pid, pid);
    }
    quarry->has_told_of_leftovers = quarry->has_told_of_leftovers || is_busy;
    quarry->look_ns = now_ns;
    quarry->look_cpu_ns = cpu_ns;
    return is_first || is_busy;
}

bool quarry_has_ended(Quarry *quarry)
{
    if (quarry->command)
        return has_exited(command_pidfd(quarry->command)) && !has_busy_leftovers(quarry);
    if (quarry->kind != TARGET_CGROUP)
        return quarry->kind == TARGET_PROCESSES && quarry_watch_fd(quarry) < 0;

    /* One that is empty at first is waited for. */
    bool is_populated = cgroup_is_populated(g_array_index(quarry->fds, int, 0));
    quarry->was_populated = quarry->was_populated || is_populated;
    return quarry->was_populated && !is_populated;
}
