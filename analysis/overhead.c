#include "analysis/overhead.h"

#include <math.h>

#define LEAST_SHARE_OF_FUNCTION 0.2
#define LEAST_SHARE_OF_PROFILE 0.01
#define LEAST_SAMPLES 20

bool overhead_is_worth_advice(const CallTree *tree, const BreakdownRow *function)
{
    double overhead_ns = cost_call_overhead_ns(&function->cost);
    double sample_ns = (double)tree->weight_ns / tree->samples;
    if (!function->place.function || overhead_ns < LEAST_SHARE_OF_PROFILE * tree->weight_ns ||
        overhead_ns < LEAST_SAMPLES * sample_ns)
        return false;
    double share = overhead_ns / function->cost.total_ns;
    return share - sampling_error(share, function->cost.total_ns / sample_ns) >=
           LEAST_SHARE_OF_FUNCTION;
}

/* Overloads on one line share a row, so it takes the same start to be the same function. */
bool overhead_is_recursion(const Breakdown *functions, const BreakdownRow *function)
{
    const CallTree *tree = functions->tree;
    g_autoptr(GHashTable) open_until = g_hash_table_new(g_int64_hash, g_int64_equal);
    int64_t nested_ns = 0;
    uint32_t counted_until = 0;
    for (uint32_t i = 1; i < tree->count; i++) {
        const ProfileLocation *location = call_tree_location(tree, i);
        if (breakdown_row(functions, functions->row_of_frame[location->outermost]) != function)
            continue;
        void *start = (void *)&location->function_start;
        if (i < GPOINTER_TO_UINT(g_hash_table_lookup(open_until, start)))
            nested_ns += call_tree_count_once(tree, i, &counted_until);
        else
            g_hash_table_insert(open_until, start, GUINT_TO_POINTER(tree->nodes[i].end));
    }
    return nested_ns > function->cost.total_ns / 2;
}

const char *overhead_remedy(bool recursive)
{
    return recursive ? "It is recursive: use a loop, or keep results for reuse."
                     : "Inline it, or call it less often.";
}

/* Agresti and Coull's interval, which does not shrink to nothing at a share of 0 or 1. */
double sampling_error(double share, int64_t samples)
{
    double centre = (share * samples + 2) / (samples + 4);
    return 1.96 * sqrt(centre * (1 - centre) / (samples + 4));
}
