#include "cli/row_labels.h"

#include "analysis/file_names.h"
#include "analysis/names.h"

#include <inttypes.h>

static char *label_of(const Place *place, const char *module, Grouping grouping,
                      GHashTable *file_names)
{
    const char *file = g_hash_table_lookup(file_names, place->file);
    const char *symbol = place->symbol ?: place->function;
    if (grouping == GROUP_LINE && file)
        return g_strdup_printf("%s:%" PRIu64, file, place->line);
    if (grouping == GROUP_MODULE && module)
        return g_strdup(module);
    if (grouping == GROUP_SYMBOL && symbol)
        return g_strconcat(symbol, file ? " (inlined)" : "", NULL);
    if (place->address && module)
        return g_strdup_printf("%s+0x%" PRIx64, name_base(module), place->address);
    return file ? g_strdup(place->file) : name_of_unnamed(module);
}

static char *label_with_origin(const char *label, const BreakdownRow *row, GHashTable *file_names)
{
    const char *file = g_hash_table_lookup(file_names, row->example->file);
    GString *text = g_string_new(label);
    if (row->place.address)
        g_string_append_printf(text, " at 0x%" PRIx64, row->place.address);
    if (file)
        g_string_append_printf(text, " in %s", file);
    return g_string_free(text, false);
}

/* The module has its own column, so only symbols of one module can be mistaken for each other. */
static char *namesake_key(const BreakdownRow *row, const char *label)
{
    return g_strconcat(label, "\n", row->place.module, NULL);
}

static void tell_namesakes_apart(GPtrArray *labels, GPtrArray *rows, GHashTable *file_names)
{
    g_autoptr(GHashTable) repeats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < rows->len; i++) {
        char *key = namesake_key(rows->pdata[i], labels->pdata[i]);
        g_hash_table_insert(repeats, key, GINT_TO_POINTER(g_hash_table_contains(repeats, key)));
    }
    for (unsigned i = 0; i < rows->len; i++) {
        g_autofree char *key = namesake_key(rows->pdata[i], labels->pdata[i]);
        if (!g_hash_table_lookup(repeats, key))
            continue;
        g_autofree char *label = labels->pdata[i];
        labels->pdata[i] = label_with_origin(label, rows->pdata[i], file_names);
    }
}

GPtrArray *row_labels(const Profile *profile, GPtrArray *rows, Grouping grouping)
{
    g_autoptr(GHashTable) file_names = file_names_new(profile);
    GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < rows->len; i++) {
        const BreakdownRow *row = rows->pdata[i];
        const char *module =
            row->one_module ? profile_module_of(profile, row->example)->path : NULL;
        g_ptr_array_add(labels, label_of(&row->place, module, grouping, file_names));
    }
    if (grouping == GROUP_SYMBOL)
        tell_namesakes_apart(labels, rows, file_names);
    return labels;
}
