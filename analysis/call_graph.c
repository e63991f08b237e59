#include "analysis/call_graph.h"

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

static ArcSum *sum_between(GHashTable *sums, uint32_t caller, uint32_t callee)
{
    ArcSum key = {(int64_t)((uint64_t)caller << 32 | callee), {caller, callee, 0, 0, 0}, 0};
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

/* Sums the calls from a function into an entry, where `whole` gives each function's entry. Calls
 * within an entry make no arc. */
static GHashTable *sum_calls(CallGraph *graph, const uint32_t *whole)
{
    const CallTree *tree = graph->table->calls;
    const uint32_t *function_of = graph->table->of_frame;
    GHashTable *sums = g_hash_table_new_full(ends_hash, g_int64_equal, g_free, NULL);
    g_autofree ArcSum **entered_by = g_new0(ArcSum *, tree->count);
    for (uint32_t i = 1; i < tree->count; i++) {
        const CallNode *node = &tree->nodes[i];
        const ProfileLocation *location = call_tree_location(tree, i);
        ArcSum *sum = entered_by[node->parent];
        uint32_t caller =
            sum ? function_of[call_tree_location(tree, node->parent)->innermost] : NO_CALLER;
        for (uint32_t frame = location->outermost + 1; frame-- > location->innermost;) {
            uint32_t callee = function_of[frame];
            graph->entries[callee].recursive |= callee == caller;
            if (!sum || sum->arc.callee != whole[callee]) {
                sum = sum_between(sums, caller, whole[callee]);
                sum->arc.total_ns += call_tree_count_once(tree, i, &sum->counted_until);
            }
            caller = callee;
        }
        if (sum)
            sum->arc.self_ns += node->self_ns;
        entered_by[i] = sum;
    }
    return sums;
}

static void add_arcs(CallGraph *graph, const uint32_t *whole)
{
    g_autoptr(GHashTable) sums = sum_calls(graph, whole);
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
static void add_arcs_of_cycles(CallGraph *graph, const uint32_t *whole)
{
    uint32_t first_cycle = graph->table->count;
    g_autoptr(GHashTable) sums = sum_calls(graph, whole);
    for (uint32_t i = 0; i < first_cycle; i++) {
        const GArray *callees = graph->entries[i].callees;
        for (unsigned j = 0; whole[i] != i && j < callees->len; j++) {
            const Arc *call = &g_array_index(callees, Arc, j);
            if (whole[call->callee] == whole[i])
                continue;
            Arc *arc = &sum_between(sums, whole[i], call->callee)->arc;
            arc->total_ns += call->total_ns;
            arc->self_ns += call->self_ns;
        }
    }
    list_arcs(graph, sums, first_cycle);
    for (GraphEntry *cycle = graph->entries + first_cycle; cycle < graph->entries + graph->count;
         cycle++)
        for (unsigned i = 0; i < cycle->callers->len; i++)
            cycle->total_ns += g_array_index(cycle->callers, Arc, i).total_ns;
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
        if (graph->entries[i].callers->len || call_graph_calls(graph, i) != NOT_COUNTED)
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
    g_autofree uint32_t *whole = g_new0(uint32_t, table->count);
    for (uint32_t i = 0; i < table->count; i++) {
        const Cost *cost = &table->functions[i].cost;
        add_entry(graph, (GraphEntry){.total_ns = cost->total_ns, .self_ns = cost->self_ns});
        whole[i] = i;
    }
    add_arcs(graph, whole);
    add_cycles(graph, whole);
    if (graph->count > table->count)
        add_arcs_of_cycles(graph, whole);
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

int64_t call_graph_calls(const CallGraph *graph, uint32_t entry)
{
    const FunctionTable *table = graph->table;
    return entry < table->count && table->functions[entry].cost.is_counted
               ? table->functions[entry].cost.calls
               : NOT_COUNTED;
}
