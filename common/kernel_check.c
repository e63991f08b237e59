#include "common/kernel_check.h"

#include "common/error.h"
#include "common/files.h"

#include <linux/capability.h>
#include <linux/version.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    /* cpu-clock's shortest period is 10 µs. */
    TIMER_MAX_HZ = 100000,
};

static uint32_t parse_release(const char *text)
{
    unsigned long parts[3] = {0};
    char *rest = (char *)text;
    for (size_t i = 0; i < G_N_ELEMENTS(parts) && g_ascii_isdigit(*rest); i++) {
        parts[i] = strtoul(rest, &rest, 10);
        rest += *rest == '.';
    }
    return KERNEL_VERSION(parts[0], parts[1], parts[2]);
}

bool kernel_check_release(const char *release, const char *version, bool allow_unsafe_kernel,
                          GError **error)
{
    /* Debian's 6.1 calls itself 6.1.0, and gives its true release in the version. */
    const char *debian = strstr(version, "Debian ");
    uint32_t code = parse_release(debian ? debian + strlen("Debian ") : release);
    if (code < KERNEL_VERSION(6, 1, 0))
        return fail(error, "Linux %s is too old; profd needs 6.1.36 or later", release);

    bool can_deadlock = code < KERNEL_VERSION(6, 1, 36) ||
                        (code >= KERNEL_VERSION(6, 2, 0) && code < KERNEL_VERSION(6, 3, 10));
    if (can_deadlock && !allow_unsafe_kernel)
        return fail(error,
                    "Linux %s can deadlock when BPF reads a stack; upgrade to 6.1.36, 6.3.10 or "
                    "later, or pass --allow-unsafe-kernel if yours has the fix",
                    release);
    return true;
}

static bool may_sample(void)
{
    g_autofree char *status = file_read("/proc/self/status");
    const char *field = text_field(status, "CapEff:");
    uint64_t held = field ? g_ascii_strtoull(field, NULL, 16) : 0;
    return held >> CAP_SYS_ADMIN & 1 || (held >> CAP_BPF & 1 && held >> CAP_PERFMON & 1);
}

/* The field has a pid for each namespace from that of /proc down to the reader's. */
static bool proc_shows_other_pids(void)
{
    g_autofree char *status = file_read("/proc/self/status");
    const char *pids = text_field(status, "NSpid:\t");
    return pids && pids[strspn(pids, G_CSET_DIGITS)] == '\t';
}

bool kernel_check_features(bool allow_unsafe_kernel, GError **error)
{
    if (access(KERNEL_BTF_PATH, R_OK) < 0)
        return fail(error, "this kernel has no BTF (" KERNEL_BTF_PATH "); boot one built with "
                           "CONFIG_DEBUG_INFO_BTF=y, as Debian's are");
    struct utsname kernel;
    uname(&kernel);
    return kernel_check_release(kernel.release, kernel.version, allow_unsafe_kernel, error);
}

bool kernel_check(bool allow_unsafe_kernel, GError **error)
{
    if (!may_sample())
        return fail(error, "sampling needs root; use sudo, or start the profd service and join the "
                           "group profd");
    if (proc_shows_other_pids())
        return fail(error, "/proc belongs to another PID namespace, so its pids are other "
                           "processes; mount this one's, as unshare --mount-proc does");
    return kernel_check_features(allow_unsafe_kernel, error);
}

uint32_t kernel_max_frequency_hz(void)
{
    g_autofree char *text = file_read("/proc/sys/kernel/perf_event_max_sample_rate");
    return text_field_number(text, "", TIMER_MAX_HZ);
}

bool kernel_check_frequency(uint32_t frequency_hz, GError **error)
{
    uint32_t limit_hz = kernel_max_frequency_hz();
    if (frequency_hz == 0)
        return fail_usage(error, "a frequency of 0 takes no samples; give --freq 1 or more");
    if (frequency_hz > limit_hz)
        return fail(
            error,
            "%u Hz is above the kernel's limit of %u; lower the frequency, or raise the sysctl "
            "kernel.perf_event_max_sample_rate",
            frequency_hz, limit_hz);
    if (frequency_hz > TIMER_MAX_HZ)
        return fail(error, "%u Hz is above the timer's limit of %d; lower the frequency",
                    frequency_hz, TIMER_MAX_HZ);
    return true;
}
