#include "daemon/status.h"

#include "common/clock.h"
#include "common/files.h"
#include "daemon/probes/tracefs.h"

#include <sys/resource.h>
#include <unistd.h>

/* The resident size would count the ring twice, since it is mapped twice. */
static void add_process(DaemonFigures *figures, pid_t pid)
{
    clockid_t clock;
    if (pid == 0 || clock_getcpuclockid(pid, &clock) != 0)
        return;
    g_autofree char *memory = file_read("/proc/%d/smaps_rollup", pid);
    figures->cpu_ns += clock_now_ns(clock);
    figures->memory_bytes += text_field_number(memory, "Pss:", 0) << 10;
}

static int64_t ended_workers_cpu_ns(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_SECOND +
           (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NS_PER_US;
}

static void add_machine_problems(GPtrArray *problems)
{
    g_autofree char *restriction = file_read("/proc/sys/kernel/kptr_restrict");
    if (text_field_number(restriction, "", 0) >= 2)
        g_ptr_array_add(problems, g_strdup("kernel functions have no names; set the sysctl "
                                           "kernel.kptr_restrict to 1 and restart profd"));
    if (!cgroup_mount())
        g_ptr_array_add(problems, g_strdup("there is no cgroup v2 tree, so units are unknown and "
                                           "short commands are undercounted; mount cgroup2"));
    g_autoptr(GError) no_probes = NULL;
    if (!tracefs_check(&no_probes))
        g_ptr_array_add(problems, g_strdup(no_probes->message));
}

void status_gather(const Daemon *daemon, const History *history, DaemonStatus *status)
{
    DaemonFigures *figures = &status->figures;
    figures->pid = getpid();
    figures->uptime_ns = clock_now_ns(CLOCK_MONOTONIC) - daemon->started_ns;
    figures->max_size_bytes = daemon->config.limits.max_size_bytes;
    figures->max_age_ns = daemon->config.limits.max_age_ns;
    figures->cpu_ns = ended_workers_cpu_ns();
    add_process(figures, getpid());
    if (daemon->collector) {
        add_process(figures, worker_pid(collector_readers(daemon->collector)->tables));
        add_process(figures, worker_pid(collector_readers(daemon->collector)->symbols));
    }

    GPtrArray *problems = g_ptr_array_new();
    history_report(history, figures, problems);
    add_machine_problems(problems);
    g_ptr_array_add(problems, NULL);
    status->problems = (GStrv)g_ptr_array_free(problems, false);
    status->store_path = g_strdup(daemon->config.db);
}
