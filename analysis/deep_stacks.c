#include "analysis/deep_stacks.h"

static bool is_truncation_mark(const CallTree *tree, uint32_t node)
{
    const ProfileLocation *location = call_tree_location(tree, node);
    const char *function = profile_frame(tree->profile, location->outermost)->function;
    return g_strcmp0(function, "[truncated]") == 0;
}

int64_t deep_stacks_time_ns(const CallTree *tree, uint32_t limit)
{
    g_autofree uint32_t *depths = g_new0(uint32_t, tree->count);
    int64_t deep_ns = 0;
    for (uint32_t top = 1; top < tree->count; top = tree->nodes[top].end) {
        if (!is_truncation_mark(tree, top))
            continue;
        for (uint32_t i = top + 1; i < tree->nodes[top].end; i++) {
            depths[i] = depths[tree->nodes[i].parent] + 1;
            deep_ns += depths[i] == limit ? tree->nodes[i].total_ns : 0;
        }
    }
    return deep_ns;
}
