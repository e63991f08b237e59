/* Adds the current thread's frames to a sample. */
#pragma once

#include "bpf/breakpoint_x86_64.h"
#include "bpf/processes.h"

static __always_inline bool start_walk(Walk *walk, WalkEnd end, bool is_past_breakpoint)
{
    walk->sample.user_frames = 0;
    walk->sample.end = end;
    walk->copy.lacks_table = false;
    bool is_native = read_user_registers(&walk->copy.state);
    walk->copy.state.ip -= is_past_breakpoint;
    leave_step_page(&walk->copy.state);
    return is_native;
}

/* A hasty walk that does not reach the end may have lacked a register, and is done again. */
static __always_inline void add_user_stack(Walk *walk, bool is_past_breakpoint)
{
    if (!start_walk(walk, WALK_TRUNCATED, is_past_breakpoint)) {
        add_user_frame(walk, true);
        return;
    }
    walk->window.size_bytes = 0;
    drop_stale_regions(&walk->regions, walk->sample.header.time_ns);
    if (walk_user_stack(true) && walk->sample.end == WALK_COMPLETE)
        return;
    start_walk(walk, WALK_TRUNCATED, is_past_breakpoint);
    if (!walk_user_stack(false))
        start_walk(walk, WALK_COPIED, is_past_breakpoint);
}

/* The probed instruction has yet to run, unless the stack only makes sense after it. After a push,
 * the first walk takes the pushed register for the return address, which may point anywhere. */
static __always_inline void add_user_stack_at_breakpoint(Walk *walk)
{
    add_user_stack(walk, true);
    if (walk->sample.end == WALK_COMPLETE)
        return;
    bool needs_copy = walk->sample.end == WALK_COPIED;
    add_user_stack(walk, false);
    if (needs_copy && walk->sample.end != WALK_COMPLETE)
        add_user_stack(walk, true);
}

/* The sample has its header and no frames. Its process is announced first, if that is due. */
static __always_inline void add_current_stack(void *context, Walk *walk, bool with_kernel)
{
    SampleRecord *sample = &walk->sample;
    if (with_kernel) {
        long size = bpf_get_stack(context, walk->frames, MAX_KERNEL_FRAMES * sizeof(__u64), 0);
        sample->kernel_frames = size > 0 ? size / sizeof(__u64) : 0;
    }
    struct task_struct *task = bpf_get_current_task_btf();
    bool in_user_program = has_user_stack(task);
    announce_if_due(task, sample->header.pid, sample->header.time_ns, in_user_program);
    if (!in_user_program)
        return;
    if (with_kernel && seems_just_past_breakpoint())
        add_user_stack_at_breakpoint(walk);
    else
        add_user_stack(walk, false);
}
