/* The sampled thread's registers. */
#pragma once

#include "bpf/kernel.h"
#include "bpf/unwind_x86_64.h"

/* The layout of pt_regs, which is ABI. */
typedef struct {
    __u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di;
    __u64 orig_ax, ip, cs, flags, sp, ss;
} SavedRegisters;

/* A perf_event program's context starts with the registers that the timer interrupted. */
static __always_inline bool interrupted_the_kernel(const SavedRegisters *context)
{
    return (context->cs & 3) == 0;
}

/* After them comes the number of events since the sample before. */
static __always_inline __u32 counter_period(const SavedRegisters *context)
{
    __u64 period = *(const __u64 *)(context + 1);
    return period > ~0U ? ~0U : period;
}

/* False for 32-bit code, of which only the ip is then of use. */
static __always_inline bool read_registers_of(struct task_struct *task, UnwindState *state)
{
    const __u16 user_cs_64 = 0x33;
    const volatile SavedRegisters *r = (void *)bpf_task_pt_regs(task);

    const __u64 values[UNWIND_REGISTERS] = {r->ax,  r->dx,  r->cx,  r->bx, r->si,  r->di,
                                            r->bp,  r->sp,  r->r8,  r->r9, r->r10, r->r11,
                                            r->r12, r->r13, r->r14, r->r15};
#pragma unroll
    for (int i = 0; i < UNWIND_REGISTERS; i++)
        state->value[i] = values[i];
    state->known = (1 << UNWIND_REGISTERS) - 1;
    state->in_memory = 0;
    state->ip = r->ip;
    /* `syscall` leaves the next instruction's address in rcx, and that works as a return address.
     * An exec, a restart or a signal moves ip away from it. */
    state->ip_is_exact = (__s64)r->orig_ax < 0 || r->cx != r->ip;
    return (__u16)r->cs == user_cs_64;
}

__noinline int read_user_registers(UnwindState *state)
{
    return state && read_registers_of(bpf_get_current_task_btf(), state);
}

/* By its DWARF number, where ip follows the general registers. 0 for any other. */
__noinline __u64 read_user_register(__u32 number)
{
    const volatile SavedRegisters *r = (void *)bpf_task_pt_regs(bpf_get_current_task_btf());
    const __u64 values[] = {r->ax, r->dx,  r->cx,  r->bx,  r->si,  r->di,  r->bp,  r->sp, r->r8,
                            r->r9, r->r10, r->r11, r->r12, r->r13, r->r14, r->r15, r->ip};
    __u64 index = number;
    barrier_var(index);
    return index <= UNWIND_REGISTERS ? values[index] : 0;
}

enum {
    SYSTEM_CALL_FUTEX = 202,
};

typedef struct {
    __s64 number; /* negative if the thread is in none */
    __u64 arguments[3];
} SystemCall;

static __always_inline SystemCall read_system_call(struct task_struct *task)
{
    const volatile SavedRegisters *r = (void *)bpf_task_pt_regs(task);
    return (SystemCall){(__s64)r->orig_ax, {r->di, r->si, r->dx}};
}
