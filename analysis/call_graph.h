/* Who calls whom, by the measured stacks, with the functions that call each other as cycles.
 *
 * A sample counts once in an arc, and once in a cycle. A function's calls to itself make no arc, so
 * outside a cycle the arcs into a function add up to its total and self time, and the arcs out of
 * it to the rest. Building is linear in the call tree, but for sorting.
 */
#pragma once

#include "analysis/function_table.h"

/* The caller of a stack's outermost function. */
#define NO_CALLER UINT32_MAX

typedef struct {
    uint32_t caller; /* this and `callee` are entries */
    uint32_t callee;
    int64_t total_ns;
    int64_t self_ns; /* in the callee itself */
    int64_t calls;   /* 0 unless counted_arcs_add() has set it */
} Arc;

/* A function, or a cycle as a whole. */
typedef struct {
    int64_t total_ns;
    int64_t self_ns;
    uint32_t rank;   /* from 1, by total time; 0 if it has none and is not counted */
    uint32_t cycle;  /* the number of the cycle that it is or is in, from 1 by total time; or 0 */
    bool recursive;  /* it calls itself directly */
    GArray *callers; /* of Arc, heaviest first; of a cycle, only those from outside it */
    GArray *callees;
    GArray *members; /* of a cycle: uint32_t, by rank; otherwise NULL */
} GraphEntry;

typedef struct {
    const FunctionTable *table;
    GraphEntry *entries; /* the table's functions under the same numbers, and then the cycles */
    uint32_t count;
    GArray *ranked; /* of uint32_t: the entries that have a rank */
} CallGraph;

/* `table` outlives the graph. */
CallGraph *call_graph_new(const FunctionTable *table);
void call_graph_free(CallGraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallGraph, call_graph_free)

/* Whether both ends are functions of one cycle. */
bool arc_is_within_cycle(const CallGraph *graph, const Arc *arc);

/* From all its callers, or NOT_COUNTED. */
int64_t call_graph_calls(const CallGraph *graph, uint32_t entry);
