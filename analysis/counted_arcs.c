#include "analysis/counted_arcs.h"

/* 0 if the selection has no count of it. */
static uint32_t counted_function(const FunctionTable *table, const Probe *probe)
{
    for (uint32_t i = 1; i < table->count; i++) {
        const Function *function = &table->functions[i];
        if (function->cost.is_counted && g_strcmp0(function->function, probe->function) == 0 &&
            g_strcmp0(function->module, probe->module) == 0)
            return i;
    }
    return 0;
}

static void add_calls(GArray *arcs, Arc counted)
{
    for (unsigned i = 0; i < arcs->len; i++) {
        Arc *arc = &g_array_index(arcs, Arc, i);
        if (arc->caller == counted.caller && arc->callee == counted.callee) {
            arc->calls += counted.calls;
            return;
        }
    }
    g_array_append_val(arcs, counted);
}

void counted_arcs_add(CallGraph *graph, const Probes *probes)
{
    g_autofree uint32_t *callees = g_new0(uint32_t, probes->probes->len);
    for (uint32_t i = 1; i < probes->probes->len; i++)
        if (probes_probe(probes, i)->adds_calls)
            callees[i] = counted_function(graph->table, probes_probe(probes, i));
    for (unsigned i = 0; i < probes->callers->len; i++) {
        const CountedCalls *counted = &g_array_index(probes->callers, CountedCalls, i);
        Arc arc = {.caller = graph->table->of_frame[counted->frame],
                   .callee = callees[counted->probe],
                   .calls = counted->calls};
        if (!arc.callee)
            continue;
        add_calls(graph->entries[arc.callee].callers, arc);
        if (arc.caller != arc.callee)
            add_calls(graph->entries[arc.caller].callees, arc);
    }
}
