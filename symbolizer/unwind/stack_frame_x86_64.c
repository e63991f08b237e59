#include "symbolizer/unwind/stack_frame_x86_64.h"

enum {
    MAX_DEPTH = 1 << 30,
    FRAME_POINTER_DEPTH = 16
};

StackFrame stack_frame_at_entry(void)
{
    return (StackFrame){.depth = DEPTH_AT_ENTRY, .anchor = NO_ANCHOR};
}

static int saved_index(int number)
{
    for (int i = 0; i < UNWIND_SAVED_REGISTERS; i++)
        if ((int)saved_register(i) == number)
            return i;
    return -1;
}

static bool has_frame_pointer(const StackFrame *frame)
{
    return frame->anchor == UNWIND_RBP && frame->anchor_depth == FRAME_POINTER_DEPTH;
}

/* The depth of the address that is a register plus a displacement. */
static int32_t depth_from(const StackFrame *frame, int base, int64_t displacement)
{
    int64_t depth = DEPTH_UNKNOWN;
    if (base == UNWIND_RSP)
        depth = frame->depth;
    else if (base >= 0 && base == frame->anchor)
        depth = frame->anchor_depth;
    if (depth == DEPTH_UNKNOWN || displacement > depth - DEPTH_AT_ENTRY ||
        displacement < depth - MAX_DEPTH)
        return DEPTH_UNKNOWN;
    return depth - displacement;
}

static int32_t memory_depth(const StackFrame *frame, const Instruction *instruction, int operand)
{
    int base = instruction_memory_base(instruction, operand);
    return base < 0 ? DEPTH_UNKNOWN
                    : depth_from(frame, base, instruction->operands[operand].mem.disp.value);
}

static void note_change(StackFrame *frame, int number)
{
    int index = saved_index(number);
    if (index >= 0)
        frame->changed |= 1 << index;
    if (number == frame->anchor)
        frame->anchor = NO_ANCHOR;
    if (number == UNWIND_RSP)
        frame->depth = DEPTH_UNKNOWN;
}

static void note_changes(StackFrame *frame, uint32_t registers)
{
    for (int number = 0; number < UNWIND_REGISTERS; number++)
        if (registers >> number & 1)
            note_change(frame, number);
}

/* Slots that rsp has risen above are dead. */
static void move_stack_pointer(StackFrame *frame, int32_t depth)
{
    bool rises = depth != DEPTH_UNKNOWN && (frame->depth == DEPTH_UNKNOWN || depth < frame->depth);
    for (int i = 0; rises && i < UNWIND_SAVED_REGISTERS; i++)
        if (-8 * frame->slots[i] > depth)
            frame->slots[i] = 0;
    frame->depth = depth;
}

/* `number` is -1 for anything but a whole register. */
static void store(StackFrame *frame, int32_t depth, int number)
{
    if (depth == DEPTH_UNKNOWN)
        return;
    for (int i = 0; i < UNWIND_SAVED_REGISTERS; i++)
        if (frame->slots[i] == -((depth + 7) / 8))
            frame->slots[i] = 0;
    int index = saved_index(number);
    if (index >= 0 && !(frame->changed >> index & 1) && frame->slots[index] == 0 &&
        depth % 8 == 0 && -depth / 8 > UNWIND_LOST)
        frame->slots[index] = -depth / 8;
}

static void load(StackFrame *frame, int32_t depth, int number)
{
    int index = saved_index(number);
    note_change(frame, number);
    if (index >= 0 && depth != DEPTH_UNKNOWN && -8 * frame->slots[index] == depth)
        frame->changed &= ~(1 << index);
}

static void push(StackFrame *frame, int number)
{
    frame->depth = depth_from(frame, UNWIND_RSP, -8);
    store(frame, frame->depth, number);
}

static bool pop(StackFrame *frame, int number)
{
    if (frame->depth == DEPTH_AT_ENTRY)
        return false;
    if (number >= 0)
        load(frame, frame->depth, number);
    move_stack_pointer(frame, depth_from(frame, UNWIND_RSP, 8));
    return true;
}

/* A register receives an address on the stack, or something unknown. */
static void assign(StackFrame *frame, int number, int32_t depth)
{
    if (number == UNWIND_RSP)
        return move_stack_pointer(frame, depth);
    note_change(frame, number);
    bool anchor_is_free = frame->depth != DEPTH_UNKNOWN && !has_frame_pointer(frame) &&
                          (saved_index(number) >= 0 || saved_index(frame->anchor) < 0);
    if (depth != DEPTH_UNKNOWN && anchor_is_free) {
        frame->anchor = number;
        frame->anchor_depth = depth;
    }
}

/* False for an instruction that neither moves a whole register nor adds a constant to rsp. */
static bool step_by_move(StackFrame *frame, const Instruction *instruction)
{
    int target = instruction_register(instruction, 0);
    int source = instruction_register(instruction, 1);
    ZydisMnemonic mnemonic = instruction->decoded.mnemonic;
    const ZydisDecodedOperand *amount = &instruction->operands[1];

    if (mnemonic == ZYDIS_MNEMONIC_MOV && instruction_memory_base(instruction, 0) >= 0)
        store(frame, memory_depth(frame, instruction, 0), source);
    else if (mnemonic == ZYDIS_MNEMONIC_MOV && target >= 0 && source >= 0)
        assign(frame, target, depth_from(frame, source, 0));
    else if (mnemonic == ZYDIS_MNEMONIC_MOV && target >= 0)
        load(frame, memory_depth(frame, instruction, 1), target);
    else if (mnemonic == ZYDIS_MNEMONIC_LEA && target >= 0)
        assign(frame, target, memory_depth(frame, instruction, 1));
    else if ((mnemonic == ZYDIS_MNEMONIC_ADD || mnemonic == ZYDIS_MNEMONIC_SUB) &&
             target == UNWIND_RSP && amount->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        assign(frame, target,
               depth_from(frame, target,
                          mnemonic == ZYDIS_MNEMONIC_ADD ? amount->imm.value.s
                                                         : -amount->imm.value.s));
    else
        return false;
    return true;
}

bool stack_frame_step(StackFrame *frame, const Instruction *instruction)
{
    bool is_wide = instruction->decoded.operand_width == 64;
    switch (instruction->decoded.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
    case ZYDIS_MNEMONIC_PUSHFQ:
        push(frame, instruction_register(instruction, 0));
        return is_wide;
    case ZYDIS_MNEMONIC_POP:
        if (!is_wide || !pop(frame, instruction_register(instruction, 0)))
            return false;
        break;
    case ZYDIS_MNEMONIC_POPFQ:
        return pop(frame, -1);
    case ZYDIS_MNEMONIC_LEAVE:
        move_stack_pointer(frame, depth_from(frame, UNWIND_RBP, 0));
        if (!pop(frame, UNWIND_RBP))
            return false;
        break;
    case ZYDIS_MNEMONIC_CALL:
    case ZYDIS_MNEMONIC_SYSCALL:
        note_changes(frame, ~(UNWIND_SAVED_MASK | 1U << UNWIND_RSP));
        break;
    default:
        if (!step_by_move(frame, instruction))
            note_changes(frame, instruction_written_registers(instruction));
    }
    return frame->depth != DEPTH_UNKNOWN || frame->anchor != NO_ANCHOR;
}

UnwindRule stack_frame_rule(const StackFrame *frame)
{
    UnwindRule rule = frame->depth == DEPTH_UNKNOWN || has_frame_pointer(frame)
                          ? rule_from_register(frame->anchor, frame->anchor_depth)
                          : rule_from_register(UNWIND_RSP, frame->depth);
    for (int i = 0; i < UNWIND_SAVED_REGISTERS; i++)
        if (frame->slots[i] != 0)
            rule.saved[i] = frame->slots[i];
        else if (frame->changed >> i & 1)
            rule.saved[i] = UNWIND_LOST;
    return rule;
}

bool stack_frame_obeys(const StackFrame *frame, const UnwindRule *rule)
{
    for (int i = 0; i < UNWIND_SAVED_REGISTERS; i++) {
        bool holds = rule->saved[i] == UNWIND_UNCHANGED ? !(frame->changed >> i & 1)
                                                        : rule->saved[i] == frame->slots[i];
        if (!holds && rule->saved[i] != UNWIND_LOST)
            return false;
    }
    return rule->kind == RULE_REGISTER && depth_from(frame, rule->base, 0) == rule->offset;
}
