#include "cli/export/html/stacks.h"

#include "analysis/function_tree.h"

#include <inttypes.h>
#include <stdio.h>

#define LEFT_OUT (-1)

/* Each kind of number has its own array, which compresses far better than one record a node. */
enum {
    COLUMN_FUNCTION,
    COLUMN_INLINED,
    COLUMN_RISE,
    COLUMN_SELF,
    COLUMN_COUNT
};

typedef struct {
    GString *texts[COLUMN_COUNT];
    int64_t next_depth; /* of a child of the last node */
} Columns;

static int compare_heavier_first(const void *left, const void *right)
{
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a < b) - (a > b);
}

static int64_t least_weight_to_fit(const FunctionTree *tree)
{
    if (tree->count <= HTML_MOST_NODES)
        return 0;
    g_autofree int64_t *weights = g_new(int64_t, tree->count);
    for (uint32_t i = 0; i < tree->count; i++)
        weights[i] = tree->nodes[i].total_ns;
    qsort(weights, tree->count, sizeof *weights, compare_heavier_first);
    return weights[HTML_MOST_NODES] + 1;
}

static void add_node(Columns *columns, int64_t function, bool inlined, int64_t depth, int64_t self)
{
    const int64_t values[COLUMN_COUNT] = {function, inlined, columns->next_depth - depth, self};
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        char text[24] = "0,";
        if (values[i])
            snprintf(text, sizeof text, "%" PRId64 ",", values[i]);
        g_string_append(columns->texts[i], text);
    }
    columns->next_depth = depth + 1;
}

static void add_nodes(Columns *columns, const FunctionTree *tree)
{
    for (uint32_t i = 0; i < tree->count; i++) {
        const FunctionNode *node = &tree->nodes[i];
        add_node(columns, node->function, node->inlined, node->depth, node->self_ns);
        int64_t left_out_ns = function_tree_left_out_ns(tree, i);
        if (left_out_ns)
            add_node(columns, LEFT_OUT, false, node->depth + 1, left_out_ns);
    }
}

void html_stacks_append(GString *json, const FunctionTable *table)
{
    g_autoptr(FunctionTree) whole = function_tree_new(table, (FunctionTreeShape){0});
    int64_t least_ns = least_weight_to_fit(whole);
    g_autoptr(FunctionTree) pruned =
        least_ns ? function_tree_new(table, (FunctionTreeShape){.least_ns = least_ns}) : NULL;
    Columns columns = {0};
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        columns.texts[i] = g_string_new(NULL);
    add_nodes(&columns, pruned ?: whole);

    static const char *const names[COLUMN_COUNT] = {"function", "inlined", "rise", "self"};
    g_string_append_printf(json, "{\"least\":%" PRId64, least_ns);
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        g_autoptr(GString) text = columns.texts[i];
        g_string_append_printf(json, ",\"%s\":[", names[i]);
        g_string_append_len(json, text->str, text->len - strlen(","));
        g_string_append_c(json, ']');
    }
    g_string_append_c(json, '}');
}
