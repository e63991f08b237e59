/* What the daemon does with tables and programs that it cannot trust. */
#include "symbolizer/client/expression.h"
#include "symbolizer/client/unwind_format.h"
#include "symbolizer/client/unwind_table.h"

#include "tests/unit/unit.h"

#include <dwarf.h>

typedef struct {
    UnwindTableHeader header;
    UnwindRow rows[2];
    UnwindRule rules[2];
    uint8_t program[16];
} SmallTable;

/* From offset 100 on: CFA = rsp, and the return address is in rdi. */
static const SmallTable VALID = {
    {UNWIND_TABLE_MAGIC, 2, 2, 16},
    {{0, 0}, {100, 1}},
    {{.kind = RULE_NONE}, {.kind = RULE_PROGRAM}},
    {0, 2, TARGET_CFA, CLAUSE_VALUE, 2, DW_OP_breg7, 0, TARGET_IP, CLAUSE_VALUE, 2, DW_OP_breg5, 0},
};

static UnwindTable *load(const SmallTable *table, size_t size_bytes)
{
    g_autoptr(GBytes) bytes = g_bytes_new(table, size_bytes);
    return unwind_table_new(bytes, NULL);
}

TEST(a_program_finds_a_return_address_in_a_register)
{
    g_autoptr(UnwindTable) table = load(&VALID, sizeof VALID);
    assert_int_equal(unwind_table_find(table, 99)->kind, RULE_NONE);
    UnwindState frame = {.ip = 1, .value = {[5] = 0x1234, [7] = 0x7000}, .known = 0xffff};
    const UnwindRule *rule = unwind_table_find(table, 100);
    assert_int_equal(unwind_table_step(table, rule, &frame, &(StackCopy){0}), UNWIND_CONTINUE);
    assert_int_equal(frame.ip, 0x1234);
    assert_int_equal(frame.value[UNWIND_RSP], 0x7000);

    /* rdi does not survive a call, so the caller cannot use it in turn. */
    assert_int_equal(unwind_table_step(table, rule, &frame, &(StackCopy){0}), UNWIND_FAILED);
}

TEST(malformed_tables_are_refused)
{
    for (size_t size_bytes = 0; size_bytes < sizeof VALID; size_bytes++)
        assert_null(load(&VALID, size_bytes));

    SmallTable bad[] = {VALID, VALID, VALID, VALID, VALID, VALID, VALID};
    bad[0].header.magic++;
    bad[1].rows[0].file_offset = 1;
    bad[2].rows[1].file_offset = 0;
    bad[3].rows[1].rule = 2;
    bad[4].rules[0].kind = RULE_PROGRAM + 1;
    bad[5].rules[0].base = UNWIND_REGISTERS;
    bad[6].rules[1].offset = -1;
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_null(load(&bad[i], sizeof VALID));
}

TEST(a_step_reads_nothing_outside_the_copy)
{
    const uint64_t words[] = {0x1111, 0x2222};
    const StackCopy stack = {0x7000, (const uint8_t *)words, sizeof words};
    for (int offset = -16; offset <= 32; offset++) {
        UnwindState frame = {.value = {[UNWIND_RSP] = 0x7000}, .known = 1 << UNWIND_RSP};
        UnwindRule rule = {.kind = RULE_REGISTER, .base = UNWIND_RSP, .offset = offset};
        assert_int_equal(unwind_table_step(NULL, &rule, &frame, &stack),
                         offset >= 8 && offset <= 16 ? UNWIND_CONTINUE : UNWIND_FAILED);
    }
}

static const int64_t NO_RESULT = INT64_MIN;

static int64_t evaluate(const uint8_t *code, size_t size_bytes)
{
    uint64_t result = 0;
    bool known =
        expression_evaluate(cursor_over(code, size_bytes), &(ExpressionInputs){0}, NULL, &result);
    return known ? (int64_t)result : NO_RESULT;
}

#define EVALUATE(...) evaluate((const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

TEST(expressions_follow_the_dwarf_standard)
{
    assert_int_equal(EVALUATE(DW_OP_lit3, DW_OP_lit5, DW_OP_minus), -2);
    assert_int_equal(EVALUATE(DW_OP_const1s, 0xf9, DW_OP_lit2, DW_OP_div), -3);
    assert_int_equal(EVALUATE(DW_OP_const2u, 0x00, 0x80, DW_OP_lit4, DW_OP_shr), 0x800);
    assert_int_equal(EVALUATE(DW_OP_consts, 0x80, 0x7f, DW_OP_lit1, DW_OP_shra), -64);
    assert_int_equal(EVALUATE(DW_OP_constu, 0xb9, 0x64), 12857);
    assert_int_equal(EVALUATE(DW_OP_lit1, DW_OP_neg, DW_OP_lit0, DW_OP_lt), 1);
    assert_int_equal(EVALUATE(DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot), 2);
    assert_int_equal(EVALUATE(DW_OP_lit1, DW_OP_lit2, DW_OP_lit3, DW_OP_rot, DW_OP_pick, 2), 3);
    assert_int_equal(EVALUATE(DW_OP_lit7, DW_OP_lit1, DW_OP_bra, 1, 0, DW_OP_lit9), 7);
}

TEST(a_faulty_or_endless_expression_has_no_result)
{
    assert_int_equal(EVALUATE(DW_OP_lit1, DW_OP_skip, 0xfd, 0xff), NO_RESULT);
    assert_int_equal(EVALUATE(DW_OP_lit1, DW_OP_skip, 0xfc, 0xff), NO_RESULT);
    assert_int_equal(EVALUATE(DW_OP_lit1, DW_OP_skip, 0xf0, 0xff), NO_RESULT);
    assert_int_equal(EVALUATE(DW_OP_lit1, DW_OP_lit0, DW_OP_div), NO_RESULT);
    assert_int_equal(EVALUATE(DW_OP_lit1, DW_OP_plus), NO_RESULT);
    assert_int_equal(EVALUATE(DW_OP_const4u, 1, 2), NO_RESULT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_program_finds_a_return_address_in_a_register),
        cmocka_unit_test(malformed_tables_are_refused),
        cmocka_unit_test(a_step_reads_nothing_outside_the_copy),
        cmocka_unit_test(expressions_follow_the_dwarf_standard),
        cmocka_unit_test(a_faulty_or_endless_expression_has_no_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
