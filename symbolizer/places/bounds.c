#include "symbolizer/places/bounds.h"

#include "common/error.h"

static bool grows_go_stack(const Contents *contents, const Step *step)
{
    GoFunction callee;
    return contents->go && step->callee && go_table_find(contents->go, step->callee, &callee) &&
           g_str_has_prefix(callee.name, "runtime.morestack");
}

/* The steps from which the first instruction is reached again within one call. A way that builds a
 * frame and takes it down again is a tail call of the function itself. */
static bool *find_restart(const Contents *contents, const Graph *graph)
{
    g_autofree bool *leads_back = g_new0(bool, graph->count);
    g_autoptr(GArray) pending = g_array_append_val(steps_new(), graph->entry);
    for (size_t i = 0; i < pending->len; i++) {
        const GArray *previous = graph->steps[step_at(pending, i)].previous;
        for (size_t j = 0; j < previous->len; j++) {
            uint32_t index = step_at(previous, j);
            const Step *step = &graph->steps[index];
            if (!leads_back[index] && (!step->moves_stack || grows_go_stack(contents, step))) {
                leads_back[index] = true;
                g_array_append_val(pending, index);
            }
        }
    }
    return leads_back[graph->entry] ? g_steal_pointer(&leads_back) : NULL;
}

/* False if one of the loop's ways out can also be reached from outside the loop. */
static bool find_ways_out(const Graph *graph, const bool *in_loop, GArray *steps)
{
    for (uint32_t i = 0; i < graph->count; i++) {
        const GArray *previous = graph->steps[i].previous;
        size_t from_loop = 0;
        for (size_t j = 0; j < previous->len; j++)
            from_loop += in_loop[step_at(previous, j)];
        if (in_loop[i] ? graph->steps[i].exit != EXIT_NEVER
                       : from_loop && from_loop < previous->len)
            return false;
        if (from_loop && !in_loop[i])
            g_array_append_val(steps, i);
    }
    return steps->len > 0;
}

static bool is_go_restart(const Contents *contents, const Graph *graph, const bool *in_loop)
{
    for (uint32_t i = 0; i < graph->count; i++)
        if (in_loop[i] && grows_go_stack(contents, &graph->steps[i]))
            return true;
    return false;
}

static bool makes_calls(const Graph *graph)
{
    for (uint32_t i = 0; i < graph->count; i++)
        if (graph->steps[i].effect == EFFECT_CALL && graph->steps[i].exit == EXIT_NEVER)
            return true;
    return false;
}

bool bounds_find_entry(const Contents *contents, const Graph *graph, bool may_be_late,
                       GArray *steps, GError **error)
{
    g_autofree bool *in_loop = find_restart(contents, graph);
    if (!in_loop) {
        g_array_append_val(steps, graph->entry);
        return true;
    }
    if (!may_be_late && !is_go_restart(contents, graph, in_loop))
        return fail(error, "a loop goes back to its first instruction, so no instruction marks the "
                           "start of a call; --count it, or probe the line that calls it");
    if (find_ways_out(graph, in_loop, steps))
        return true;
    g_array_set_size(steps, 0);
    if (may_be_late && !makes_calls(graph) && bounds_find_exits(graph, steps, NULL) &&
        steps->len > 0)
        return true;
    return fail(error, "a loop goes back to its first instruction, and no other runs once in each "
                       "call; probe the line that calls it");
}

bool bounds_check_complete(const Graph *graph, GError **error)
{
    return graph->is_complete ||
           fail(error,
                "its function has bytes that are not instructions; probe a function's entry");
}

bool bounds_refuse_conditional_exit(GError **error)
{
    return fail(error, "it leaves by a conditional jump, which a probe cannot tell from staying; "
                       "give the span two lines");
}

bool bounds_find_exits(const Graph *graph, GArray *steps, GError **error)
{
    if (!bounds_check_complete(graph, error))
        return false;
    for (uint32_t i = 0; i < graph->count; i++) {
        const Step *step = &graph->steps[i];
        if (step->exit == EXIT_SOMETIMES)
            return bounds_refuse_conditional_exit(error);
        if (step->exit == EXIT_UNKNOWN && step->is_reached)
            return fail(error,
                        "the instruction at 0x%" G_GINT64_MODIFIER "x may or may not leave "
                        "it; give the span two lines",
                        step->address);
        if (step->exit == EXIT_ALWAYS)
            g_array_append_val(steps, i);
    }
    return true;
}

static bool can_pass(const Step *step, bool keeps_stack)
{
    return step->effect != EFFECT_CALL && !(keeps_stack && step->moves_stack);
}

bool bounds_make_probeable(const Graph *graph, bool keeps_stack, uint32_t *step, GError **error)
{
    const Step *steps = graph->steps;
    uint32_t block = steps[*step].block;
    for (uint32_t i = *step; i < graph->count && steps[i].block == block; i++) {
        if (steps[i].takes_probe) {
            *step = i;
            return true;
        }
        if (!can_pass(&steps[i], keeps_stack))
            break;
    }
    for (uint32_t i = *step; i > block && can_pass(&steps[i - 1], keeps_stack); i--)
        if (steps[i - 1].takes_probe) {
            *step = i - 1;
            return true;
        }
    return fail(error,
                "the kernel cannot probe the instruction at 0x%" G_GINT64_MODIFIER
                "x, nor one that runs with it; choose another place",
                steps[*step].address);
}
