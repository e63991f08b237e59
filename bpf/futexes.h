/* Tells from a thread's system call which futex it waits for, or wakes. */
#pragma once

#include "bpf/processes.h"
#include "bpf/registers_x86_64.h"
#include "bpf/wait_records.h"

#include <linux/futex.h>

enum {
    GLIBC_CONTENDED = 2,
    GLIBC_OWNER_OFFSET = 8,
    LAST_WAKE_BITS = 12,
};

/* Futexes that share a slot cost each other only the time of their last wake. */
typedef struct {
    __u64 key;
    __u64 time_ns;
    __u64 waker;
} LastWake;

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1 << LAST_WAKE_BITS);
    __type(key, __u32);
    __type(value, LastWake);
} last_wakes SEC(".maps");

static __always_inline __u64 futex_key(__u32 pid, __u64 address)
{
    return (address ^ (__u64)pid << 42) * 0x9e3779b97f4a7c15;
}

static __always_inline LastWake *last_wake_slot(__u64 key)
{
    __u32 slot = key >> (64 - LAST_WAKE_BITS);
    return bpf_map_lookup_elem(&last_wakes, &slot);
}

/* A mutex knows its owner by the tid in the program's own PID namespace. */
static __always_inline bool shares_our_tids(struct task_struct *task)
{
    struct pid *pid = BPF_CORE_READ(task, thread_pid);
    __u32 level = BPF_CORE_READ(pid, level);
    return shared.pid_namespace
               ? BPF_CORE_READ(pid_at_level(pid, level), ns, ns.inum) == shared.pid_namespace
               : level == 0;
}

/* Without the owner. */
static __always_inline FutexUse awaited_futex(struct task_struct *task)
{
    SystemCall call = read_system_call(task);
    __u32 command = call.arguments[1] & FUTEX_CMD_MASK;
    bool inherits = command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2;
    if (call.number != SYSTEM_CALL_FUTEX ||
        !(inherits || command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET ||
          command == FUTEX_WAIT_REQUEUE_PI))
        return (FutexUse){.owner_offset = ~0U};
    FutexUse futex = {call.arguments[0], call.arguments[1], inherits ? 0 : call.arguments[2], 0,
                      ~0U};
    if ((inherits || futex.expected == GLIBC_CONTENDED) && shares_our_tids(task))
        futex.owner_offset = inherits ? 0 : GLIBC_OWNER_OFFSET;
    return futex;
}

static __always_inline bool wakes_futex(const SystemCall *call, __u64 address)
{
    __u32 command = call->arguments[1] & FUTEX_CMD_MASK;
    return call->number == SYSTEM_CALL_FUTEX && call->arguments[0] == address &&
           (command == FUTEX_WAKE || command == FUTEX_WAKE_BITSET || command == FUTEX_UNLOCK_PI);
}

static __always_inline bool wakes_several(const SystemCall *call)
{
    return (call->arguments[1] & FUTEX_CMD_MASK) != FUTEX_UNLOCK_PI &&
           (__u32)call->arguments[2] > 1;
}
