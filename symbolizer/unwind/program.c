#include "symbolizer/unwind/program.h"

#include <dwarf.h>

static void append_clause(GByteArray *program, uint8_t target, ClauseKind kind, const void *code,
                          uint8_t code_bytes)
{
    const uint8_t head[] = {target, kind, code_bytes};
    g_byte_array_append(program, head, sizeof head);
    g_byte_array_append(program, code, code_bytes);
    program->data[1]++;
}

/* Adds `offset` to register `number`, or to the CFA if that is negative. */
static void append_sum(GByteArray *program, uint8_t target, ClauseKind kind, int number,
                       int32_t offset)
{
    uint8_t code[] = {DW_OP_bregx, number, 0, DW_OP_const4s, 0, 0, 0, 0, DW_OP_plus};
    memcpy(code + 4, &offset, sizeof offset);
    size_t skipped = number < 0 ? 3 : 0;
    append_clause(program, target, kind, code + skipped, sizeof code - skipped);
}

static void append_place(GByteArray *program, uint8_t target, const Place *place)
{
    switch (place->kind) {
    case PLACE_UNSPECIFIED:
        return;
    case PLACE_SAME:
        /* Some compilers say this of rsp, and mean that the CFA restores it. */
        if (target != UNWIND_RSP)
            append_sum(program, target, CLAUSE_VALUE, target, 0);
        return;
    case PLACE_AT_OFFSET:
        return append_sum(program, target, CLAUSE_ADDRESS, -1, place->offset);
    case PLACE_IS_OFFSET:
        return append_sum(program, target, CLAUSE_VALUE, -1, place->offset);
    case PLACE_REGISTER:
        return append_sum(program, target, place->number <= TARGET_IP ? CLAUSE_VALUE : CLAUSE_LOST,
                          place->number, place->offset);
    case PLACE_AT_EXPRESSION:
    case PLACE_IS_EXPRESSION:
        return append_clause(program, target,
                             place->kind == PLACE_AT_EXPRESSION ? CLAUSE_ADDRESS : CLAUSE_VALUE,
                             place->expression, place->expression_bytes);
    default:
        return append_clause(program, target, CLAUSE_LOST, NULL, 0);
    }
}

uint32_t program_add(RuleSet *rules, const CfiRow *row, bool exact_ip)
{
    g_autoptr(GByteArray) program = g_byte_array_new();
    const uint8_t head[] = {exact_ip ? PROGRAM_EXACT_IP : 0, 0};
    g_byte_array_append(program, head, sizeof head);
    for (int target = TARGET_CFA; target >= 0; target--)
        append_place(program, target, &row->places[target]);
    return rule_set_add_program(rules, program);
}
