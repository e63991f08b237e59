/* Counts a function's calls by where they come from.
 *
 * Each new place takes a slot, and is sent once as a stack of one frame, which the daemon resolves
 * like any other. A call whose place finds no slot is only in its function's total. A hash map
 * would cost a hit 45 ns more than this table does.
 */
#pragma once

#include "bpf/processes.h" /* first, for the sake of walk.h */

#include "bpf/probe_records.h"

enum {
    MAX_SLOT_TRIES = 16,
};

/* The daemon sets the size. The instructions' counters come first, and then one for each slot. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __type(key, __u32);
    __type(value, __u64);
} counters SEC(".maps");

__u32 first_slot_counter;
__u64 slots[CALLER_SLOTS]; /* a hash of the place that has it, or 0 */

static __always_inline void add_one(__u32 counter)
{
    __u64 *hits = bpf_map_lookup_elem(&counters, &counter);
    if (hits)
        __sync_fetch_and_add(hits, 1);
}

/* Processes that were forked from one program share their places. Never 0. */
static __always_inline __u64 hash_place(__u32 instruction, __u64 frame)
{
    const __u64 odd = 0x9e3779b97f4a7c15;
    __u64 program = bpf_get_current_task_btf()->mm->end_code;
    return ((program * odd + instruction) * odd + frame) * odd ?: 1;
}

/* Not inlined, for the sake of the 512 bytes of stack that Linux 6.1 gives a chain of calls. */
__noinline int announce_current(__u64 now_ns)
{
    struct task_struct *task = bpf_get_current_task_btf();
    announce_if_due(task, visible_pid(task), now_ns, true);
    return 0;
}

/* A slot is taken only once there is room to tell the daemon. */
__noinline int claim_slot(__u32 slot, __u64 hash, __u32 instruction, __u64 frame, __u32 timer)
{
    struct task_struct *task = bpf_get_current_task_btf();
    __u64 now_ns = bpf_ktime_get_ns();
    __u32 pid = visible_pid(task);
    announce_current(now_ns);
    CallerRecord *record = bpf_ringbuf_reserve(&ring, sizeof *record, 0);
    if (!record)
        return 0;
    if (__sync_val_compare_and_swap(&slots[slot % CALLER_SLOTS], 0, hash) != 0) {
        bpf_ringbuf_discard(record, BPF_RB_NO_WAKEUP);
        return 0;
    }
    const CallerTag tag = {.instruction = instruction, .counter = first_slot_counter + slot};
    *record = (CallerRecord){{.header = {RECORD_CALLER, pid, now_ns},
                              .tid = visible_tid(task),
                              .timer = timer,
                              .source = tag.source,
                              .user_frames = 1,
                              .end = WALK_TRUNCATED},
                             frame};
    bpf_ringbuf_submit(record, wake_flag(now_ns, false));
    return 0;
}

static __always_inline void count_caller(__u32 instruction, __u64 frame, __u32 timer)
{
    __u64 hash = hash_place(instruction, frame);
#pragma nounroll
    for (__u32 try = 0; try < MAX_SLOT_TRIES; try++) {
        __u32 slot = ((hash >> (64 - CALLER_SLOT_BITS)) + try) % CALLER_SLOTS;
        const volatile __u64 *holder = &slots[slot];
        if (!*holder)
            claim_slot(slot, hash, instruction, frame, timer);
        if (*holder == hash) {
            add_one(first_slot_counter + slot);
            return;
        }
    }
}
