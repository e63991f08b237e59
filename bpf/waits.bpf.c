/* The programs of one recording with --off-cpu, on the scheduler's tracepoints.
 *
 * A stack can be walked only as its thread leaves the CPU, and only its return shows whether the
 * wait is worth keeping. So the thread's Waiter holds the stack meanwhile. The programs that walk
 * run with interrupts off, so none interrupts another.
 */
#include "bpf/current_stack.h"
#include "bpf/futexes.h"
#include "bpf/wait_thinning.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

enum {
    MAX_CGROUP_DEPTH = 32,
    /* One call that wakes many takes no longer than this for each. */
    SAME_WAKE_NS = 100000,
    /* More than that is no part of a switch, but a CPU that is slow to wake. */
    MOST_SWITCH_NS = 5000,
};

const volatile WaitTarget target;
bool is_stopped; /* the waiters then stay as they are */
WaitLosses losses;
static const Waiter blank_waiter;

/* By the task's address. */
struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, MAX_WAITERS);
    __type(key, __u64);
    __type(value, Waiter);
} waiters SEC(".maps");

static __always_inline Waiter *find_waiter(struct task_struct *task)
{
    __u64 key = (__u64)task;
    return bpf_map_lookup_elem(&waiters, &key);
}

/* NULL if it has one already. */
static __always_inline Waiter *add_waiter(struct task_struct *task)
{
    const long exists = -17;
    __u64 key = (__u64)task;
    long result = bpf_map_update_elem(&waiters, &key, &blank_waiter, BPF_NOEXIST);
    if (result != 0 && result != exists)
        __sync_fetch_and_add(&losses.unwatched, 1);
    return result == 0 ? find_waiter(task) : NULL;
}

static __always_inline bool is_in_target_cgroup(struct task_struct *task)
{
    struct cgroup_subsys_state *level = &task->cgroups->dfl_cgrp->self;
    for (int depth = 0; depth < MAX_CGROUP_DEPTH && level; depth++, level = level->parent)
        if (level->cgroup->kn->id == target.cgroup_id)
            return true;
    return false;
}

static __always_inline bool is_target_pid(__u32 pid)
{
    for (__u32 i = 0; i < MAX_WAIT_TARGETS && i < target.pid_count; i++)
        if (target.pids[i] == pid)
            return true;
    return target.pid_count == 0;
}

/* Its pid, or 0 if its waits are not for this recording, whatever its descent. */
static __always_inline __u32 watched_pid(struct task_struct *task)
{
    if (task->flags & PF_KTHREAD || (target.cgroup_id && !is_in_target_cgroup(task)) ||
        (target.only_uid && !belongs_to(task, target.only_uid)))
        return 0;
    return visible_pid(task);
}

static __always_inline void begin_sample(SampleRecord *sample, Waiter *waiter,
                                         struct task_struct *task, __u32 pid, __u64 now_ns)
{
    *sample = (SampleRecord){
        .header = {RECORD_WAIT_STACK, pid, now_ns},
        .tid = visible_tid(task),
        .timer = target.timer,
        .source = ++waiter->wait.stack,
        .end = WALK_NO_USER_STACK,
    };
    __builtin_memcpy(sample->comm, task->comm, sizeof sample->comm);
}

/* Its `sample` is filled in. */
static __always_inline void begin_wait(Waiter *waiter, struct task_struct *task, bool is_blocked,
                                       __u64 now_ns)
{
    waiter->wait.header = (RecordHeader){RECORD_WAIT, waiter->sample.header.pid, 0};
    waiter->wait.tid = waiter->sample.tid;
    waiter->wait.timer = target.timer;
    waiter->wait.start_ns = now_ns;
    waiter->woken_ns = is_blocked ? 0 : now_ns;
    waiter->ran_ns = task->se.sum_exec_runtime;
    if (bpf_core_field_exists(task->sched_info))
        waiter->delayed_ns = task->sched_info.run_delay;
}

/* For a thread that is not the current one. */
static __always_inline void hold_kernel_stack(Waiter *waiter, struct task_struct *task, __u32 pid,
                                              __u64 now_ns)
{
    begin_sample(&waiter->sample, waiter, task, pid, now_ns);
    long size = bpf_get_task_stack(task, waiter->frames, MAX_KERNEL_FRAMES * sizeof(__u64), 0);
    waiter->sample.kernel_frames = size > 0 ? size / sizeof(__u64) : 0;
}

/* A stack that does not fit is sent now, or cut short if that would crowd the ring. */
static __always_inline WaiterPhase hold_or_send(Waiter *waiter, Walk *walk)
{
    SampleRecord *sample = &walk->sample;
    bool is_deep = sample->kernel_frames + sample->user_frames > HELD_FRAMES;
    if ((is_deep || sample->end == WALK_COPIED) && !ring_holds_over(2)) {
        send_sample(walk);
        waiter->sample = *sample;
        return WAITER_SENT_STACK;
    }
    if (is_deep)
        sample->user_frames = HELD_FRAMES - sample->kernel_frames;
    if (is_deep || sample->end == WALK_COPIED)
        sample->end = WALK_TRUNCATED;
    __u64 size_bytes = sample_bytes(sample);
    barrier_var(size_bytes);
    if (size_bytes <= sizeof *sample + sizeof waiter->frames)
        bpf_probe_read_kernel(&waiter->sample, size_bytes, walk);
    return WAITER_HOLDS_STACK;
}

/* False if the ring is full. */
static __always_inline bool send_held_stack(Waiter *waiter, __u64 now_ns)
{
    waiter->sample.header.time_ns = now_ns;
    __u64 size_bytes = sample_bytes(&waiter->sample);
    barrier_var(size_bytes);
    return size_bytes <= sizeof waiter->sample + sizeof waiter->frames &&
           bpf_ringbuf_output(&ring, &waiter->sample, size_bytes, BPF_RB_NO_WAKEUP) == 0;
}

static __always_inline void end_wait(Waiter *waiter, __u64 end_ns)
{
    WaitRecord *wait = &waiter->wait;
    bool holds_stack = waiter->phase != WAITER_SENT_STACK;
    __u64 woken_ns = waiter->woken_ns ?: end_ns;
    woken_ns = woken_ns > wait->start_ns ? woken_ns : wait->start_ns;
    end_ns = end_ns > woken_ns ? end_ns : woken_ns;
    waiter->phase = WAITER_RUNS;
    waiter->resumed_ns = wait->header.time_ns = end_ns;
    wait->blocked_ns = woken_ns - wait->start_ns;
    wait->runnable_ns = end_ns - woken_ns;
    if (!keep_wait(waiter, end_ns))
        return;
    pay_for_record(end_ns);
    if ((holds_stack && !send_held_stack(waiter, end_ns)) ||
        bpf_ringbuf_output(&ring, wait, sizeof *wait, wake_flag(end_ns, false)))
        __sync_fetch_and_add(&losses.lost_wait_ns, wait->blocked_ns + wait->runnable_ns);
}

/* For a thread that is on a CPU. On some kernels a few switches in a thousand reach no program,
 * which leaves its last wait open. That ended as long ago as the thread has run since. */
static __always_inline Waiter *find_running_waiter(struct task_struct *task)
{
    Waiter *waiter = find_waiter(task);
    if (!waiter)
        return NULL;
    if (waiter->phase == WAITER_HOLDS_STACK || waiter->phase == WAITER_SENT_STACK)
        end_wait(waiter, bpf_ktime_get_ns() - (task->se.sum_exec_runtime - waiter->ran_ns));
    waiter->phase = WAITER_RUNS;
    return waiter;
}

/* Gives the time of the switch, or 0 if it did not need that. As in the kernel's own accounts, what
 * the switch costs from here on is the next thread's time. */
static __always_inline __u64 leave_cpu(void *context, struct task_struct *task, bool is_blocked)
{
    Waiter *waiter = find_running_waiter(task);
    __u32 pid = waiter || target.pid_count == 0 ? watched_pid(task) : 0;
    if (pid == 0)
        return 0;
    __u64 now_ns = bpf_ktime_get_ns();
    if (!waiter)
        waiter = add_waiter(task);
    Walk *walk = this_cpus_walk();
    if (!waiter || !walk)
        return now_ns;

    begin_sample(&walk->sample, waiter, task, pid, now_ns);
    add_current_stack(context, walk, true);
    WaiterPhase phase = hold_or_send(waiter, walk);
    FutexUse *futex = &waiter->wait.futex;
    *futex = is_blocked ? awaited_futex(task) : (FutexUse){.owner_offset = ~0U};
    if (futex->owner_offset != ~0U)
        bpf_probe_read_user(&futex->owner_tid, sizeof futex->owner_tid,
                            (void *)(futex->address + futex->owner_offset));
    begin_wait(waiter, task, is_blocked, now_ns);
    waiter->phase = phase;
    return now_ns;
}

/* The kernel counts the switch to a woken thread as that thread's CPU time, and the timer sees as
 * much of a switch. Gives the end of the wait without it. */
static __always_inline __u64 before_switch_ns(const Waiter *waiter, struct task_struct *task,
                                              __u64 now_ns)
{
    if (!bpf_core_field_exists(task->sched_info) || !bpf_core_field_exists(task->se.cfs_rq) ||
        !waiter->woken_ns || !task->sched_info.last_queued)
        return now_ns;
    __u64 end_ns = waiter->woken_ns + (task->sched_info.run_delay - waiter->delayed_ns) +
                   (task->se.cfs_rq->rq->clock - task->sched_info.last_queued);
    if (end_ns > now_ns)
        return now_ns;
    return now_ns - end_ns > MOST_SWITCH_NS ? now_ns - MOST_SWITCH_NS : end_ns;
}

/* `now_ns` is set if another thread of the target begins its wait as this one ends. */
static __always_inline void enter_cpu(struct task_struct *task, __u64 now_ns)
{
    Waiter *waiter = find_waiter(task);
    if (waiter && waiter->phase != WAITER_RUNS)
        end_wait(waiter, now_ns ?: before_switch_ns(waiter, task, bpf_ktime_get_ns()));
}

SEC("tp_btf/sched_switch")
int on_switch(__u64 *arguments)
{
    bool is_preempted = arguments[0] & 1;
    struct task_struct *leaving = (void *)arguments[1];
    struct task_struct *entering = (void *)arguments[2];
    __u32 state = arguments[3];
    if (is_stopped)
        return 0;
    __u64 key = (__u64)leaving, now_ns = 0;
    /* Unlike `state`, the task's own shows that a pending signal has kept it runnable. */
    if (!(state & TASK_DEAD))
        now_ns = leave_cpu(arguments, leaving, leaving->__state != 0 && !is_preempted);
    else if (find_running_waiter(leaving))
        bpf_map_delete_elem(&waiters, &key);
    enter_cpu(entering, now_ns);
    return 0;
}

SEC("tp_btf/sched_wakeup")
int on_wakeup(const __u64 *arguments)
{
    Waiter *waiter = find_waiter((void *)arguments[0]);
    if (waiter && waiter->woken_ns == 0)
        waiter->woken_ns = bpf_ktime_get_ns();
    return 0;
}

/* Runs in the parent. */
SEC("tp_btf/sched_wakeup_new")
int on_new_task(const __u64 *arguments)
{
    struct task_struct *task = (void *)arguments[0];
    __u32 pid = watched_pid(task);
    if (pid == 0 || !(is_target_pid(pid) || find_waiter(bpf_get_current_task_btf())))
        return 0;
    Waiter *waiter = add_waiter(task);
    if (!waiter)
        return 0;
    __u64 now_ns = bpf_ktime_get_ns();
    hold_kernel_stack(waiter, task, pid, now_ns);
    begin_wait(waiter, task, false, now_ns);
    waiter->phase = WAITER_HOLDS_STACK;
    return 0;
}

/* Since when the current thread can have held the futex, or 0 if this call has been seen. */
static __always_inline __u64 begin_of_hold_ns(const Waiter *waker, const Waiter *woken,
                                              const SystemCall *call, __u64 now_ns)
{
    __u64 address = woken->wait.futex.address;
    __u64 key = futex_key(woken->wait.header.pid, address);
    LastWake *last = last_wake_slot(key);
    if (!last)
        return 0;
    LastWake before = *last;
    *last = (LastWake){key, now_ns, bpf_get_current_task()};
    __u64 since_ns = woken->wait.start_ns;
    if (before.key == key && before.time_ns > since_ns) {
        if (wakes_several(call) && before.waker == last->waker &&
            now_ns - before.time_ns < SAME_WAKE_NS)
            return 0;
        since_ns = before.time_ns;
    }
    if (waker->wait.futex.address == address && waker->resumed_ns > since_ns)
        since_ns = waker->resumed_ns;
    return since_ns < now_ns ? since_ns : now_ns;
}

/* Runs in the waker. One that wakes a mutex's waiter has just unlocked it. */
SEC("tp_btf/sched_waking")
int on_waking(__u64 *arguments)
{
    struct task_struct *task = (void *)arguments[0];
    const Waiter *woken = find_waiter(task);
    if (is_stopped || !woken || woken->phase == WAITER_RUNS || woken->wait.futex.address == 0)
        return 0;
    struct task_struct *current = bpf_get_current_task_btf();
    Waiter *waker = find_running_waiter(current);
    Walk *walk = this_cpus_walk();
    SystemCall call = read_system_call(current);
    if (!waker || !walk || current->mm != task->mm ||
        !wakes_futex(&call, woken->wait.futex.address))
        return 0;

    __u64 now_ns = bpf_ktime_get_ns();
    __u64 since_ns = begin_of_hold_ns(waker, woken, &call, now_ns);
    __u32 stands_for = since_ns ? wake_weight(now_ns - since_ns, now_ns) : 0;
    if (stands_for == 0 || ring_holds_over(2))
        return 0;
    pay_for_record(now_ns);
    begin_sample(&walk->sample, waker, current, woken->wait.header.pid, now_ns);
    add_current_stack(arguments, walk, false);
    send_sample(walk);
    WaitRecord *wake = bpf_ringbuf_reserve(&ring, sizeof *wake, 0);
    if (!wake)
        return 0;
    *wake = (WaitRecord){
        .header = {RECORD_WAKE, walk->sample.header.pid, now_ns},
        .tid = walk->sample.tid,
        .timer = target.timer,
        .stack = walk->sample.source,
        .stands_for = stands_for,
        .start_ns = since_ns,
        .futex = {.address = call.arguments[0], .operation = call.arguments[1]},
    };
    bpf_ringbuf_submit(wake, BPF_RB_NO_WAKEUP);
    return 0;
}

static long end_copy_with_mapping(struct task_struct *task __attribute__((unused)),
                                  struct vm_area_struct *stack, __u64 *end)
{
    if (stack->vm_end < *end)
        *end = stack->vm_end;
    return 0;
}

static __always_inline void plan_sighted_copy(CopyRecord *copy, struct task_struct *task)
{
    copy->stack_bytes = 0;
    if (!has_user_stack(task) || !read_registers_of(task, &copy->state))
        return;
    __u64 sp = copy->state.value[UNWIND_RSP];
    copy->stack_address = start_of_copy(sp);
    __u64 end = copy->stack_address + MAX_STACK_COPY_BYTES;
    bpf_find_vma(task, sp, end_copy_with_mapping, &end, 0);
    copy->stack_bytes = end - copy->stack_address;
}

/* One reader runs the iterator, once. */
static WaiterSighting sighting;

/* Opens a wait for each of the target's threads that the tracepoints have not met yet. */
SEC("iter/task")
int find_waiters(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;
    __u32 pid = task ? watched_pid(task) : 0;
    if (pid == 0 || !is_target_pid(pid) || task->flags & PF_EXITING)
        return 0;
    /* A task is shown again if the reader's buffer had no room for it. */
    Waiter *waiter = sighting.key == (__u64)task ? find_waiter(task) : add_waiter(task);
    if (!waiter)
        return 0;
    if (sighting.key != (__u64)task) {
        __u64 now_ns = bpf_ktime_get_ns();
        sighting.key = (__u64)task;
        hold_kernel_stack(waiter, task, pid, now_ns);
        if (has_user_stack(task))
            waiter->sample.end = WALK_TRUNCATED;
        waiter->wait.futex = awaited_futex(task);
        begin_wait(waiter, task, task->__state != 0, now_ns);
        waiter->phase = task->on_cpu ? WAITER_SEEMED_TO_RUN : WAITER_HOLDS_STACK;
        describe_process(&sighting.process, task, pid, now_ns);
        plan_sighted_copy(&sighting.copy, task);
    }
    bpf_seq_write(context->meta->seq, &sighting, sizeof sighting);
    return 0;
}
