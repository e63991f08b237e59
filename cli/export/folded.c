/* One line for each stack: "main;parse;memcpy 12". */
#include "analysis/function_tree.h"
#include "cli/export/writers.h"
#include "common/text.h"

#include <inttypes.h>
#include <math.h>

/* The format has no escapes, so a name's semicolons become colons. */
static void append_name(GString *stack, const FunctionTable *table, uint32_t function, char **names)
{
    if (!names[function])
        names[function] =
            g_strdelimit(text_printable(function_table_name(table, function)), ";", ':');
    g_string_append(stack, names[function]);
}

void export_folded(const Selection *selection, const SelectionOptions *options G_GNUC_UNUSED,
                   FILE *stream)
{
    const CallTree *calls = selection->tree;
    g_autoptr(FunctionTable) table = function_table_new(calls);
    g_autoptr(FunctionTree) tree = function_tree_new(table, (FunctionTreeShape){0});
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(names, table->count);
    g_autofree size_t *lengths = g_new0(size_t, tree->count);
    g_autoptr(GString) stack = g_string_new(NULL);

    /* Counts are of events, or for time of the tree's units. Rounding their running sum
     * keeps the total. */
    double unit_ns =
        recording_counts_time(selection_recording(selection)) ? call_tree_unit_ns(calls) : 1;
    int64_t sum_ns = 0, written = 0;
    for (uint32_t i = 0; i < tree->count && !ferror(stream); i++) {
        const FunctionNode *node = &tree->nodes[i];
        g_string_truncate(stack, lengths[node->parent]);
        if (node->parent)
            g_string_append_c(stack, ';');
        append_name(stack, table, node->function, (char **)names->pdata);
        lengths[i] = i ? stack->len : 0;
        sum_ns += node->self_ns;
        int64_t count = llround((double)sum_ns / unit_ns) - written;
        if (count)
            fprintf(stream, "%s %" PRId64 "\n", stack->str, count);
        written += count;
    }
}
