/* Watches the tasks that inherit the probes, on kernels before 6.12. See
 * daemon/probes/breakpoints.h for what goes wrong there.
 */
#pragma once

#include "bpf/processes.h" /* first, for the sake of walk.h */

#include "bpf/probe_records.h"

enum {
    PERF_TYPE_TRACEPOINT = 2,
    MAX_TASK_EVENTS = 1 << 16,
};

volatile ProbesControl control;
__u64 definition_id; /* of one of the recording's events */
__u64 stranded_tasks;

typedef struct {
    struct task_struct *task;
    struct list_head *head;
    struct list_head *entry;
    bool wants_own;
    struct task_struct *found;
} EventSearch;

static long look_at_next_event(__u32 index __attribute__((unused)), EventSearch *search)
{
    struct list_head *entry = search->entry;
    entry = search->entry = BPF_CORE_READ(entry, next);
    if (!entry || entry == search->head)
        return 1;
    struct perf_event *event =
        (void *)entry - bpf_core_field_offset(struct perf_event, event_entry);
    if (BPF_CORE_READ(event, attr.type) != PERF_TYPE_TRACEPOINT ||
        BPF_CORE_READ(event, attr.config) != definition_id)
        return 0;
    struct task_struct *target = BPF_CORE_READ(event, hw.target);
    if ((target == search->task) != search->wants_own)
        return 0;
    search->found = target;
    return 1;
}

/* Among the recording's events that a task holds, the target of one that is for the task itself, or
 * else of one that is for another. NULL if there is none. */
static __always_inline struct task_struct *held_event_target(struct task_struct *task,
                                                             bool wants_own)
{
    struct task_struct___before_6_2 *older = (void *)task;
    struct perf_event_context *context = bpf_core_field_exists(older->perf_event_ctxp[1])
                                             ? BPF_CORE_READ(older, perf_event_ctxp[1])
                                             : BPF_CORE_READ(task, perf_event_ctxp);
    if (!context)
        return NULL;
    EventSearch search = {task, &context->event_list, &context->event_list, wants_own, NULL};
    bpf_loop(MAX_TASK_EVENTS, look_at_next_event, &search, 0);
    return search.found;
}

static __always_inline bool keeps_breakpoints(struct task_struct *task)
{
    return BPF_CORE_READ(task, mm) && held_event_target(task, true);
}

static __always_inline void tell_of_task(struct task_struct *task, RecordKind kind, __u64 flag)
{
    TaskRecord record = {
        {kind, visible_pid(task), bpf_ktime_get_ns()}, visible_tid(task), control.timer};
    bpf_ringbuf_output(&ring, &record, sizeof record, flag);
}

SEC("tp_btf/sched_process_fork")
int on_fork(struct task_struct **parent_and_child)
{
    struct task_struct *child = parent_and_child[1];
    if (held_event_target(child, true) &&
        (!control.only_uid || belongs_to(child, control.only_uid)))
        tell_of_task(child, RECORD_HEIR, BPF_RB_FORCE_WAKEUP);
    return 0;
}

SEC("tp_btf/sched_process_exit")
int on_exit(struct task_struct **arguments)
{
    struct task_struct *task = arguments[0];
    if (held_event_target(task, true))
        tell_of_task(task, RECORD_HEIR_EXIT, BPF_RB_NO_WAKEUP);
    struct task_struct *other = held_event_target(task, false);
    if (other && BPF_CORE_READ(other, mm) && !keeps_breakpoints(other) &&
        !keeps_breakpoints(BPF_CORE_READ(other, group_leader)))
        __sync_fetch_and_add(&stranded_tasks, 1);
    return 0;
}
