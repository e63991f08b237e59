#include "analysis/call_counts.h"

#include "analysis/names.h"

bool call_counts_were_recorded(const Selection *selection)
{
    return g_hash_table_size(selection->probes->calls) > 0;
}

bool call_counts_apply(const Selection *selection)
{
    return call_counts_were_recorded(selection) && !selection->calls_voided_by;
}

/* The probes' strings are not the profile's. */
static char *function_key(const char *module, const char *function)
{
    return g_strconcat(module ?: "", "\n", function, NULL);
}

static void count_row(const Selection *selection, BreakdownRow *row, GHashTable *counted)
{
    const Place *place = &row->place;
    int64_t calls = selection_calls(selection, place->module, place->function);
    if (calls == NOT_COUNTED)
        return;
    row->cost.is_counted = g_hash_table_add(counted, function_key(place->module, place->function));
    row->cost.calls = calls;
}

/* What libc's variants of one function have in common. Overloads and templates stay apart. */
static char *family_key(const Place *place)
{
    if (strpbrk(place->function, ":(<"))
        return function_key(place->module, place->function);
    g_autofree char *name = name_short(place->function);
    bool copies = g_str_equal(name, "memcpy") || g_str_equal(name, "memmove");
    return function_key(place->module, copies ? "memcpy/memmove" : name);
}

/* Among the rows from `first` on, drops those without calls for which another variant stands. */
static void drop_idle_variants(Breakdown *functions, uint32_t first)
{
    g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < functions->rows->len; i++) {
        const BreakdownRow *row = breakdown_row(functions, i);
        if (row->cost.is_counted && (i < first || row->cost.calls))
            g_hash_table_add(shown, family_key(&row->place));
    }
    uint32_t kept = first;
    for (uint32_t i = first; i < functions->rows->len; i++) {
        const BreakdownRow *row = breakdown_row(functions, i);
        if (row->cost.calls || g_hash_table_add(shown, family_key(&row->place)))
            *breakdown_row(functions, kept++) = *row;
    }
    g_array_set_size(functions->rows, kept);
}

Breakdown *call_counts_breakdown(const Selection *selection)
{
    Breakdown *functions = breakdown_new(selection->tree, GROUP_FUNCTION);
    if (!call_counts_were_recorded(selection))
        return functions;
    g_autoptr(GHashTable) counted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < functions->rows->len; i++)
        count_row(selection, breakdown_row(functions, i), counted);
    uint32_t sampled = functions->rows->len;
    for (uint32_t i = 1; i < selection->probes->probes->len; i++) {
        const Probe *probe = probes_probe(selection->probes, i);
        BreakdownRow row = {
            .place = {.module = probe->module, .function = probe->function},
            .example = profile_frame(selection->profile, 0),
        };
        count_row(selection, &row, counted);
        if (row.cost.is_counted)
            g_array_append_val(functions->rows, row);
    }
    drop_idle_variants(functions, sampled);
    return functions;
}
