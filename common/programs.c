#include "common/programs.h"

#include "common/error.h"
#include "common/fd.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/socket.h>

static char *program_find(const char *installed_in, const char *name, GError **error)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", error);
    if (!self)
        return NULL;
    g_autofree char *here = g_path_get_dirname(self);
    const char *folders[] = {".", ".."};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *path =
            g_build_filename(here, folders[i], i == 0 ? "" : installed_in, name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_canonicalize_filename(path, NULL);
    }
    fail(error, "%s is neither in %s nor in ../%s from there; install profd again", name, here,
         installed_in);
    return NULL;
}

static int spawn(const char *path, char *const *argv, int socket, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, PROGRAM_SOCKET_FD);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, PROGRAM_SOCKET_FD + 1);

    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

    char *environment[] = {g_getenv("PROFD_BPF_LOG") ? "PROFD_BPF_LOG=1" : NULL, NULL};
    int result = posix_spawn(pid, path, &actions, &attributes, argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return result;
}

int program_start(const char *installed_in, char *const *argv, pid_t *pid, GError **error)
{
    g_autofree char *path = program_find(installed_in, argv[0], error);
    if (!path)
        return -1;

    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0) {
        fail_errno(error, "cannot start %s", path);
        return -1;
    }
    auto_fd ours = pair[0];
    auto_fd theirs = pair[1];
    errno = spawn(path, argv, theirs, pid);
    if (errno != 0) {
        fail_errno(error, "cannot start %s", path);
        return -1;
    }
    return g_steal_fd(&ours);
}

void program_set_nice(int value)
{
    value = MAX(value, PRIO_MIN);
    if (setpriority(PRIO_PROCESS, 0, value) < 0 || getsid(0) != getpid())
        return;
    auto_fd fd = open("/proc/self/autogroup", O_WRONLY | O_CLOEXEC);
    if (fd >= 0)
        dprintf(fd, "%d", value);
}
