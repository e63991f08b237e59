#include "daemon/timer.h"

#include "common/clock.h"
#include "common/files.h"
#include "common/kernel_check.h"
#include "daemon/event_set.h"

#include <sys/ioctl.h>

static const double off_beat = 1.023607;
static const uint32_t every_fault_hz = 10000;

/* Which event samples a thread. The claim lapses, because a tid can be used again. */
typedef struct {
    uint32_t source;
    int64_t until_ns;
} Claim;

struct Timer {
    const Target *target;
    int program_fd;
    Weighing weighing;
    int64_t period;
    EventSet *events;
    GHashTable *claims; /* by tid; NULL if no two events cover one thread */
    int64_t kernel_cpu_ns;
    bool counts_time_twice; /* and by how much is not known */
};

int64_t timer_period_ns(uint32_t frequency_hz, uint32_t limit_hz)
{
    double rate = frequency_hz * off_beat;
    return NS_PER_SECOND / (rate <= limit_hz ? rate : frequency_hz / off_beat);
}

uint32_t timer_fault_period(uint32_t frequency_hz)
{
    return MAX(every_fault_hz / frequency_hz, 1);
}

static bool attach_program(int fd, int cpu G_GNUC_UNUSED, void *context)
{
    const Timer *timer = context;
    return ioctl(fd, PERF_EVENT_IOC_SET_BPF, timer->program_fd) == 0;
}

/* Also sets the timer's weighing and period. */
static struct perf_event_attr plan_attributes(Timer *timer, const TimerPlan *plan)
{
    struct perf_event_attr attributes = event_attributes(PERF_COUNT_SW_CPU_CLOCK);
    attributes.type = plan->event->perf_type;
    attributes.config = plan->event->perf_config;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    if (plan->event == CLOCK_EVENT) {
        timer->weighing = WEIGH_TIME;
        timer->period = timer_period_ns(plan->frequency_hz, kernel_max_frequency_hz());
        attributes.sample_period = timer->period;
        attributes.exclude_idle = true;
    } else if (sampled_event_needs_pmu(plan->event)) {
        timer->weighing = WEIGH_COUNTER;
        timer->period = 1;
        attributes.freq = true;
        attributes.sample_freq = plan->frequency_hz;
    } else {
        timer->weighing = WEIGH_FAULTS;
        timer->period = timer_fault_period(plan->frequency_hz);
        attributes.sample_period = 1;
    }
    return attributes;
}

Timer *timer_new(const TimerPlan *plan, uint32_t id, int program_fd, GError **error)
{
    g_autofree Timer *timer = g_new0(Timer, 1);
    timer->target = plan->target;
    timer->program_fd = program_fd;

    EventPlan events = {
        .attributes = plan_attributes(timer, plan), .prepare = attach_program, .context = timer};
    TimerTag tag = {.timer = id,
                    .only_uid = plan->only_uid,
                    .period = timer->period,
                    .weighing = timer->weighing};
    events.attributes.config1 = tag.config[0];
    events.attributes.config2 = tag.config[1];
    timer->events = event_set_new(plan->target, &events, error);
    if (!timer->events)
        return NULL;

    if (plan->target->kind == TARGET_CGROUP)
        timer->kernel_cpu_ns = -cgroup_cpu_ns(plan->target->cgroup_fd);
    if (event_set_may_overlap(timer->events))
        timer->claims = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return g_steal_pointer(&timer);
}

void timer_free(Timer *timer)
{
    timer_stop(timer);
    g_clear_pointer(&timer->claims, g_hash_table_unref);
    g_free(timer);
}

void timer_stop(Timer *timer)
{
    if (!timer->events)
        return;
    if (timer->target->kind == TARGET_CGROUP)
        timer->kernel_cpu_ns += cgroup_cpu_ns(timer->target->cgroup_fd);
    else if (timer->target->kind == TARGET_PROCESSES)
        timer->kernel_cpu_ns += event_set_running_ns(timer->events);
    g_clear_pointer(&timer->events, event_set_free);
}

void timer_add_cpu(Timer *timer, int cpu)
{
    if (timer->events)
        event_set_add_cpu(timer->events, cpu);
}

int64_t timer_period(const Timer *timer)
{
    return timer->period;
}

bool timer_accepts(Timer *timer, const SampleRecord *sample)
{
    if (!timer->claims)
        return true;
    Claim *claim = g_hash_table_lookup(timer->claims, GUINT_TO_POINTER(sample->tid));
    if (!claim) {
        claim = g_new0(Claim, 1);
        g_hash_table_insert(timer->claims, GUINT_TO_POINTER(sample->tid), claim);
    }
    int64_t time_ns = sample->header.time_ns;
    if (claim->source != sample->source && time_ns < claim->until_ns) {
        timer->kernel_cpu_ns -= sample->weight_ns; /* the events count that time twice, too */
        timer->counts_time_twice = timer->weighing != WEIGH_TIME;
        return false;
    }
    *claim = (Claim){sample->source, time_ns + NS_PER_SECOND + timer->period};
    return true;
}

int64_t timer_kernel_cpu_ns(const Timer *timer)
{
    return timer->counts_time_twice ? 0 : MAX(timer->kernel_cpu_ns, 0);
}
