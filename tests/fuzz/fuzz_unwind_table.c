/* Any bytes are refused as a table, or every rule in them steps within bounds. */
#include "tests/fuzz/fuzz.h"

#include "symbolizer/client/unwind_table.h"

enum {
    STACK_ADDRESS = 0x7000,
    STACK_WORDS = 64
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(UnwindTable) table = unwind_table_new(bytes, NULL);
    if (!table)
        return 0;

    /* Every word and register points into the stack, so that chains of reads get somewhere. */
    uint64_t words[STACK_WORDS];
    for (size_t i = 0; i < STACK_WORDS; i++)
        words[i] = STACK_ADDRESS + 8 * ((5 * i + 3) % STACK_WORDS);
    const StackCopy stack = {STACK_ADDRESS, (const uint8_t *)words, sizeof words};

    size_t row_count = 0, rule_count = 0;
    const UnwindRow *rows = unwind_table_rows(table, &row_count);
    const UnwindRule *rules = unwind_table_rules(table, &rule_count);
    for (size_t i = 0; i < row_count; i++) {
        const UnwindRule *rule = unwind_table_find(table, rows[i].file_offset);
        g_assert_true(rule == &rules[rows[i].rule]);
        UnwindState state = {.ip = rows[i].file_offset, .known = 0xffff};
        memcpy(state.value, words, sizeof state.value);
        for (int step = 0;
             step < 3 && unwind_table_step(table, rule, &state, &stack) == UNWIND_CONTINUE; step++)
            g_assert_true((state.known & ~state.in_memory) >> UNWIND_RSP & 1);
    }
    return 0;
}
