#include "analysis/call_graph.h"

#include "analysis/function_tree.h"

typedef struct {
    int64_t ends; /* the key: caller << 32 | callee */
    Arc arc;
    uint32_t counted_until;
} ArcSum;

/* A step of a search that keeps its own stack, since a path may be as long as the graph is large.
 */
typedef struct {
    uint32_t entry;
    unsigned next_arc;
} Visit;

static unsigned ends_hash(const void *key)
{
    return (*(const uint64_t *)key * 0x9e3779b97f4a7c15) >> 32;
}

static GHashTable *arc_sums_new(void)
{
    return g_hash_table_new_full(ends_hash, g_int64_equal, g_free, NULL);
}

static ArcSum *sum_between(GHashTable *sums, uint32_t caller, uint32_t callee)
{
    ArcSum key = {(int64_t)((uint64_t)caller << 32 | callee), {caller, callee, 0, 0}, 0};
    ArcSum *sum = g_hash_table_lookup(sums, &key);
    if (!sum)
        g_hash_table_add(sums, sum = g_memdup2(&key, sizeof key));
    return sum;
}

/* An arc between a cycle and a function is listed only at the cycle. */
static void list_arcs(CallGraph *graph, GHashTable *sums, uint32_t first_entry)
{
    GHashTableIter iterator;
    void *key;
    for (g_hash_table_iter_init(&iterator, sums); g_hash_table_iter_next(&iterator, &key, NULL);) {
        Arc arc = ((ArcSum *)key)->arc;
        if (arc.callee >= first_entry)
            g_array_append_val(graph->entries[arc.callee].callers, arc);
        if (arc.caller >= first_entry && arc.caller != NO_CALLER)
            g_array_append_val(graph->entries[arc.caller].callees, arc);
    }
}

static uint32_t caller_of(const FunctionTree *tree, const FunctionNode *node)
{
    return node->parent ? tree->nodes[node->parent].function : NO_CALLER;
}

static void add_arcs(CallGraph *graph, const FunctionTree *tree)
{
    g_autoptr(GHashTable) sums = arc_sums_new();
    for (uint32_t i = 1; i < tree->count; i++) {
        const FunctionNode *node = &tree->nodes[i];
        ArcSum *sum = sum_between(sums, caller_of(tree, node), node->function);
        sum->arc.self_ns += node->self_ns;
        if (i >= sum->counted_until) {
            sum->arc.total_ns += node->total_ns;
            sum->counted_until = node->end;
        }
        graph->entries[node->function].recursive |= node->recursive;
    }
    list_arcs(graph, sums, 0);
}

/* Appends the unseen functions that `start` leads to, each after all that it leads to in turn. */
static void search(const CallGraph *graph, uint32_t start, bool upwards, bool *seen, GArray *found)
{
    if (seen[start])
        return;
    seen[start] = true;
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(Visit));
    g_array_append_vals(path, &(Visit){start, 0}, 1);
    while (path->len) {
        Visit *visit = &g_array_index(path, Visit, path->len - 1);
        const GraphEntry *entry = &graph->entries[visit->entry];
        const GArray *arcs = upwards ? entry->callers : entry->callees;
        if (visit->next_arc == arcs->len) {
            g_array_append_val(found, visit->entry);
            g_array_set_size(path, path->len - 1);
            continue;
        }
        const Arc *arc = &g_array_index(arcs, Arc, visit->next_arc++);
        uint32_t next = upwards ? arc->caller : arc->callee;
        if (next != NO_CALLER && !seen[next]) {
            seen[next] = true;
            g_array_append_vals(path, &(Visit){next, 0}, 1);
        }
    }
}

static void add_entry(CallGraph *graph, GraphEntry entry)
{
    entry.callers = g_array_new(false, false, sizeof(Arc));
    entry.callees = g_array_new(false, false, sizeof(Arc));
    graph->entries[graph->count++] = entry;
}

/* Kosaraju's two searches. Sets whole[function] to its cycle's entry, or else to its own. */
static void add_cycles(CallGraph *graph, uint32_t *whole)
{
    uint32_t count = graph->table->count;
    g_autofree bool *seen_down = g_new0(bool, count), *seen_up = g_new0(bool, count);
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t function = 0; function < count; function++)
        search(graph, function, false, seen_down, order);
    while (count-- > 0) {
        g_autoptr(GArray) members = g_array_new(false, false, sizeof(uint32_t));
        search(graph, g_array_index(order, uint32_t, count), true, seen_up, members);
        GraphEntry cycle = {0};
        for (unsigned i = 0; i < members->len; i++) {
            uint32_t member = g_array_index(members, uint32_t, i);
            whole[member] = members->len > 1 ? graph->count : member;
            cycle.self_ns += graph->entries[member].self_ns;
        }
        if (members->len > 1) {
            cycle.members = g_steal_pointer(&members);
            add_entry(graph, cycle);
        }
    }
}

/* No stack comes back to a cycle that it has left, so these sums take no sample twice. */
static void add_arcs_of_cycles(CallGraph *graph, const FunctionTree *tree, const uint32_t *whole)
{
    uint32_t first_cycle = graph->table->count;
    g_autoptr(GHashTable) sums = arc_sums_new();
    g_autofree Arc **entered_by = g_new0(Arc *, graph->count);
    for (uint32_t i = 1; i < tree->count; i++) {
        const FunctionNode *node = &tree->nodes[i];
        uint32_t caller = caller_of(tree, node), to = whole[node->function];
        uint32_t from = caller == NO_CALLER ? caller : whole[caller];
        if (from != to && from != NO_CALLER && from >= first_cycle) {
            Arc *arc = &sum_between(sums, from, node->function)->arc;
            arc->total_ns += node->total_ns;
            arc->self_ns += node->self_ns;
        }
        if (to < first_cycle)
            continue;
        if (from != to) {
            entered_by[to] = &sum_between(sums, caller, to)->arc;
            entered_by[to]->total_ns += node->total_ns;
            graph->entries[to].total_ns += node->total_ns;
        }
        g_assert(entered_by[to]);
        entered_by[to]->self_ns += node->self_ns;
    }
    list_arcs(graph, sums, first_cycle);
}

/* Of equals, the one with less self time is more likely the caller. A cycle leads its members. */
static int compare_entries(const void *left, const void *right, void *entries)
{
    uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
    const GraphEntry *a = (GraphEntry *)entries + i, *b = (GraphEntry *)entries + j;
    if (a->total_ns != b->total_ns)
        return a->total_ns > b->total_ns ? -1 : 1;
    if (!a->members != !b->members)
        return a->members ? -1 : 1;
    return (a->self_ns > b->self_ns) - (a->self_ns < b->self_ns) ?: (i > j) - (i < j);
}

static int compare_arcs(const void *left, const void *right)
{
    const Arc *a = left, *b = right;
    if (a->total_ns != b->total_ns)
        return a->total_ns > b->total_ns ? -1 : 1;
    return (a->caller > b->caller) - (a->caller < b->caller)
               ?: (a->callee > b->callee) - (a->callee < b->callee);
}

static void rank_entries(CallGraph *graph)
{
    for (uint32_t i = 0; i < graph->count; i++)
        if (graph->entries[i].callers->len)
            g_array_append_val(graph->ranked, i);
    g_array_sort_with_data(graph->ranked, compare_entries, graph->entries);
    for (uint32_t i = 0, cycles = 0; i < graph->ranked->len; i++) {
        GraphEntry *entry = &graph->entries[g_array_index(graph->ranked, uint32_t, i)];
        entry->rank = i + 1;
        g_array_sort(entry->callers, compare_arcs);
        g_array_sort(entry->callees, compare_arcs);
        if (!entry->members)
            continue;
        entry->cycle = ++cycles;
        g_array_sort_with_data(entry->members, compare_entries, graph->entries);
        for (unsigned j = 0; j < entry->members->len; j++)
            graph->entries[g_array_index(entry->members, uint32_t, j)].cycle = cycles;
    }
}

CallGraph *call_graph_new(const FunctionTable *table)
{
    CallGraph *graph = g_new(CallGraph, 1);
    *graph = (CallGraph){
        .table = table,
        .entries = g_new0(GraphEntry, table->count + table->count / 2),
        .ranked = g_array_new(false, false, sizeof(uint32_t)),
    };
    for (uint32_t i = 0; i < table->count; i++) {
        const Cost *cost = &table->functions[i].cost;
        add_entry(graph, (GraphEntry){.total_ns = cost->total_ns, .self_ns = cost->self_ns});
    }
    g_autoptr(FunctionTree) tree =
        function_tree_new(table, (FunctionTreeShape){.fold_recursion = true});
    g_autofree uint32_t *whole = g_new0(uint32_t, table->count);
    add_arcs(graph, tree);
    add_cycles(graph, whole);
    add_arcs_of_cycles(graph, tree, whole);
    rank_entries(graph);
    return graph;
}

void call_graph_free(CallGraph *graph)
{
    for (uint32_t i = 0; i < graph->count; i++) {
        g_array_unref(graph->entries[i].callers);
        g_array_unref(graph->entries[i].callees);
        g_clear_pointer(&graph->entries[i].members, g_array_unref);
    }
    g_free(graph->entries);
    g_array_unref(graph->ranked);
    g_free(graph);
}

bool arc_is_within_cycle(const CallGraph *graph, const Arc *arc)
{
    return arc->caller != NO_CALLER && graph->entries[arc->caller].cycle &&
           graph->entries[arc->caller].cycle == graph->entries[arc->callee].cycle;
}
