/* profctl tree: the calls from the top down. */
#include "cli/calls/outline.h"
#include "cli/verbs.h"

int verb_tree(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .operands = "[FUNCTION]",
        .summary = "Shows the calls from the top down, or from FUNCTION down.\n\n"
                   "Each function calls the one below it, or those that branch from it. SELF is\n"
                   "time in the function itself, and TOTAL adds everything that it calls.",
        .examples = "Examples:\n  profctl tree main\n"
                    "  profctl tree --min-percent 5 --charge libstdc++\n",
        .max_operands = 1,
    };
    g_autoptr(CallQuery) query = call_query_new(argv, &usage, CALLS_AS_TREE, error);
    if (!query)
        return 1;
    FunctionTreeShape shape = {
        .fold_recursion = true,
        .least_ns = call_query_least_ns(query),
        .most_depth = query->depth ? query->depth + 1U : 0,
        .start_frames = query->frames,
    };
    g_autoptr(FunctionTree) tree = function_tree_new(query->table, shape);
    Outline outline = {.query = query, .tree = tree};
    if (query->options.json) {
        outline_print_json(&outline);
        return 0;
    }
    g_auto(Screen) screen = screen_open_paged();
    call_query_describe(query, &screen, "calls from");
    call_query_conclude(query, &screen, outline_print_text(&outline, &screen));
    return 0;
}
