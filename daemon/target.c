#include "daemon/target.h"

#include "common/error.h"
#include "common/fd.h"
#include "common/files.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

const Target target_everything = {.kind = TARGET_EVERYTHING, .cgroup_fd = -1};

/* The kernel gives /proc/PID/status to root once a process has changed its user, or has asked not
 * to be inspected. */
bool process_is_owned_by(pid_t pid, uid_t uid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
    g_autofree char *text = file_read("%s", path);
    struct stat status;
    return stat(path, &status) == 0 && status.st_uid == uid &&
           text_field_number(text, "Uid:", -1) == uid;
}

static bool add_process(Target *target, int pidfd, uid_t client, GError **error)
{
    g_autofree char *information = file_read("/proc/self/fdinfo/%d", pidfd);
    if (!text_field(information, "Pid:"))
        return fail(error, "a process must be given as a pidfd");
    pid_t pid = text_field_number(information, "Pid:", -1);
    if (pid == 0)
        return fail(error, "that process is outside profd's PID namespace; record it with --db");

    bool permitted = client == 0 || process_is_owned_by(pid, client);
    /* While the pidfd's process lives, what was read about the pid was about that process. */
    if (pid < 0 || poll(&(struct pollfd){.fd = pidfd, .events = POLLIN}, 1, 0) != 0)
        return fail(error, "the process has already ended; give the pid of one that runs");
    if (!permitted)
        return fail(error, "process %d is not yours; only root may record it, so use sudo", pid);
    g_array_append_val(target->pids, pid);
    return true;
}

static bool set_cgroup(Target *target, int fd, uid_t client, GError **error)
{
    /* Neither call may wait on a file system that the client serves. */
    struct statx status, root;
    const int flags = AT_STATX_DONT_SYNC;
    if (!cgroup_mount() ||
        statx(fd, "", AT_EMPTY_PATH | flags, STATX_UID | STATX_TYPE, &status) < 0 ||
        statx(AT_FDCWD, cgroup_mount(), flags, 0, &root) < 0 || !S_ISDIR(status.stx_mode) ||
        status.stx_dev_major != root.stx_dev_major || status.stx_dev_minor != root.stx_dev_minor)
        return fail(error, "that is not a cgroup; give a folder of the cgroup v2 tree");
    if (client != 0 && status.stx_uid != client)
        return fail(error, "that cgroup is not yours; only root may record it, so use sudo");
    target->cgroup_fd = openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return target->cgroup_fd >= 0 || fail_errno(error, "cannot open the cgroup");
}

static bool fill(Target *target, const int *fds, size_t fd_count, uid_t client, GError **error)
{
    if (target->kind == TARGET_EVERYTHING)
        return client == 0 || fail(error, "only root may record everything; use sudo");
    if (target->kind == TARGET_CGROUP && fd_count == 1)
        return set_cgroup(target, fds[0], client, error);
    if (target->kind != TARGET_PROCESSES || fd_count == 0)
        return fail(error, "the request names no target");
    for (size_t i = 0; i < fd_count; i++)
        if (!add_process(target, fds[i], client, error))
            return false;
    return true;
}

Target *target_new(TargetKind kind, const int *fds, size_t fd_count, uid_t client, GError **error)
{
    g_autoptr(Target) target = g_new(Target, 1);
    *target = (Target){kind, g_array_new(false, false, sizeof(pid_t)), -1};
    return fill(target, fds, fd_count, client, error) ? g_steal_pointer(&target) : NULL;
}

void target_free(Target *target)
{
    g_array_unref(target->pids);
    fd_clear(&target->cgroup_fd);
    g_free(target);
}

GArray *process_threads(pid_t pid)
{
    GArray *threads = g_array_new(false, false, sizeof(pid_t));
    g_autofree char *path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        pid_t tid = strtol(name, NULL, 10);
        g_array_append_val(threads, tid);
    }
    return threads;
}
