#include "daemon/event_set.h"

#include "bpf/records.h"
#include "common/error.h"
#include "common/fd.h"
#include "daemon/cpus.h"
#include "daemon/opener/client.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>

enum {
    /* A process that never stops making threads makes them from ones that are covered by then. */
    MAX_THREAD_PASSES = 3,
};

typedef struct {
    int fd;
    int cpu;
} Event;

struct EventSet {
    const Target *target;
    EventPlan plan;
    GArray *events;
    bool may_overlap;
};

struct perf_event_attr event_attributes(enum perf_sw_ids config)
{
    return (struct perf_event_attr){
        .size = sizeof(struct perf_event_attr),
        .type = PERF_TYPE_SOFTWARE,
        .config = config,
        .disabled = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
    };
}

int event_open(const struct perf_event_attr *attributes, pid_t pid, int cpu, unsigned long flags)
{
    int fd = syscall(SYS_perf_event_open, attributes, pid, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0 || errno != EACCES)
        return fd;
    return opener_ask(&(OpenerRequest){*attributes, pid, cpu},
                      flags & PERF_FLAG_PID_CGROUP ? pid : -1);
}

/* Closing alone does not stop an event that has heirs. */
static void event_clear(void *pointer)
{
    Event *event = pointer;
    ioctl(event->fd, PERF_EVENT_IOC_DISABLE, 0);
    fd_clear(&event->fd);
}

/* A thread that has ended, or a CPU that has left, is no failure. */
static bool add_event(EventSet *set, pid_t pid, int cpu, unsigned long flags, GError **error)
{
    auto_fd fd = event_open(&set->plan.attributes, pid, cpu, flags);
    if (fd >= 0 && (!set->plan.prepare || set->plan.prepare(fd, cpu, set->plan.context)) &&
        ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0) {
        Event event = {g_steal_fd(&fd), cpu};
        g_array_append_val(set->events, event);
        return true;
    }
    if (errno == ESRCH || errno == ENODEV)
        return true;
    if (set->plan.attributes.type == PERF_TYPE_HARDWARE && (errno == ENOENT || errno == EOPNOTSUPP))
        return fail(error, "this machine has no hardware counter (PMU) that can sample that event, "
                           "as is usual in a virtual machine; give it a virtual PMU, leave out "
                           "--event, or use --event page-faults");
    if (errno == EMFILE)
        return fail(error, "the target has too many threads for profd's limit on open files; raise "
                           "ulimit -Hn, or record its cgroup");
    if (errno == EACCES || errno == EPERM)
        return fail(error, "the kernel forbids perf events here; run as root, or set the sysctl "
                           "kernel.perf_event_paranoid to 2");
    return fail_errno(error, "cannot open a perf event");
}

static bool add_cpu(EventSet *set, int cpu, GError **error)
{
    bool cgroup = set->target->kind == TARGET_CGROUP;
    return add_event(set, set->target->cgroup_fd, cpu, cgroup ? PERF_FLAG_PID_CGROUP : 0, error);
}

static bool add_thread(EventSet *set, pid_t tid, const GArray *cpus, GError **error)
{
    if (set->plan.admits && !set->plan.admits(tid, set->plan.context))
        return true;
    TimerTag tag = {.config = {set->plan.attributes.config1}};
    tag.source++;
    set->plan.attributes.config1 = tag.config[0];

    if (!set->plan.needs_cpu)
        return add_event(set, tid, -1, 0, error);
    for (size_t i = 0; i < cpus->len; i++)
        if (!add_event(set, tid, g_array_index(cpus, int, i), 0, error))
            return false;
    return true;
}

static bool cover_processes(EventSet *set, GError **error)
{
    set->plan.attributes.inherit = true;
    g_autoptr(GArray) cpus = cpus_read("present");
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
    for (int pass = 0; pass < MAX_THREAD_PASSES; pass++) {
        for (size_t i = 0; i < set->target->pids->len; i++) {
            g_autoptr(GArray) threads = process_threads(g_array_index(set->target->pids, pid_t, i));
            for (size_t j = 0; j < threads->len; j++) {
                pid_t tid = g_array_index(threads, pid_t, j);
                if (!g_hash_table_add(covered, GINT_TO_POINTER(tid)))
                    continue;
                set->may_overlap = set->may_overlap || pass > 0 || i > 0;
                if (!add_thread(set, tid, cpus, error))
                    return false;
            }
        }
    }
    return set->events->len > 0 ||
           fail(error, "the process has already ended; give the pid of one that runs");
}

static bool cover_cpus(EventSet *set, GError **error)
{
    g_autoptr(GArray) cpus = cpus_read("online");
    for (size_t i = 0; i < cpus->len; i++)
        if (!add_cpu(set, g_array_index(cpus, int, i), error))
            return false;
    return set->events->len > 0 || fail(error, "no CPU is listed as online; mount /sys");
}

EventSet *event_set_new(const Target *target, const EventPlan *plan, GError **error)
{
    EventSet *set = g_new(EventSet, 1);
    *set = (EventSet){target, *plan, g_array_new(false, false, sizeof(Event)), false};
    g_array_set_clear_func(set->events, event_clear);
    if (target->kind == TARGET_PROCESSES ? cover_processes(set, error) : cover_cpus(set, error))
        return set;
    event_set_free(set);
    return NULL;
}

void event_set_free(EventSet *set)
{
    g_array_unref(set->events);
    g_free(set);
}

void event_set_add_cpu(EventSet *set, int cpu)
{
    if (set->target->kind == TARGET_PROCESSES)
        return;
    for (size_t i = set->events->len; i-- > 0;)
        if (g_array_index(set->events, Event, i).cpu == cpu)
            g_array_remove_index_fast(set->events, i);
    add_cpu(set, cpu, NULL);
}

bool event_set_may_overlap(const EventSet *set)
{
    return set->may_overlap;
}

int64_t event_set_running_ns(const EventSet *set)
{
    int64_t total_ns = 0;
    for (size_t i = 0; i < set->events->len; i++) {
        struct {
            uint64_t count, running_ns;
        } values;
        if (read(g_array_index(set->events, Event, i).fd, &values, sizeof values) == sizeof values)
            total_ns += values.running_ns;
    }
    return total_ns;
}
