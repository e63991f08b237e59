#include "cli/record/command.h"

#include "common/error.h"
#include "common/fd.h"

#include <grp.h>
#include <pwd.h>
#include <stdint.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>

struct Command {
    char *program;
    pid_t pid;
    int pidfd;
    int gate;   /* carries the word to go, and back the errno of a failure; closes at the exec */
    int status; /* as waitpid() gives it; -1 until then */
};

static const struct passwd *find_user(const char *name, GError **error)
{
    guint64 uid;
    bool is_number = g_ascii_string_to_unsigned(name, 10, 0, UINT32_MAX - 1, &uid, NULL);
    const struct passwd *user = is_number ? getpwuid(uid) : getpwnam(name);
    if (!user)
        fail(error, "there is no user %s; give --user a name from /etc/passwd", name);
    else if (geteuid() != 0)
        fail(error, "only root may run a command as another user; use sudo, or leave out --user");
    else
        return user;
    return NULL;
}

static bool become(const struct passwd *user)
{
    return initgroups(user->pw_name, user->pw_gid) == 0 && setgid(user->pw_gid) == 0 &&
           setuid(user->pw_uid) == 0 && g_setenv("HOME", user->pw_dir, true) &&
           g_setenv("USER", user->pw_name, true) && g_setenv("LOGNAME", user->pw_name, true);
}

static _Noreturn void run_child(int gate, char **argv, const struct passwd *user,
                                const CallersSignals *signals)
{
    bool ready = !user || become(user);
    int failure = errno;
    char word;
    if (TEMP_FAILURE_RETRY(read(gate, &word, 1)) != 1)
        _exit(1);
    if (ready) {
        signal(SIGCHLD, signals->on_child);
        signal(SIGPIPE, signals->on_pipe);
        sigprocmask(SIG_SETMASK, &signals->mask, NULL);
        execvp(argv[0], argv);
        failure = errno;
    }
    send(gate, &failure, sizeof failure, MSG_NOSIGNAL);
    _exit(1);
}

bool command_check(const char *name, GError **error)
{
    g_autofree char *path = g_find_program_in_path(name);
    if (path)
        return true;
    if (!g_file_test(name, G_FILE_TEST_EXISTS))
        return fail(error, "there is no command %s; check its spelling, or give its path", name);
    if (!strchr(name, '/'))
        return fail(error, "%s is not in PATH; write ./%s", name, name);
    return fail(error, "%s is not an executable file; check its path, or chmod +x it", name);
}

Command *command_new(char **argv, const char *user, const CallersSignals *signals, GError **error)
{
    const struct passwd *account = user ? find_user(user, error) : NULL;
    if ((user && !account) || !command_check(argv[0], error))
        return NULL;

    int pair[2] = {-1, -1};
    pid_t pid = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0 ? -1 : fork();
    auto_fd ours = pair[0];
    auto_fd theirs = pair[1];
    if (pid == 0) {
        fd_clear(&ours);
        run_child(theirs, argv, account, signals);
    }
    int pidfd = pid < 0 ? -1 : pidfd_open(pid, 0);
    if (pidfd < 0) {
        fail_errno(error, "cannot start %s", argv[0]);
        return NULL;
    }
    Command *command = g_new(Command, 1);
    *command = (Command){g_strdup(argv[0]), pid, pidfd, g_steal_fd(&ours), -1};
    return command;
}

void command_free(Command *command)
{
    if (command->gate >= 0) {
        fd_clear(&command->gate);
        command_wait(command);
    }
    fd_clear(&command->pidfd);
    g_free(command->program);
    g_free(command);
}

pid_t command_pid(const Command *command)
{
    return command->pid;
}

int command_pidfd(const Command *command)
{
    return command->pidfd;
}

bool command_release(Command *command, GError **error)
{
    int failure = 0;
    send(command->gate, "", 1, MSG_NOSIGNAL);
    if (TEMP_FAILURE_RETRY(read(command->gate, &failure, sizeof failure)) > 0)
        return fail(error, "cannot run %s (%s); check that it runs without profctl",
                    command->program, g_strerror(failure));
    fd_clear(&command->gate);
    return true;
}

int command_wait(Command *command)
{
    if (command->status < 0)
        TEMP_FAILURE_RETRY(waitpid(command->pid, &command->status, 0));
    int status = command->status;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
