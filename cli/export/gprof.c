/* gprof's flat profile and call graph, as text.
 *
 * An arc's count is its samples, even where calls were counted. A reader that splits a function's
 * time among its callers by their counts then gets the measured split. For the same reason one root
 * calls whatever begins a stack: clone() begins a thread's, and is also called for a moment.
 * Where some functions' calls were counted, a function's own line has that count or none.
 */
#include "analysis/call_counts.h"
#include "analysis/call_graph.h"
#include "cli/describe.h"
#include "cli/export/writers.h"
#include "cli/weight.h"
#include "common/clock.h"
#include "common/text.h"

#include <inttypes.h>

#define ROOT_LABEL "[all] [0]\n"
#define END_OF_ENTRY "-----------------------------------------------\n"

typedef struct {
    const CallGraph *graph;
    const CallTree *tree;
    FILE *stream;
    double per_unit; /* the weight of a second, or of an event */
    int decimals;
    bool has_counts;
} Writer;

static double percent(const Writer *writer, int64_t weight_ns)
{
    return 100 * (double)weight_ns / (double)MAX(writer->tree->weight_ns, 1);
}

static void put_weight(const Writer *writer, int64_t weight_ns)
{
    fprintf(writer->stream, " %11.*f", writer->decimals, (double)weight_ns / writer->per_unit);
}

/* The format has no escapes: a name must not begin as a number does, nor hold a cycle's mark. */
static void put_name(const Writer *writer, uint32_t function)
{
    g_autofree char *name = text_printable(function_table_name(writer->graph->table, function));
    for (char *mark = name; (mark = strstr(mark, "<cycle "));)
        mark[strlen("<cycle")] = '_';
    fprintf(writer->stream, g_ascii_isdigit(*name) || *name == ' ' || !*name ? "'%s'" : "%s", name);
}

static void put_label(const Writer *writer, uint32_t index)
{
    if (index == NO_CALLER) {
        fputs(ROOT_LABEL, writer->stream);
        return;
    }
    const GraphEntry *entry = &writer->graph->entries[index];
    if (!entry->members)
        put_name(writer, index);
    if (entry->cycle)
        fprintf(writer->stream, entry->members ? "<cycle %u as a whole>" : " <cycle %u>",
                entry->cycle);
    fprintf(writer->stream, " [%u]\n", entry->rank);
}

static int compare_self(const void *left, const void *right, void *entries)
{
    int64_t a = ((GraphEntry *)entries)[*(const uint32_t *)left].self_ns;
    int64_t b = ((GraphEntry *)entries)[*(const uint32_t *)right].self_ns;
    return (a < b) - (a > b);
}

/* gprof too takes the largest unit that shows the slowest call. */
static const char *choose_call_unit(const Writer *writer, double *per_unit)
{
    static const char *const names[] = {"s/call", "ms/call", "us/call", "ns/call"};
    *per_unit = writer->per_unit;
    double most = 0;
    for (uint32_t i = 0; i < writer->graph->table->count; i++) {
        const Cost *cost = &writer->graph->table->functions[i].cost;
        most = MAX(most, cost->calls ? (double)cost->total_ns / (double)cost->calls : 0);
    }
    if (most && *per_unit == 1)
        return "per call";
    size_t unit = 0;
    for (; most && most < *per_unit && unit + 1 < G_N_ELEMENTS(names); unit++)
        *per_unit /= 1000;
    return names[unit];
}

static void put_flat_calls(const Writer *writer, const Cost *cost, double per_unit)
{
    double divisor = (double)cost->calls * per_unit;
    if (cost->calls)
        fprintf(writer->stream, " %8" PRId64 " %8.2f %8.2f  ", cost->calls,
                (double)cost->self_ns / divisor, (double)cost->total_ns / divisor);
    else
        fprintf(writer->stream, " %8s%20s", cost->is_counted ? "0" : "", "");
}

static void put_flat_profile(const Writer *writer, const char *unit, const char *note)
{
    const CallGraph *graph = writer->graph;
    g_autoptr(GArray) order = g_array_copy(graph->ranked);
    g_array_sort_with_data(order, compare_self, graph->entries);
    double per_call_unit = 0;
    const char *per_call = choose_call_unit(writer, &per_call_unit);
    fprintf(writer->stream,
            "Flat profile:\n\nEach sample counts as %g %s.%s\n"
            "  %%     cumulative        self              self     total\n"
            " time  %11s %11s    calls %8s %8s  name\n",
            writer->tree->samples ? call_tree_unit_ns(writer->tree) / writer->per_unit : 0, unit,
            note, unit, unit, per_call, per_call);
    int64_t sum_ns = 0;
    for (unsigned i = 0; i < order->len; i++) {
        uint32_t index = g_array_index(order, uint32_t, i);
        const GraphEntry *entry = &graph->entries[index];
        if (entry->members || (!entry->self_ns && call_graph_calls(graph, index) == NOT_COUNTED))
            continue;
        fprintf(writer->stream, "%6.2f", percent(writer, entry->self_ns));
        put_weight(writer, sum_ns += entry->self_ns);
        put_weight(writer, entry->self_ns);
        put_flat_calls(writer, &graph->table->functions[index].cost, per_call_unit);
        put_name(writer, index);
        fputc('\n', writer->stream);
    }
}

/* For a cycle or one of its members, only the calls from outside the cycle. */
static int64_t count_calls(const Writer *writer, uint32_t index)
{
    const GArray *callers = writer->graph->entries[index].callers;
    int64_t count = 0;
    for (unsigned i = 0; i < callers->len; i++) {
        const Arc *arc = &g_array_index(callers, Arc, i);
        if (!arc_is_within_cycle(writer->graph, arc))
            count += call_tree_units_for(writer->tree, arc->total_ns);
    }
    return count;
}

/* As in gprof, an arc within a cycle has no times. `other` is the end to name. */
static void put_arc(const Writer *writer, const Arc *arc, uint32_t other, const int64_t *calls)
{
    int64_t count = call_tree_units_for(writer->tree, arc->total_ns);
    if (arc_is_within_cycle(writer->graph, arc)) {
        fprintf(writer->stream, "%37s %9" PRId64 "%15s", "", count, "");
    } else {
        fprintf(writer->stream, "%13s", "");
        put_weight(writer, arc->self_ns);
        put_weight(writer, arc->total_ns - arc->self_ns);
        fprintf(writer->stream, " %9" PRId64 "/%-9" PRId64 "%5s", count, calls[arc->callee], "");
    }
    put_label(writer, other);
}

/* Ends a line that has begun with an index or with spaces. */
static void put_figures(const Writer *writer, uint32_t index, int64_t calls, int indent)
{
    const GraphEntry *entry = &writer->graph->entries[index];
    put_weight(writer, entry->self_ns);
    put_weight(writer, entry->total_ns - entry->self_ns);
    if (writer->has_counts)
        calls = call_graph_calls(writer->graph, index);
    if (calls == NOT_COUNTED)
        fprintf(writer->stream, "%*s", 21 + indent, "");
    else
        fprintf(writer->stream, " %9" PRId64 "%*s", calls, 11 + indent, "");
    put_label(writer, index);
}

static void put_primary_line(const Writer *writer, uint32_t index, const int64_t *calls)
{
    const GraphEntry *entry = &writer->graph->entries[index];
    g_autofree char *rank = g_strdup_printf("[%u]", entry->rank);
    fprintf(writer->stream, "%-7s %5.1f", rank, percent(writer, entry->total_ns));
    put_figures(writer, index, calls[index], 0);
}

static void put_function(const Writer *writer, uint32_t index, const int64_t *calls)
{
    const GraphEntry *entry = &writer->graph->entries[index];
    if (!entry->callers->len)
        fprintf(writer->stream, "%62s<spontaneous>\n", "");
    for (unsigned i = entry->callers->len; i-- > 0;) {
        const Arc *arc = &g_array_index(entry->callers, Arc, i);
        put_arc(writer, arc, arc->caller, calls);
    }
    put_primary_line(writer, index, calls);
    for (unsigned i = 0; i < entry->callees->len; i++) {
        const Arc *arc = &g_array_index(entry->callees, Arc, i);
        put_arc(writer, arc, arc->callee, calls);
    }
}

static void put_cycle(const Writer *writer, uint32_t index, const int64_t *calls)
{
    const GArray *members = writer->graph->entries[index].members;
    put_primary_line(writer, index, calls);
    for (unsigned i = 0; i < members->len; i++) {
        uint32_t member = g_array_index(members, uint32_t, i);
        fprintf(writer->stream, "%13s", "");
        put_figures(writer, member, calls[member], 4);
    }
}

static void put_root(const Writer *writer, const int64_t *calls)
{
    fprintf(writer->stream, "%62s<spontaneous>\n%-7s 100.0", "", "[0]");
    put_weight(writer, 0);
    put_weight(writer, writer->tree->weight_ns);
    fprintf(writer->stream, "%21s" ROOT_LABEL, "");
    for (unsigned i = 0; i < writer->graph->ranked->len; i++) {
        const GraphEntry *entry =
            &writer->graph->entries[g_array_index(writer->graph->ranked, uint32_t, i)];
        for (unsigned j = 0; !entry->members && j < entry->callers->len; j++) {
            const Arc *arc = &g_array_index(entry->callers, Arc, j);
            if (arc->caller == NO_CALLER)
                put_arc(writer, arc, arc->callee, calls);
        }
    }
    fputs(END_OF_ENTRY, writer->stream);
}

static void put_call_graph(const Writer *writer)
{
    const CallGraph *graph = writer->graph;
    g_autofree int64_t *calls = g_new0(int64_t, graph->count);
    for (uint32_t i = 0; i < graph->count; i++)
        calls[i] = count_calls(writer, i);
    const char *unit = call_tree_unit_name(writer->tree);
    if (writer->has_counts)
        fprintf(writer->stream,
                "\f\nCall graph (`called' is in calls on a function's own line, and in %s on the "
                "lines of its callers and callees)\n\n",
                unit);
    else
        fprintf(writer->stream, "\f\nCall graph (`called' is in %s: calls were not counted)\n\n",
                unit);
    fputs("index  % time        self    children    called           name\n", writer->stream);
    put_root(writer, calls);
    for (unsigned i = 0; i < graph->ranked->len && !ferror(writer->stream); i++) {
        uint32_t index = g_array_index(graph->ranked, uint32_t, i);
        (graph->entries[index].members ? put_cycle : put_function)(writer, index, calls);
        fputs(END_OF_ENTRY, writer->stream);
    }
    fputs("\f\n", writer->stream);
}

static char *heading_note(const Selection *selection)
{
    GString *note = g_string_new(NULL);
    g_autofree char *total = selection_total(selection);
    if (weight_states(selection) != STATES_CPU)
        g_string_append_printf(note, " The total is %s.", total);
    if (call_counts_were_recorded(selection) && selection->calls_voided_by)
        g_string_append_printf(note, " Calls are left out: they do not follow --%s.",
                               selection->calls_voided_by);
    return g_string_free(note, false);
}

void export_gprof(const Selection *selection, const SelectionOptions *options G_GNUC_UNUSED,
                  FILE *stream)
{
    const Recording *recording = selection_recording(selection);
    bool is_time = recording_counts_time(recording);
    g_autoptr(FunctionTable) table = function_table_new_counted(selection);
    g_autoptr(CallGraph) graph = call_graph_new(table);
    /* Readers want a point in every figure. */
    Writer writer = {graph,           selection->tree,
                     stream,          is_time ? NS_PER_SECOND : 1,
                     is_time ? 6 : 1, call_counts_apply(selection)};
    g_autofree char *note = heading_note(selection);
    put_flat_profile(&writer, is_time ? "seconds" : weight_noun(recording), note);
    put_call_graph(&writer);
}
