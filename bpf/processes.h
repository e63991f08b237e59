/* Says which task is running, in the terms of the daemon's PID namespace. */
#pragma once

#include "bpf/output.h"

enum {
    MAX_NAMESPACE_DEPTH = 32,
    ANNOUNCED_PROCESSES = 8192,
    PROCESS_WAKE_BURST = 50,
};
#define ANNOUNCE_INTERVAL_NS 5000000000ULL
#define PROCESS_WAKE_INTERVAL_NS 250000000ULL

typedef struct {
    __u64 start_ns;
    __u64 exec_count;
    __u64 repeat_at_ns;
    __u64 with_argv;
} Announcement;

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, ANNOUNCED_PROCESSES);
    __type(key, __u32);
    __type(value, Announcement);
} announced SEC(".maps");

static __always_inline struct upid *pid_at_level(struct pid *pid, __u32 level)
{
    return (void *)&pid->numbers + level * bpf_core_type_size(struct upid);
}

/* 0 for a task outside the namespace. bpf_get_ns_current_pid_tgid() fails for those below it. */
__noinline __u32 visible_id(__u64 pid_address)
{
    struct pid *pid = (void *)pid_address;
    __u32 depth = BPF_CORE_READ(pid, level);
    for (__u32 level = 1; level <= MAX_NAMESPACE_DEPTH && level <= depth; level++) {
        struct upid *number = pid_at_level(pid, level);
        if (BPF_CORE_READ(number, ns, ns.inum) == shared.pid_namespace)
            return BPF_CORE_READ(number, nr);
    }
    return 0;
}

static __always_inline __u32 visible_pid(struct task_struct *task)
{
    return shared.pid_namespace ? visible_id((__u64)BPF_CORE_READ(task, group_leader, thread_pid))
                                : task->tgid;
}

static __always_inline __u32 visible_tid(struct task_struct *task)
{
    return shared.pid_namespace ? visible_id((__u64)BPF_CORE_READ(task, thread_pid)) : task->pid;
}

static __always_inline bool belongs_to(struct task_struct *task, __u32 uid)
{
    const struct cred *cred = BPF_CORE_READ(task, real_cred);
    return BPF_CORE_READ(cred, uid.val) == uid && BPF_CORE_READ(cred, euid.val) == uid;
}

/* Kernel threads have none. In an exec the registers may be the old program's and the memory the
 * new one's, and in an exit the memory goes first. */
static __always_inline bool has_user_stack(struct task_struct *task)
{
    return task->mm && !(task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_USER_WORKER)) &&
           // NOLINTNEXTLINE(*.uninitialized.Assign): a switch in libbpf's macro has no default
           !BPF_CORE_READ_BITFIELD(task, in_execve);
}

static __always_inline __u32 read_argv(struct task_struct *task, char *argv)
{
    __u64 start = BPF_CORE_READ(task, mm, arg_start);
    __u64 size = BPF_CORE_READ(task, mm, arg_end) - start;
    barrier_var(size);
    if (size > MAX_ARGV_BYTES)
        size = MAX_ARGV_BYTES;
    return bpf_probe_read_user(argv, size, (void *)start) ? 0 : size;
}

/* A new process is worth a wake-up, since its files are surest to be found while it lives. In a
 * storm of them that would cost more than all else, so a burst is allowed and then a steady rate.
 */
static __always_inline bool may_wake_for_process(__u64 now_ns)
{
    __u64 due_ns = shared.process_wake_due_ns > now_ns ? shared.process_wake_due_ns : now_ns;
    if (due_ns - now_ns > PROCESS_WAKE_BURST * PROCESS_WAKE_INTERVAL_NS)
        return false;
    shared.process_wake_due_ns = due_ns + PROCESS_WAKE_INTERVAL_NS;
    return true;
}

/* Without its arguments. */
static __always_inline void describe_process(ProcessRecord *record, struct task_struct *task,
                                             __u32 pid, __u64 now_ns)
{
    record->header = (RecordHeader){RECORD_PROCESS, pid, now_ns};
    record->start_ns = task->group_leader->start_time;
    record->cgroup_id = task->cgroups->dfl_cgrp->kn->id;
    record->parent_pid = visible_pid(task->real_parent);
    record->uid = BPF_CORE_READ(task, real_cred, uid.val);
    record->argv_bytes = 0;
    BPF_CORE_READ_INTO(&record->comm, task, group_leader, comm);
}

/* False if the ring is full. */
__noinline int announce_process(__u32 pid, __u64 now_ns, int with_argv, int is_new)
{
    struct task_struct *task = bpf_get_current_task_btf();
    ProcessRecord *record = bpf_ringbuf_reserve(&ring, sizeof *record, 0);
    if (!record)
        return false;
    describe_process(record, task, pid, now_ns);
    if (with_argv)
        record->argv_bytes = read_argv(task, record->argv);
    bpf_ringbuf_submit(record, wake_flag(now_ns, is_new && may_wake_for_process(now_ns)));
    return true;
}

static __always_inline void announce_if_due(struct task_struct *task, __u32 pid, __u64 now_ns,
                                            bool with_argv)
{
    Announcement next = {task->group_leader->start_time, task->self_exec_id,
                         now_ns + ANNOUNCE_INTERVAL_NS, with_argv};
    const Announcement *last = bpf_map_lookup_elem(&announced, &pid);
    bool is_new = !last || last->start_ns != next.start_ns || last->exec_count != next.exec_count;
    if ((is_new || now_ns >= last->repeat_at_ns || last->with_argv < next.with_argv) &&
        announce_process(pid, now_ns, with_argv, is_new))
        bpf_map_update_elem(&announced, &pid, &next, BPF_ANY);
}
