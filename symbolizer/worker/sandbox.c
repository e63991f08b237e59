#include "symbolizer/worker/sandbox.h"

#include "common/error.h"
#include "common/fd.h"

#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static const uid_t nobody = 65534;
static const rlim_t memory_limit_bytes = 4ULL << 30;

static bool drop_privileges(GError **error)
{
    if (geteuid() == 0 && (setgroups(0, NULL) < 0 || setresgid(nobody, nobody, nobody) < 0 ||
                           setresuid(nobody, nobody, nobody) < 0))
        return fail_errno(error, "cannot become the user nobody");

    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    if (syscall(SYS_capset, &header, none) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
        return fail_errno(error, "cannot drop capabilities");
    return true;
}

static bool limit_memory(GError **error)
{
    /* Where memory runs out, the kernel is to pick this process. Raising the score needs no right,
     * but /proc may be read-only. */
    auto_fd score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    (void)!write(score, "1000", 4);

    struct rlimit limit;
    getrlimit(RLIMIT_DATA, &limit);
    limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_max, memory_limit_bytes);
    return setrlimit(RLIMIT_DATA, &limit) == 0 || fail_errno(error, "cannot limit memory");
}

static bool filter_system_calls(GError **error)
{
    static const int allowed[] = {
        SCMP_SYS(brk),          SCMP_SYS(clock_gettime), SCMP_SYS(close),
        SCMP_SYS(dup),          SCMP_SYS(exit),          SCMP_SYS(exit_group),
        SCMP_SYS(fstat),        SCMP_SYS(ftruncate),     SCMP_SYS(futex),
        SCMP_SYS(getpid),       SCMP_SYS(getrusage),     SCMP_SYS(gettid),
        SCMP_SYS(lseek),        SCMP_SYS(madvise),       SCMP_SYS(memfd_create),
        SCMP_SYS(mmap),         SCMP_SYS(mprotect),      SCMP_SYS(mremap),
        SCMP_SYS(munmap),       SCMP_SYS(newfstatat),    SCMP_SYS(pread64),
        SCMP_SYS(read),         SCMP_SYS(recvmsg),       SCMP_SYS(restart_syscall),
        SCMP_SYS(rt_sigaction), SCMP_SYS(rt_sigreturn),  SCMP_SYS(rt_sigprocmask),
        SCMP_SYS(sendmsg),      SCMP_SYS(poll),          SCMP_SYS(write),
    };
    static const int fcntl_commands[] = {F_ADD_SEALS, F_DUPFD_CLOEXEC, F_GETFD, F_GETFL};

    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EACCES));
    int result = filter ? 0 : -ENOMEM;
    for (size_t i = 0; result == 0 && i < G_N_ELEMENTS(allowed); i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, allowed[i], 0);
    for (size_t i = 0; result == 0 && i < G_N_ELEMENTS(fcntl_commands); i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(fcntl), 1,
                                  SCMP_A1(SCMP_CMP_EQ, fcntl_commands[i], 0));
    if (result == 0) /* for abort() */
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(tgkill), 1,
                                  SCMP_A0(SCMP_CMP_EQ, getpid(), 0));
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    errno = -result;
    return result == 0 || fail_errno(error, "cannot filter system calls");
}

bool sandbox_enter(GError **error)
{
    return limit_memory(error) && drop_privileges(error) && filter_system_calls(error);
}
