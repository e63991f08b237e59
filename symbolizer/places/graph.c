#include "symbolizer/places/graph.h"

void graph_free(Graph *graph)
{
    for (uint32_t i = 0; i < graph->count; i++) {
        g_array_unref(graph->steps[i].next);
        g_array_unref(graph->steps[i].previous);
    }
    g_free(graph->steps);
    g_free(graph);
}

static int compare_address(const void *key, const void *step)
{
    uint64_t a = *(const uint64_t *)key, b = ((const Step *)step)->address;
    return (a > b) - (a < b);
}

uint32_t graph_find(const Graph *graph, uint64_t address)
{
    const Step *found =
        graph->count ? bsearch(&address, graph->steps, graph->count, sizeof(Step), compare_address)
                     : NULL;
    return found ? (uint32_t)(found - graph->steps) : NO_STEP;
}

void graph_connect(Graph *graph, uint32_t from, uint32_t to)
{
    GArray *previous = graph->steps[to].previous;
    if (previous->len > 0 && step_at(previous, previous->len - 1) == from)
        return;
    g_array_append_val(previous, from);
    g_array_append_val(graph->steps[from].next, to);
}

typedef struct {
    uint32_t step;
    uint32_t edge;
} Visit;

/* A depth-first walk, which hands out ranks downwards. */
static void walk(Graph *graph, uint32_t root, uint32_t *visits, uint32_t *rank)
{
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(Visit));
    graph->steps[root].rank_of_visit = ++*visits;
    g_array_append_vals(path, &(Visit){root, 0}, 1);
    while (path->len > 0) {
        Visit *visit = &g_array_index(path, Visit, path->len - 1);
        Step *step = &graph->steps[visit->step];
        if (visit->edge == step->next->len) {
            step->is_reached = root == graph->entry;
            step->last_descendant = *visits;
            step->rank = --*rank;
            g_array_set_size(path, path->len - 1);
            continue;
        }
        uint32_t next = step_at(step->next, visit->edge++);
        if (!graph->steps[next].rank_of_visit) {
            graph->steps[next].rank_of_visit = ++*visits;
            g_array_append_vals(path, &(Visit){next, 0}, 1);
        }
    }
}

void graph_order(Graph *graph)
{
    uint32_t visits = 0, rank = graph->count;
    walk(graph, graph->entry, &visits, &rank);
    for (uint32_t i = 0; i < graph->count; i++) {
        Step *step = &graph->steps[i];
        if (!step->rank_of_visit)
            walk(graph, i, &visits, &rank);
        bool follows = i > 0 && i != graph->entry && step->previous->len == 1 &&
                       step_at(step->previous, 0) == i - 1 && step[-1].next->len == 1 &&
                       step[-1].exit == EXIT_NEVER;
        step->block = follows ? step[-1].block : i;
    }
}

static bool descends_from(const Step *step, const Step *head)
{
    return step->rank_of_visit >= head->rank_of_visit &&
           step->rank_of_visit <= head->last_descendant;
}

static bool heads_loop(const Graph *graph, const Step *head)
{
    for (size_t i = 0; i < head->previous->len; i++)
        if (descends_from(&graph->steps[step_at(head->previous, i)], head))
            return true;
    return false;
}

GArray *graph_loop(const Graph *graph, uint32_t head)
{
    if (!heads_loop(graph, &graph->steps[head]))
        return NULL;
    GArray *members = g_array_append_val(steps_new(), head);
    g_autofree bool *is_member = g_new0(bool, graph->count);
    is_member[head] = true;
    for (size_t i = 0; i < members->len; i++) {
        const GArray *previous = graph->steps[step_at(members, i)].previous;
        for (size_t j = 0; j < previous->len; j++) {
            uint32_t step = step_at(previous, j);
            if (!is_member[step] && descends_from(&graph->steps[step], &graph->steps[head])) {
                is_member[step] = true;
                g_array_append_val(members, step);
            }
        }
    }
    return members;
}

GArray *graph_loop_around(const Graph *graph, uint32_t step)
{
    GArray *smallest = NULL;
    for (uint32_t head = 0; head < graph->count; head++) {
        if (!descends_from(&graph->steps[step], &graph->steps[head]))
            continue;
        g_autoptr(GArray) loop = graph_loop(graph, head);
        for (size_t i = 0; loop && i < loop->len; i++)
            if (step_at(loop, i) == step && (!smallest || loop->len < smallest->len)) {
                g_clear_pointer(&smallest, g_array_unref);
                smallest = g_steal_pointer(&loop);
            }
    }
    return smallest;
}
