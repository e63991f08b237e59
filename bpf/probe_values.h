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

static __always_inline __u64 operand_register(const UnwindState *registers, __u8 number)
{
    if (number == OPERAND_PROBED_ADDRESS)
        return registers->ip;
    __u64 index = number;
    barrier_var(index);
    return index < UNWIND_REGISTERS ? registers->value[index] : 0;
}

/* False if it is in a page that is not in memory. */
__noinline int read_operand(const ProbeOperand *operand, const UnwindState *registers, __u64 *value)
{
    if (!operand || !registers || !value)
        return false;
    __u64 size_bytes = operand->size_bytes;
    barrier_var(size_bytes);
    if (size_bytes > sizeof *value)
        return false;

    __u64 bits = operand->displacement;
    __u64 base = operand_register(registers, operand->base);
    __u64 address = base + operand_register(registers, operand->index) * operand->scale + bits;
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

__noinline int read_values(const Emitter *emitter, EventRecord *event)
{
    UnwindState registers = {0};
    if (!emitter || !event || !read_user_registers(&registers))
        return 0;
    for (__u32 i = 0; i < MAX_PROBE_VALUES && i < emitter->value_count; i++)
        if (read_operand(&emitter->values[i], &registers, &event->values[i]))
            event->known_values |= 1 << i;
    return 0;
}
