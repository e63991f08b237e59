/* The distinct rules and programs of a table under construction, and the table's final bytes.
 *
 * Past a limit of unwind_format.h, additions give UNCOVERED and rule_set_serialize() fails.
 */
#pragma once

#include "symbolizer/unwind/layer.h"

typedef struct RuleSet RuleSet;

RuleSet *rule_set_new(void);
void rule_set_free(RuleSet *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RuleSet, rule_set_free)

/* Each gives the rule's index. Equal rules share one. */
uint32_t rule_set_add(RuleSet *set, const UnwindRule *rule);
uint32_t rule_set_add_kind(RuleSet *set, UnwindRuleKind kind);
uint32_t rule_set_add_program(RuleSet *set, const GByteArray *program);

UnwindRule rule_set_get(const RuleSet *set, uint32_t index);

GBytes *rule_set_serialize(const RuleSet *set, const GArray *layer, GError **error);

/* The register whose place is UnwindRule.saved[index]. */
static inline unsigned saved_register(unsigned index)
{
    return index == 0 ? UNWIND_RBX : index == 1 ? UNWIND_RBP : UNWIND_R12 + index - 2;
}

enum {
    SAVED_RBP = 1
};

/* CFA = base + offset, with every register unchanged. */
static inline UnwindRule rule_from_register(uint8_t base, int32_t offset)
{
    return (UnwindRule){.kind = RULE_REGISTER,
                        .base = base,
                        .saved = {[0 ... UNWIND_SAVED_REGISTERS - 1] = UNWIND_UNCHANGED},
                        .offset = offset};
}

/* Truncates the stack. RULE_NONE would leave the code to a lower layer. */
static inline UnwindRule rule_that_fails(void)
{
    return rule_from_register(UNWIND_RSP, 0);
}
