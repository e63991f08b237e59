/* Reads a probe's values in the thread that hit it. */
#pragma once

#include "bpf/stack_window.h" /* first, since it gives the unwinder its memory */

#include "bpf/probe_records.h"
#include "bpf/registers_x86_64.h"

/* Whether its own user may inspect it. */
static __always_inline bool is_dumpable(struct task_struct *task)
{
    const __u64 dumpable_mask = 3;
    struct mm_struct___before_6_18 *older = (void *)task->mm;
    if (bpf_core_field_exists(task->exec_state))
        return BPF_CORE_READ(task, exec_state, dumpable) == TASK_DUMPABLE_OWNER;
    __u64 flags = 0;
    if (bpf_core_field_exists(older->flags))
        flags = BPF_CORE_READ(older, flags);
    else
        bpf_core_read(&flags, sizeof flags, &task->mm->flags);
    return (flags & dumpable_mask) == TASK_DUMPABLE_OWNER;
}

/* False if it is in a page that is not in memory. */
__noinline int read_operand(const ProbeOperand *operand, __u64 *value)
{
    if (!operand || !value)
        return false;
    __u64 size_bytes = operand->size_bytes;
    barrier_var(size_bytes);
    if (size_bytes > sizeof *value)
        return false;

    __u64 bits = operand->displacement;
    __u64 base = read_user_register(operand->base);
    __u64 address = base + read_user_register(operand->index) * operand->scale + bits;
    if (operand->kind == OPERAND_REGISTER)
        bits = base;
    if (operand->kind == OPERAND_MEMORY && bpf_probe_read_user(&bits, size_bytes, (void *)address))
        return false;
    __u32 spare = 64 - 8 * size_bytes;
    bits <<= spare;
    *value =
        operand->is_signed && !operand->is_real ? (__u64)((__s64)bits >> spare) : bits >> spare;
    return true;
}

static __always_inline void read_values(const Emitter *emitter, EventRecord *event)
{
#pragma unroll
    for (__u32 i = 0; i < MAX_PROBE_VALUES; i++)
        if (i < emitter->value_count && read_operand(&emitter->values[i], &event->values[i]))
            event->known_values |= 1 << i;
}
