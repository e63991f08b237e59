#include "symbolizer/client/expression.h"

#include <dwarf.h>

enum {
    MAX_OPERATIONS = 256,
    MAX_DEPTH = 32
};

/* Any fault fails `code`, which ends the run. */
typedef struct {
    Cursor whole;
    Cursor code;
    const ExpressionInputs *inputs;
    uint64_t stack[MAX_DEPTH];
    size_t depth;
} Machine;

static bool require(Machine *machine, bool condition)
{
    if (!condition)
        cursor_fail(&machine->code);
    return condition;
}

static void push(Machine *machine, uint64_t value)
{
    if (require(machine, machine->depth < MAX_DEPTH))
        machine->stack[machine->depth++] = value;
}

static uint64_t pop(Machine *machine)
{
    return require(machine, machine->depth > 0) ? machine->stack[--machine->depth] : 0;
}

static void pick(Machine *machine, size_t index)
{
    if (require(machine, index < machine->depth))
        push(machine, machine->stack[machine->depth - 1 - index]);
}

/* Moves the top value below the next `count`. */
static void sink(Machine *machine, size_t count)
{
    if (!require(machine, count < machine->depth))
        return;
    uint64_t *place = &machine->stack[machine->depth - 1 - count];
    uint64_t top = place[count];
    memmove(place + 1, place, count * sizeof *place);
    *place = top;
}

static void push_register(Machine *machine, uint64_t number)
{
    uint64_t value = 0;
    if (require(machine, machine->inputs->read_register(machine->inputs->context, number, &value)))
        push(machine, value + cursor_sleb128(&machine->code));
}

static void dereference(Machine *machine, size_t size_bytes)
{
    const ExpressionInputs *inputs = machine->inputs;
    uint64_t value = 0;
    if (require(machine,
                size_bytes >= 1 && size_bytes <= sizeof value &&
                    inputs->read_memory(inputs->context, pop(machine), size_bytes, &value)))
        push(machine, value);
}

static void branch(Machine *machine, bool taken)
{
    int64_t distance = cursor_signed(&machine->code, 2);
    if (taken && !machine->code.failed)
        machine->code =
            cursor_after(machine->whole, machine->code.at - machine->whole.at + distance);
}

static uint64_t combine(Machine *machine, uint8_t operation, uint64_t left, uint64_t right)
{
    int64_t signed_left = (int64_t)left, signed_right = (int64_t)right;
    switch (operation) {
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_xor:
        return left ^ right;
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_div:
        if (!require(machine, signed_right != 0))
            return 0;
        return signed_right == -1 ? -left : (uint64_t)(signed_left / signed_right);
    case DW_OP_mod:
        return require(machine, right != 0) ? left % right : 0;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_shra:
        return signed_left >> (right < 64 ? right : 63);
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_lt:
        return signed_left < signed_right;
    case DW_OP_le:
        return signed_left <= signed_right;
    case DW_OP_gt:
        return signed_left > signed_right;
    case DW_OP_ge:
        return signed_left >= signed_right;
    default:
        return require(machine, false);
    }
}

static void execute(Machine *machine, uint8_t operation)
{
    Cursor *code = &machine->code;
    uint64_t top = 0;
    switch (operation) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return push(machine, operation - DW_OP_lit0);
    case DW_OP_const1u ... DW_OP_const8s: {
        /* They come in pairs, unsigned and signed, of doubling size. */
        unsigned index = operation - DW_OP_const1u;
        size_t size_bytes = 1 << index / 2;
        return push(machine, index % 2 ? (uint64_t)cursor_signed(code, size_bytes)
                                       : cursor_unsigned(code, size_bytes));
    }
    case DW_OP_constu:
    case DW_OP_consts:
        return push(machine, cursor_leb128(code, operation == DW_OP_consts));
    case DW_OP_breg0 ... DW_OP_breg31:
        return push_register(machine, operation - DW_OP_breg0);
    case DW_OP_bregx:
        return push_register(machine, cursor_uleb128(code));
    case DW_OP_deref:
        return dereference(machine, 8);
    case DW_OP_deref_size:
        return dereference(machine, cursor_u8(code));
    case DW_OP_dup:
        return pick(machine, 0);
    case DW_OP_over:
        return pick(machine, 1);
    case DW_OP_pick:
        return pick(machine, cursor_u8(code));
    case DW_OP_drop:
        return (void)pop(machine);
    case DW_OP_swap:
        return sink(machine, 1);
    case DW_OP_rot:
        return sink(machine, 2);
    case DW_OP_abs:
        top = pop(machine);
        return push(machine, (int64_t)top < 0 ? -top : top);
    case DW_OP_neg:
        return push(machine, -pop(machine));
    case DW_OP_not:
        return push(machine, ~pop(machine));
    case DW_OP_plus_uconst:
        top = pop(machine);
        return push(machine, top + cursor_uleb128(code));
    case DW_OP_skip:
        return branch(machine, true);
    case DW_OP_bra:
        return branch(machine, pop(machine) != 0);
    case DW_OP_nop:
        return;
    default:
        top = pop(machine);
        return push(machine, combine(machine, operation, pop(machine), top));
    }
}

bool expression_evaluate(Cursor code, const ExpressionInputs *inputs, const uint64_t *first,
                         uint64_t *result)
{
    Machine machine = {.whole = code, .code = code, .inputs = inputs};
    if (first)
        push(&machine, *first);
    for (int count = 0; cursor_left(&machine.code) > 0; count++)
        if (require(&machine, count < MAX_OPERATIONS))
            execute(&machine, cursor_u8(&machine.code));
    *result = pop(&machine);
    return !machine.code.failed;
}
