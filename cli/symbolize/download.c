#include "cli/symbolize/download.h"

#include "cli/caller.h"
#include "common/clock.h"
#include "common/fd.h"
#include "symbolizer/debug_open.h"

#include <fcntl.h>
#include <poll.h>
#include <pwd.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* For good: what answers over the network must not be able to get root's rights back. */
static bool become_caller(void)
{
    uid_t uid = caller_uid();
    gid_t gid = caller_gid();
    if (uid == geteuid())
        return true;
    const struct passwd *account = getpwuid(uid);
    g_setenv("HOME", account ? account->pw_dir : "/nonexistent", true);
    g_autoptr(CallerRights) groups = caller_rights_take(NULL);
    return groups && setresgid(gid, gid, gid) == 0 && setresuid(uid, uid, uid) == 0;
}

G_NORETURN static void fetch(const char *build_id, int answer)
{
    char *path = NULL;
    bool found = become_caller() && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
                 debug_download(build_id, &path) >= 0;
    _exit(found && write(answer, path, strlen(path)) > 0 ? 0 : 1);
}

static char *await_path(Downloads *downloads, int answer)
{
    struct pollfd watched[] = {
        {.fd = answer, .events = POLLIN},
        {.fd = downloads->interrupt, .events = POLLIN},
    };
    int64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);
    poll(watched, G_N_ELEMENTS(watched), MAX(downloads->left_ns / NS_PER_MS, 0));
    downloads->left_ns -= clock_now_ns(CLOCK_MONOTONIC) - start_ns;
    downloads->gave_up = !watched[0].revents;

    char path[PATH_MAX];
    ssize_t size = downloads->gave_up ? 0 : read(answer, path, sizeof path);
    return size > 0 ? g_strndup(path, size) : NULL;
}

char *download_debug_file(Downloads *downloads, const char *build_id)
{
    int ends[2];
    if (downloads->gave_up || !debug_servers_are_set() || pipe2(ends, O_CLOEXEC) < 0)
        return NULL;
    auto_fd answer = ends[0];
    pid_t child = fork();
    if (child == 0)
        fetch(build_id, ends[1]);
    close(ends[1]);
    if (child < 0)
        return NULL;

    char *path = await_path(downloads, answer);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return path;
}
