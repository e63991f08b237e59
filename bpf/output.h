/* Sends records to the daemon through one ring buffer. */
#pragma once

#include "bpf/walk.h"

enum {
    WAKE_INTERVAL_NS = 1000000,
};

/* The daemon sets the size. */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

/* Whether more than one part in so many is unread. */
static __always_inline bool ring_holds_over(__u64 parts)
{
    return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > shared.ring_bytes / parts;
}

/* A wake-up costs the target an interrupt, so most records wait for the daemon's own tick. Urgent
 * ones need a file opened while their process still lives. */
static __always_inline __u64 wake_flag(__u64 now_ns, bool urgent)
{
    if (!(urgent || ring_holds_over(8)) || now_ns - shared.last_wake_ns < WAKE_INTERVAL_NS)
        return BPF_RB_NO_WAKEUP;
    shared.last_wake_ns = now_ns;
    return BPF_RB_FORCE_WAKEUP;
}

static __always_inline __u64 sample_bytes(const SampleRecord *sample)
{
    __u64 frames = (__u64)sample->kernel_frames + sample->user_frames;
    barrier_var(frames);
    if (frames > MAX_KERNEL_FRAMES + MAX_USER_FRAMES)
        frames = 0;
    return sizeof *sample + frames * sizeof(__u64);
}

static __always_inline __u64 start_of_copy(__u64 sp)
{
    return (sp - UNWIND_RED_ZONE_BYTES) & ~(PAGE_BYTES - 1);
}

/* From the red zone to the stack's end, in whole pages. Copies shrink as the ring fills, and leave
 * its last quarter to plain samples. */
static __always_inline void plan_copy(CopyRecord *copy)
{
    struct mm_struct *mm = bpf_get_current_task_btf()->mm;
    __u64 sp = copy->state.value[UNWIND_RSP];
    __u64 start = start_of_copy(sp);
    __u64 end = start + MAX_STACK_COPY_BYTES;

    KernelMapping stack = {0};
    if (find_mapping(sp, &stack) && stack.end < end)
        end = stack.end;
    if (mm && sp <= mm->start_stack && mm->start_stack < end)
        end = (mm->start_stack | (PAGE_BYTES - 1)) + 1;

    __u64 limit = shared.ring_bytes / 4 * 3;
    __u64 used = bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
    __u64 share = used < limit ? (limit - used) / 2 & ~(PAGE_BYTES - 1) : 0;
    copy->stack_address = start;
    copy->stack_bytes = end - start < share ? end - start : share;
}

__noinline int send_with_copy(Walk *walk)
{
    if (!walk)
        return false;
    CopyRecord *copy = &walk->copy;
    for (int i = 0; i < UNWIND_REGISTERS; i++)
        load_saved_register(walk, i);
    plan_copy(copy);

    __u64 head_bytes = sample_bytes(&walk->sample);
    __u32 stack_at = head_bytes + sizeof *copy;
    struct bpf_dynptr record;
    if (bpf_ringbuf_reserve_dynptr(&ring, stack_at + copy->stack_bytes, 0, &record)) {
        bpf_ringbuf_discard_dynptr(&record, BPF_RB_NO_WAKEUP);
        return false;
    }
    bpf_dynptr_write(&record, 0, walk, head_bytes, 0);
    bpf_dynptr_write(&record, head_bytes, copy, sizeof *copy, 0);

    /* A read fails as a whole, and then leaves zeros: a large frame has untouched pages. */
    for (__u32 done = 0; done < MAX_STACK_COPY_BYTES; done += PAGE_BYTES) {
        void *page = bpf_dynptr_data(&record, stack_at + done, PAGE_BYTES);
        if (!page)
            break;
        bpf_probe_read_user(page, PAGE_BYTES, (void *)(copy->stack_address + done));
    }
    bpf_ringbuf_submit_dynptr(&record, wake_flag(walk->sample.header.time_ns, copy->lacks_table));
    return true;
}

static __always_inline void send_sample(Walk *walk)
{
    if (walk->sample.end == WALK_COPIED) {
        if (send_with_copy(walk))
            return;
        walk->sample.end = WALK_TRUNCATED;
    }
    __u64 flag = wake_flag(walk->sample.header.time_ns, false);
    if (bpf_ringbuf_output(&ring, walk, sample_bytes(&walk->sample), flag) &&
        walk->sample.header.kind == RECORD_SAMPLE)
        __sync_fetch_and_add(&shared.lost_samples[walk->sample.timer % MAX_TIMERS], 1);
}
