/* The program that each timer runs: it takes one sample of the current task.
 *
 * Most functions under it are global (__noinline, not static). The verifier checks each of those
 * once and alone, which keeps loading quick, and only one chain of them shares the 512-byte stack.
 */
#include "bpf/current_stack.h"
#include "bpf/thinning.h"

#include "bpf/kernel_names.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

/* The scheduler's tick, at which the kernel restarts a timer that it throttled. */
const volatile __u32 tick_ns;

/* When this CPU's last sample of each timer was taken, if the kernel then throttled the timer. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, MAX_TIMERS);
    __type(key, __u32);
    __type(value, __u64);
} throttled_at SEC(".maps");

/* A cgroup's event has a clock that stops while others run. Inherited events cannot be read. */
static __always_inline __u64 timer_clock_ns(void *context, const SampleRecord *sample)
{
    struct bpf_perf_event_value value;
    bool failed = bpf_perf_prog_read_value(context, &value, sizeof value);
    return failed ? sample->header.time_ns : value.running;
}

/* A sample stands for one period, or after a throttled one for all the time since. A timer that is
 * merely late gets no more: that time went to the hypervisor, and is not the task's CPU time. */
static __always_inline void weigh(void *context, SampleRecord *sample, const TimerTag *tag,
                                  struct perf_event *event)
{
    sample->weight_ns = tag->period;
    sample->throttled = BPF_CORE_READ(event, hw.interrupts) == ~0ULL;

    __u32 slot = tag->timer % MAX_TIMERS;
    __u64 *previous_ns = bpf_map_lookup_elem(&throttled_at, &slot);
    if (!previous_ns || !(*previous_ns || sample->throttled))
        return;
    __u64 now_ns = timer_clock_ns(context, sample);
    __u64 gap_ns = now_ns - *previous_ns;
    if (*previous_ns && gap_ns <= tick_ns + 2ULL * tag->period) {
        sample->weight_ns = gap_ns;
    } else if (*previous_ns && now_ns == sample->header.time_ns) {
        /* Others ran in the gap. Tasks are switched at ticks, so the target ran until the next. */
        sample->weight_ns += tick_ns - *previous_ns % tick_ns;
    }
    *previous_ns = sample->throttled ? now_ns : 0;
}

SEC("perf_event")
int take_sample(void *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    __u32 pid = visible_pid(task);
    if (pid == 0)
        return 0;

    struct perf_event *event = BPF_CORE_READ((struct bpf_perf_event_data_kern *)context, event);
    TimerTag tag;
    bpf_core_read(&tag, sizeof tag, &event->attr.config1); /* config2 follows, by the ABI */
    Walk *walk = this_cpus_walk();
    if (!walk || (tag.only_uid && !belongs_to(task, tag.only_uid)))
        return 0;
    __u32 events = tag.weighing == WEIGH_FAULTS ? fault_weight(&tag) : counter_period(context);
    if (tag.weighing != WEIGH_TIME && events == 0)
        return 0;

    SampleRecord *sample = &walk->sample;
    *sample = (SampleRecord){
        .header = {RECORD_SAMPLE, pid, bpf_ktime_get_ns()},
        .tid = visible_tid(task),
        .timer = tag.timer,
        .source = tag.source,
        .weight_ns = events,
        .end = WALK_NO_USER_STACK,
    };
    __builtin_memcpy(sample->comm, task->comm, sizeof sample->comm);
    if (tag.weighing == WEIGH_TIME)
        weigh(context, sample, &tag, event);

    add_current_stack(context, walk, interrupted_the_kernel(context));
    send_sample(walk);
    return 0;
}
