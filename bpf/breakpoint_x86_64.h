/* Where a thread is in its program while the kernel takes it over a uprobe, whoever set that. */
#pragma once

#include "bpf/stack_window.h" /* first, since it gives the unwinder its memory */

#include "bpf/registers_x86_64.h"

/* Most probed instructions are run as a copy, in a page of the kernel's. */
static __always_inline void leave_step_page(UnwindState *state)
{
    const __u64 longest_instruction = 15;
    struct task_struct *task = bpf_get_current_task_btf();
    struct uprobe_task *step = bpf_core_field_exists(task->utask) ? task->utask : NULL;
    if (step && step->xol_vaddr && state->ip - step->xol_vaddr <= longest_instruction)
        state->ip += step->vaddr - step->xol_vaddr;
}

/* For a thread that is in the kernel. int3 leaves ip one byte past the breakpoint, until the kernel
 * has found its uprobe. It is there again for a moment once a one-byte instruction is done, and
 * nothing tells the two apart. A fault, unlike a trap, sets the resume flag. */
static __always_inline bool seems_just_past_breakpoint(void)
{
    const __u64 resume_flag = 1 << 16;
    const __u8 int3 = 0xcc;
    struct task_struct *task = bpf_get_current_task_btf();
    if (!bpf_core_field_exists(task->utask) || !task->utask)
        return false;
    const volatile SavedRegisters *registers = (void *)bpf_task_pt_regs(task);
    __u8 byte = 0;
    if ((__s64)registers->orig_ax < 0 && !(registers->flags & resume_flag))
        bpf_probe_read_user(&byte, sizeof byte, (void *)(registers->ip - 1));
    return byte == int3;
}
