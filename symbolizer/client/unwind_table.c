#define UNWIND_MEMORY const struct StackCopy
struct StackCopy;

#include "symbolizer/client/unwind_table.h"

#include "common/error.h"
#include "symbolizer/client/expression.h"
#include "symbolizer/client/unwind_format.h"

struct UnwindTable {
    GBytes *bytes;
    UnwindTableHeader header;
    const UnwindRow *rows;
    const UnwindRule *rules;
    Cursor programs;
};

static bool rows_are_valid(const UnwindTable *table)
{
    const UnwindRow *rows = table->rows;
    for (size_t i = 0; i < table->header.row_count; i++)
        if (rows[i].rule >= table->header.rule_count ||
            (i > 0 && rows[i].file_offset <= rows[i - 1].file_offset))
            return false;
    return table->header.row_count > 0 && rows[0].file_offset == 0;
}

static bool rules_are_valid(const UnwindTable *table)
{
    for (size_t i = 0; i < table->header.rule_count; i++) {
        const UnwindRule *rule = &table->rules[i];
        if (rule->kind > RULE_PROGRAM || rule->base >= UNWIND_REGISTERS ||
            (rule->kind == RULE_PROGRAM && (uint32_t)rule->offset >= table->header.program_bytes))
            return false;
    }
    return true;
}

static bool read_table(UnwindTable *table, GBytes *bytes)
{
    Cursor input = cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    UnwindTableHeader *header = &table->header;
    if ((uintptr_t)input.at % 8 != 0 || !cursor_copy(&input, header, sizeof *header) ||
        header->magic != UNWIND_TABLE_MAGIC || header->row_count > UNWIND_MAX_ROWS ||
        header->rule_count > UNWIND_MAX_RULES || header->program_bytes > UNWIND_MAX_PROGRAM_BYTES)
        return false;
    table->rows = (const void *)cursor_bytes(&input, header->row_count * sizeof(UnwindRow));
    table->rules = (const void *)cursor_bytes(&input, header->rule_count * sizeof(UnwindRule));
    table->programs = cursor_take(&input, header->program_bytes);
    return table->rows && table->rules && !input.failed && cursor_left(&input) == 0;
}

UnwindTable *unwind_table_new(GBytes *bytes, GError **error)
{
    g_autoptr(UnwindTable) table = g_new0(UnwindTable, 1);
    table->bytes = g_bytes_ref(bytes);
    if (!read_table(table, bytes) || !rows_are_valid(table) || !rules_are_valid(table)) {
        fail(error, "the unwind table is malformed");
        return NULL;
    }
    return g_steal_pointer(&table);
}

void unwind_table_free(UnwindTable *table)
{
    if (!table)
        return;
    g_bytes_unref(table->bytes);
    g_free(table);
}

const UnwindRow *unwind_table_rows(const UnwindTable *table, size_t *count)
{
    *count = table->header.row_count;
    return table->rows;
}

const UnwindRule *unwind_table_rules(const UnwindTable *table, size_t *count)
{
    *count = table->header.rule_count;
    return table->rules;
}

const UnwindRule *unwind_table_find(const UnwindTable *table, uint64_t file_offset)
{
    return &table->rules[unwind_rows_find(table->rows, table->header.row_count, file_offset)->rule];
}

static bool read_stack(const StackCopy *stack, uint64_t address, size_t size_bytes, void *value)
{
    Cursor copy =
        cursor_after(cursor_over(stack->bytes, stack->size_bytes), address - stack->address);
    return cursor_copy(&copy, value, size_bytes);
}

UNWIND_INLINE bool unwind_read(UNWIND_MEMORY *memory, __u64 address, __u64 *value)
{
    return read_stack(memory, address, sizeof *value, value);
}

/* The frame that a program's expressions read. */
typedef struct {
    const UnwindState *state;
    const StackCopy *stack;
} Callee;

static bool read_callee_register(const void *context, uint64_t number, uint64_t *value)
{
    const Callee *callee = context;
    __u64 word = callee->state->ip;
    bool known =
        number == TARGET_IP ||
        (number < UNWIND_REGISTERS && unwind_register(callee->state, callee->stack, number, &word));
    *value = word;
    return known;
}

static bool read_callee_memory(const void *context, uint64_t address, size_t size_bytes,
                               uint64_t *value)
{
    const Callee *callee = context;
    *value = 0;
    return read_stack(callee->stack, address, size_bytes, value);
}

typedef struct {
    uint8_t target;
    bool known;
    uint64_t value;
} ClauseResult;

static ClauseResult run_clause(Cursor *program, const Callee *callee, const uint64_t *cfa)
{
    const ExpressionInputs inputs = {read_callee_register, read_callee_memory, callee};
    ClauseResult result = {.target = cursor_u8(program)};
    ClauseKind kind = cursor_u8(program);
    Cursor code = cursor_take(program, cursor_u8(program));
    result.known =
        kind != CLAUSE_LOST && expression_evaluate(code, &inputs, cfa, &result.value) &&
        (kind == CLAUSE_VALUE || read_callee_memory(callee, result.value, 8, &result.value));
    return result;
}

static void apply_clause(UnwindState *caller, ClauseResult result)
{
    if (result.target == TARGET_IP) {
        caller->ip = result.known ? result.value : 0;
    } else if (result.target < UNWIND_REGISTERS) {
        uint32_t bit = 1U << result.target;
        caller->value[result.target] = result.value;
        caller->known = result.known ? caller->known | bit : caller->known & ~bit;
        caller->in_memory &= ~bit;
    }
}

static UnwindResult run_program(Cursor program, UnwindState *state, const StackCopy *stack)
{
    const Callee callee = {state, stack};
    uint8_t flags = cursor_u8(&program);
    uint8_t clause_count = cursor_u8(&program);
    ClauseResult cfa = run_clause(&program, &callee, NULL);
    if (!cfa.known || cfa.target != TARGET_CFA || clause_count > TARGET_CFA + 1)
        return UNWIND_FAILED;

    UnwindState caller = *state;
    caller.ip = 0;
    caller.ip_is_exact = (flags & PROGRAM_EXACT_IP) != 0;
    caller.known &= UNWIND_SAVED_MASK;
    apply_clause(&caller, (ClauseResult){UNWIND_RSP, true, cfa.value});
    for (int i = 1; i < clause_count; i++)
        apply_clause(&caller, run_clause(&program, &callee, &cfa.value));

    bool moved = caller.ip != state->ip || caller.value[UNWIND_RSP] != state->value[UNWIND_RSP];
    if (program.failed || caller.ip == 0 || !(caller.known >> UNWIND_RSP & 1) || !moved)
        return UNWIND_FAILED;
    *state = caller;
    return UNWIND_CONTINUE;
}

UnwindResult unwind_table_step(const UnwindTable *table, const UnwindRule *rule, UnwindState *state,
                               const StackCopy *stack)
{
    if (rule->kind != RULE_PROGRAM)
        return unwind_step(state, stack, rule);
    return run_program(cursor_after(table->programs, (uint32_t)rule->offset), state, stack);
}
