#include "symbolizer/code/unoptimized_x86_64.h"

#define REGISTER_RSI 4
#define REGISTER_RDI 5
#define SAVED_REGISTERS (1U << REGISTER_RBX | 0xfU << REGISTER_R12)
/* Slots further below the frame pointer than this are not followed. */
#define SLOT_BYTES 1024
/* How far into a loop its first statement can reach. */
#define LOOP_HEAD_INSTRUCTIONS 16

enum {
    SLOT_STORED = 1,
    SLOT_LOADED = 2,
    SLOT_ESCAPED = 4, /* its address is taken, so any compiler keeps it in memory */
    SLOT_ARGUMENT = 8,
};

static bool is_slot(Operand operand)
{
    return operand.kind == OPERAND_MEMORY && operand.base == REGISTER_RBP && !operand.scale;
}

static bool starts_with_frame_pointer(const Flow *flow)
{
    if (flow->count == 0)
        return false;
    size_t first = flow->instructions[0].operation == OPERATION_LANDING;
    const Instruction *code = flow->instructions + first;
    return flow->count > first + 2 && code[0].operation == OPERATION_PUSH &&
           operand_is_register(code[0].target, REGISTER_RBP) &&
           code[1].operation == OPERATION_MOVE &&
           operand_is_register(code[1].target, REGISTER_RBP) &&
           operand_is_register(code[1].source, REGISTER_RSP);
}

static uint32_t register_bit(Operand operand)
{
    return operand.kind == OPERAND_REGISTER && operand.base >= 0 ? 1U << operand.base : 0;
}

/* Whether the loop that starts here computes with a register that it has not set. */
static bool loop_carries_register(const Flow *flow, size_t head)
{
    uint32_t set = 1U << REGISTER_RSP;
    for (size_t i = head; i < MIN(flow->count, head + LOOP_HEAD_INSTRUCTIONS); i++) {
        const Instruction *code = &flow->instructions[i];
        uint32_t read = register_bit(code->source);
        if (code->operation == OPERATION_ADD || code->operation == OPERATION_SUBTRACT ||
            code->operation == OPERATION_COMPARE)
            read |= register_bit(code->target);
        else if (code->operation != OPERATION_MOVE && code->operation != OPERATION_ADDRESS)
            return false;
        if (read & ~set)
            return true;
        set |= register_bit(code->target);
    }
    return false;
}

/* Aligned loops, tail calls, and values that stay in registers: in a loop, as an argument that
 * outlasts calls, or in the last of the saved registers. */
static bool shows_optimizer(const Flow *flow, size_t index)
{
    const Instruction *code = &flow->instructions[index];
    if (code->operation == OPERATION_PADDING)
        return code->length > 1;
    if (code->operation == OPERATION_MOVE || code->operation == OPERATION_ADDRESS)
        return operand_is_register(code->target, REGISTER_R15) ||
               (register_bit(code->target) & SAVED_REGISTERS &&
                (code->source.base == REGISTER_RDI || code->source.base == REGISTER_RSI));
    if (flow->edges[index].is_exit)
        return code->operation != OPERATION_RETURN;
    if (!instruction_is_direct_jump(code) || (uint64_t)code->target.number > code->address)
        return false;
    ssize_t head = flow_find(flow, code->target.number);
    return head >= 0 && loop_carries_register(flow, head);
}

static void mark_slot(uint8_t *slots, Operand operand, unsigned use)
{
    if (is_slot(operand) && operand.number < 0 && operand.number > -SLOT_BYTES)
        slots[-operand.number] |= use;
}

/* Whether the first argument, or two variables, go through memory with registers to spare. */
static bool keeps_variables_in_memory(const Flow *flow)
{
    uint8_t slots[SLOT_BYTES] = {0};
    size_t accesses = 0;
    for (const Instruction *code = flow->instructions; code < flow->instructions + flow->count;
         code++) {
        accesses += is_slot(code->target) || is_slot(code->source);
        bool is_argument = operand_is_register(code->source, REGISTER_RDI);
        if (code->operation == OPERATION_MOVE)
            mark_slot(slots, code->target, SLOT_STORED | (is_argument ? SLOT_ARGUMENT : 0));
        else
            mark_slot(slots, code->target, SLOT_LOADED);
        mark_slot(slots, code->source,
                  code->operation == OPERATION_ADDRESS ? SLOT_ESCAPED : SLOT_LOADED);
    }
    size_t evidence = 0;
    for (size_t i = 0; i < SLOT_BYTES; i++)
        if ((slots[i] & ~SLOT_ARGUMENT) == (SLOT_STORED | SLOT_LOADED))
            evidence += slots[i] & SLOT_ARGUMENT ? 2 : 1;
    return evidence >= 2 && accesses * 8 >= flow->count;
}

bool flow_is_unoptimized(const Flow *flow)
{
    if (!starts_with_frame_pointer(flow))
        return false;
    for (size_t i = 0; i < flow->count; i++)
        if (shows_optimizer(flow, i))
            return false;
    return keeps_variables_in_memory(flow);
}
