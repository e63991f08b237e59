/* profctl callers: who calls a function, from the bottom up. */
#include "cli/calls/outline.h"
#include "cli/verbs.h"

#define DEFAULT_LEVELS 5

/* Without --depth: a few levels, and more where it takes more to reach the user's code. Nothing
 * above main() is news. */
static bool *hide_far_callers(const FunctionTree *tree)
{
    const FunctionNode *nodes = tree->nodes;
    const Function *functions = tree->table->functions;
    g_autofree bool *past_own = g_new0(bool, tree->count);
    bool *hidden = g_new0(bool, tree->count);
    for (uint32_t i = 1; i < tree->count; i++) {
        uint32_t parent = nodes[i].parent;
        const Function *callee = &functions[nodes[parent].function];
        bool past_main = nodes[i].depth > 2 && g_strcmp0(callee->function, "main") == 0;
        past_own[i] = past_own[parent] || callee->own;
        hidden[i] = hidden[parent] || past_main || nodes[i].depth > DEFAULT_LEVELS + 1;
    }
    for (uint32_t i = 1; i < tree->count; i++)
        if (functions[nodes[i].function].own && functions[nodes[i].function].file && !past_own[i])
            for (uint32_t node = i; hidden[node]; node = nodes[node].parent)
                hidden[node] = false;
    return hidden;
}

int verb_callers(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .operands = "FUNCTION",
        .summary = "Shows who calls a function or a library, and from which lines.\n\n"
                   "Each function is called by the one below it, or by those that branch from it.\n"
                   "TOTAL is FUNCTION's time under those callers, as a share of all the time, and\n"
                   "SHARE is the same as a share of FUNCTION's.",
        .examples = "Examples:\n  profctl callers memcpy\n"
                    "  profctl callers --depth 1 Parser::next\n",
        .min_operands = 1,
        .max_operands = 1,
    };
    g_autoptr(CallQuery) query = call_query_new(argv, &usage, CALLS_AS_TREE, error);
    if (!query)
        return 1;
    FunctionTreeShape shape = {
        .inverted = true,
        .fold_recursion = true,
        .least_ns = call_query_least_ns(query),
        .most_depth = query->depth ? query->depth + 1U : 0,
        .start_frames = query->frames,
    };
    g_autoptr(FunctionTree) tree = function_tree_new(query->table, shape);
    g_autofree bool *hidden = query->has_depth ? NULL : hide_far_callers(tree);
    Outline outline = {query, tree, true, hidden};
    if (query->options.json) {
        outline_print_json(&outline);
        return 0;
    }
    g_auto(Screen) screen = screen_open_paged();
    call_query_describe(query, &screen, "callers of");
    call_query_conclude(query, &screen, outline_print_text(&outline, &screen));
    return 0;
}
