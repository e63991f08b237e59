#include "symbolizer/unwind/rule_set.h"

#include "common/error.h"
#include "symbolizer/client/unwind_format.h"

enum {
    RECENT_RULES = 8192
};

struct RuleSet {
    GArray *rules;
    GByteArray *programs;
    GHashTable *rule_indexes;    /* by UnwindRule */
    GHashTable *program_indexes; /* by GBytes */
    bool overflowed;
    /* A large library has a million rows and a thousand rules. This spares most rows the table. */
    uint32_t recent[RECENT_RULES];
};

static guint hash_rule(const void *rule)
{
    uint64_t words[2];
    G_STATIC_ASSERT(sizeof words == sizeof(UnwindRule));
    memcpy(words, rule, sizeof words);
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    return ((words[0] ^ words[0] >> 32) * golden_ratio + words[1]) * golden_ratio >> 32;
}

static gboolean rules_are_equal(const void *first, const void *second)
{
    return memcmp(first, second, sizeof(UnwindRule)) == 0;
}

static uint32_t find_or_append(RuleSet *set, const UnwindRule *rule)
{
    void *known = NULL;
    if (g_hash_table_lookup_extended(set->rule_indexes, rule, NULL, &known))
        return GPOINTER_TO_UINT(known);
    set->overflowed |= set->rules->len == UNWIND_MAX_RULES;
    if (set->overflowed)
        return UNCOVERED;
    g_hash_table_insert(set->rule_indexes, g_memdup2(rule, sizeof *rule),
                        GUINT_TO_POINTER(set->rules->len));
    return g_array_append_vals(set->rules, rule, 1)->len - 1;
}

RuleSet *rule_set_new(void)
{
    RuleSet *set = g_new0(RuleSet, 1);
    set->rules = g_array_new(false, false, sizeof(UnwindRule));
    set->programs = g_byte_array_new();
    set->rule_indexes = g_hash_table_new_full(hash_rule, rules_are_equal, g_free, NULL);
    set->program_indexes =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    find_or_append(set, &(UnwindRule){.kind = RULE_NONE});
    return set;
}

void rule_set_free(RuleSet *set)
{
    if (!set)
        return;
    g_array_unref(set->rules);
    g_byte_array_unref(set->programs);
    g_hash_table_unref(set->rule_indexes);
    g_hash_table_unref(set->program_indexes);
    g_free(set);
}

uint32_t rule_set_add(RuleSet *set, const UnwindRule *rule)
{
    uint32_t *index = &set->recent[hash_rule(rule) % RECENT_RULES];
    if (!rules_are_equal(rule, &g_array_index(set->rules, UnwindRule, *index)))
        *index = find_or_append(set, rule);
    return *index;
}

uint32_t rule_set_add_kind(RuleSet *set, UnwindRuleKind kind)
{
    return rule_set_add(set, &(UnwindRule){.kind = kind});
}

uint32_t rule_set_add_program(RuleSet *set, const GByteArray *program)
{
    g_autoptr(GBytes) key = g_bytes_new(program->data, program->len);
    uint32_t index = GPOINTER_TO_UINT(g_hash_table_lookup(set->program_indexes, key));
    if (index != UNCOVERED)
        return index;
    set->overflowed |= set->programs->len + program->len > UNWIND_MAX_PROGRAM_BYTES;
    if (set->overflowed)
        return UNCOVERED;
    index = rule_set_add(set, &(UnwindRule){.kind = RULE_PROGRAM, .offset = set->programs->len});
    g_byte_array_append(set->programs, program->data, program->len);
    g_hash_table_insert(set->program_indexes, g_steal_pointer(&key), GUINT_TO_POINTER(index));
    return index;
}

UnwindRule rule_set_get(const RuleSet *set, uint32_t index)
{
    return g_array_index(set->rules, UnwindRule, index);
}

GBytes *rule_set_serialize(const RuleSet *set, const GArray *layer, GError **error)
{
    if (set->overflowed || layer->len > UNWIND_MAX_ROWS) {
        fail(error, "the unwind table needs over %d rows, %d rules or %d bytes of programs",
             UNWIND_MAX_ROWS, UNWIND_MAX_RULES, UNWIND_MAX_PROGRAM_BYTES);
        return NULL;
    }
    const UnwindTableHeader header = {UNWIND_TABLE_MAGIC, layer->len, set->rules->len,
                                      set->programs->len};
    GByteArray *bytes = g_byte_array_new();
    g_byte_array_append(bytes, (const guint8 *)&header, sizeof header);
    g_byte_array_append(bytes, (const guint8 *)layer->data, layer->len * sizeof(UnwindRow));
    g_byte_array_append(bytes, (const guint8 *)set->rules->data,
                        set->rules->len * sizeof(UnwindRule));
    g_byte_array_append(bytes, set->programs->data, set->programs->len);
    return g_byte_array_free_to_bytes(bytes);
}
