/* Picks the page faults that become samples. The program runs at every one.
 *
 * Each CPU cuts its faults into groups, and takes one at random from each, which weighs the whole
 * group. The kernel's own fixed period would lock onto a loop, and its frequency mode charges a
 * burst to whatever faults next.
 */
#pragma once

#include "bpf/kernel.h"
#include "bpf/records.h"

enum {
    THINNING_SAMPLE_COST_NS = 1000000000 / MAX_FAULT_SAMPLES_HZ,
    THINNING_DOUBLES_EACH_NS = 1000000000,
    THINNING_MAX_DOUBLINGS = 12,
};

typedef struct {
    __u64 paid_at_ns; /* when the samples so far would have ended, at the highest rate */
    __u32 timer;
    __u32 size;
    __u32 left;
    __u32 pick;
} FaultGroup;

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, MAX_TIMERS);
    __type(key, __u32);
    __type(value, FaultGroup);
} fault_groups SEC(".maps");

/* A group's size is settled before its first fault, so no choice of it can bias the counts. */
static __always_inline void begin_fault_group(FaultGroup *group, const TimerTag *tag)
{
    __u64 now_ns = bpf_ktime_get_ns();
    if (group->timer != tag->timer || group->paid_at_ns < now_ns)
        group->paid_at_ns = now_ns;
    __u64 doublings = (group->paid_at_ns - now_ns) / THINNING_DOUBLES_EACH_NS;
    if (doublings > THINNING_MAX_DOUBLINGS)
        doublings = THINNING_MAX_DOUBLINGS;
    group->paid_at_ns += THINNING_SAMPLE_COST_NS;
    group->timer = tag->timer;
    group->size = group->left = (__u32)tag->period << doublings;
    group->pick = bpf_get_prandom_u32() % group->size;
}

/* The faults that this one stands for, or 0 if it is passed over. */
static __always_inline __u32 fault_weight(const TimerTag *tag)
{
    __u32 slot = tag->timer % MAX_TIMERS;
    FaultGroup *group = bpf_map_lookup_elem(&fault_groups, &slot);
    if (!group)
        return 0;
    if (group->left == 0 || group->timer != tag->timer)
        begin_fault_group(group, tag);
    return --group->left == group->pick ? group->size : 0;
}
