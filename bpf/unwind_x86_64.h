/* Unwind tables, and one step of a stack walk. The kernel and user space compile this same code.
 *
 * A table is a sorted array of rows, each naming the rule for the code from its file offset up to
 * the next row's. A rule says how to find the caller's registers.
 *
 * A file that calls unwind_step() defines UNWIND_MEMORY, the type of its view of the stack, and
 * after this header a function unwind_read() that reads one word through it.
 */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

/* DWARF's numbers, from the psABI. */
enum {
    UNWIND_RAX = 0,
    UNWIND_RBX = 3,
    UNWIND_RBP = 6,
    UNWIND_RSP = 7,
    UNWIND_R12 = 12,
    UNWIND_REGISTERS = 16,
};

enum {
    UNWIND_RED_ZONE_BYTES = 128,
    UNWIND_SAVED_REGISTERS = 6,
    /* rbx, rbp and r12 to r15: those that a call preserves. */
    UNWIND_SAVED_MASK = 1 << UNWIND_RBX | 1 << UNWIND_RBP | 0xf << UNWIND_R12,
    /* Values of UnwindRule.saved that are not places. */
    UNWIND_UNCHANGED = 127,
    UNWIND_LOST = -128,
};

/* The canonical frame address, CFA, is the caller's rsp. The return address lies just below it. */
typedef enum {
    RULE_NONE,          /* no way to the caller is known */
    RULE_REGISTER,      /* CFA = base + offset */
    RULE_INDIRECT,      /* CFA = *(base + offset) + addend */
    RULE_REALIGNED,     /* the same, and `saved` counts from base, not from the CFA */
    RULE_FRAME_POINTER, /* no CFI: try the chain of saved rbp */
    RULE_SIGNAL,        /* a signal trampoline: a ucontext_t lies at rsp */
    RULE_CLONE,         /* at clone's system call: outermost if rax is 0, else as RULE_REGISTER */
    RULE_OUTERMOST,     /* the stack is complete */
    RULE_PROGRAM,       /* only user space can follow it; `offset` locates its program */
} UnwindRuleKind;

typedef struct UnwindRule {
    __u8 kind;
    __u8 base; /* a register */
    /* Where the caller's rbx, rbp and r12 to r15 lie, in words from the CFA. */
    __s8 saved[UNWIND_SAVED_REGISTERS];
    __s32 offset;
    __s32 addend;
} UnwindRule;

typedef struct {
    __u32 file_offset;
    __u32 rule; /* an index among the table's rules */
} UnwindRow;

/* The registers of one frame. Few saved registers are ever needed, so a step notes where they lie
 * and leaves the reading for later. */
typedef struct UnwindState {
    __u64 ip;
    __u64 value[UNWIND_REGISTERS];
    __u32 known;       /* a bit for each register */
    __u32 in_memory;   /* a bit for each register whose `value` is the address of its value */
    __u32 ip_is_exact; /* not a return address */
    __u32 padding;
} UnwindState;

typedef enum {
    UNWIND_CONTINUE, /* the state is now the caller's */
    UNWIND_COMPLETE,
    UNWIND_FAILED,
    UNWIND_NEEDS_PROGRAM, /* the state is unchanged */
} UnwindResult;

/* A call can be a function's last instruction, so a return address is looked up one byte back. */
static inline __u64 unwind_lookup_address(const UnwindState *state)
{
    return state->ip_is_exact ? state->ip : state->ip - 1;
}

/* A handler returns to the trampoline's first byte, which no call precedes. */
static inline bool unwind_frame_is_exact(const UnwindState *state, const UnwindRule *rule)
{
    return state->ip_is_exact || rule->kind == RULE_SIGNAL;
}

#ifdef UNWIND_MEMORY

#define UNWIND_INLINE static inline __attribute__((always_inline))

UNWIND_INLINE bool unwind_read(UNWIND_MEMORY *memory, __u64 address, __u64 *value);

UNWIND_INLINE bool unwind_register(const UnwindState *state, UNWIND_MEMORY *memory, __u32 number,
                                   __u64 *value)
{
    number %= UNWIND_REGISTERS;
    if (!(state->known >> number & 1))
        return false;
    *value = state->value[number];
    return !(state->in_memory >> number & 1) || unwind_read(memory, *value, value);
}

UNWIND_INLINE UnwindResult unwind_return(UnwindState *state, UNWIND_MEMORY *memory, __u64 cfa)
{
    __u64 ip = 0;
    if (cfa == state->value[UNWIND_RSP] || !unwind_read(memory, cfa - 8, &ip) || ip == 0)
        return UNWIND_FAILED;
    state->ip = ip;
    state->ip_is_exact = false;
    state->value[UNWIND_RSP] = cfa;
    state->known = (state->known & UNWIND_SAVED_MASK) | 1 << UNWIND_RSP;
    return UNWIND_CONTINUE;
}

/* Free of branches: six in a row would give the verifier hundreds of paths to check. */
UNWIND_INLINE void unwind_note_saved(UnwindState *state, __u32 number, __s64 words, __u64 origin)
{
    __u64 unchanged = (__s64)(((words ^ UNWIND_UNCHANGED) & 0xff) - 1) >> 63;
    __u64 lost = (__s64)(((words ^ UNWIND_LOST) & 0xff) - 1) >> 63;
    __asm__("" : "+r"(unchanged), "+r"(lost));
    __u32 changed = ~unchanged & 1U << number;
    state->value[number] = (state->value[number] & unchanged) | ((origin + words * 8) & ~unchanged);
    state->in_memory |= changed;
    state->known = (state->known | changed) & ~(lost & changed);
}

UNWIND_INLINE UnwindResult unwind_by_rule(UnwindState *state, UNWIND_MEMORY *memory,
                                          const UnwindRule *rule)
{
    __u64 base = 0;
    if (!unwind_register(state, memory, rule->base, &base))
        return UNWIND_FAILED;
    __u64 cfa = base + rule->offset;
    if (rule->kind == RULE_INDIRECT || rule->kind == RULE_REALIGNED) {
        if (!unwind_read(memory, cfa, &cfa))
            return UNWIND_FAILED;
        cfa += rule->addend;
    }

    __u64 origin = rule->kind == RULE_REALIGNED ? base : cfa;
    unwind_note_saved(state, UNWIND_RBX, rule->saved[0], origin);
    unwind_note_saved(state, UNWIND_RBP, rule->saved[1], origin);
    for (int i = 0; i < 4; i++)
        unwind_note_saved(state, UNWIND_R12 + i, rule->saved[2 + i], origin);
    return unwind_return(state, memory, cfa);
}

UNWIND_INLINE bool unwind_rule_is_plain(const UnwindRule *rule)
{
    return rule->kind == RULE_REGISTER && (rule->base == UNWIND_RSP || rule->base == UNWIND_RBP);
}

/* For a plain rule: a third of the work of unwind_step(), and the same result, except that it
 * forgets every register but rsp and rbp. Few stacks have a later rule that needs another. */
UNWIND_INLINE UnwindResult unwind_step_hastily(UnwindState *state, UNWIND_MEMORY *memory,
                                               const UnwindRule *rule)
{
    __u64 base = state->value[UNWIND_RSP];
    if (rule->base == UNWIND_RBP && !unwind_register(state, memory, UNWIND_RBP, &base))
        return UNWIND_FAILED;
    __u64 cfa = base + rule->offset;
    unwind_note_saved(state, UNWIND_RBP, rule->saved[1], cfa);
    state->known &= 1 << UNWIND_RBP;
    return unwind_return(state, memory, cfa);
}

UNWIND_INLINE UnwindResult unwind_by_frame_pointer(UnwindState *state, UNWIND_MEMORY *memory)
{
    __u64 frame = 0;
    if (!unwind_register(state, memory, UNWIND_RBP, &frame) || frame % 8 != 0 ||
        frame < state->value[UNWIND_RSP])
        return UNWIND_FAILED;
    state->value[UNWIND_RBP] = frame;
    state->known = state->in_memory = 1 << UNWIND_RBP;
    return unwind_return(state, memory, frame + 16);
}

UNWIND_INLINE UnwindResult unwind_signal(UnwindState *state, UNWIND_MEMORY *memory)
{
    /* ucontext_t's registers start 5 words in: r8 to r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp,
     * rip. Digit N of `slots`, from the right, is the place of DWARF's register N. */
    const __u64 slots = 0x76543210fa89becd;
    __u64 saved = state->value[UNWIND_RSP] + 5 * 8;
    for (int i = 0; i < UNWIND_REGISTERS; i++)
        state->value[i] = saved + (slots >> 4 * i & 0xf) * 8;
    state->known = (1 << UNWIND_REGISTERS) - 1;
    state->in_memory = state->known & ~(1 << UNWIND_RSP);
    state->ip_is_exact = true;
    bool read = unwind_read(memory, state->value[UNWIND_RSP], &state->value[UNWIND_RSP]) &&
                unwind_read(memory, saved + 16 * 8, &state->ip);
    return read ? UNWIND_CONTINUE : UNWIND_FAILED;
}

/* Moves `state` to the caller. rsp is always known, and never in memory. */
UNWIND_INLINE UnwindResult unwind_step(UnwindState *state, UNWIND_MEMORY *memory,
                                       const UnwindRule *rule)
{
    __u64 rax = 0;
    switch (rule->kind) {
    case RULE_CLONE:
        if (unwind_register(state, memory, UNWIND_RAX, &rax) && rax == 0)
            return UNWIND_COMPLETE;
        __attribute__((fallthrough));
    case RULE_REGISTER:
    case RULE_INDIRECT:
    case RULE_REALIGNED:
        return unwind_by_rule(state, memory, rule);
    case RULE_FRAME_POINTER:
        return unwind_by_frame_pointer(state, memory);
    case RULE_SIGNAL:
        return unwind_signal(state, memory);
    case RULE_OUTERMOST:
        return UNWIND_COMPLETE;
    case RULE_PROGRAM:
        return UNWIND_NEEDS_PROGRAM;
    default:
        return UNWIND_FAILED;
    }
}

#endif
