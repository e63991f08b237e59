/* profctl graph: each function between its callers and its callees, as gprof lays them out. */
#include "analysis/call_counts.h"
#include "analysis/counted_arcs.h"
#include "cli/calls/query.h"
#include "cli/cost_cells.h"
#include "cli/format.h"
#include "cli/verbs.h"
#include "common/text.h"

#define SHARES_WIDTH 24
#define CALLS_WIDTH 14 /* of each of the two columns, with its gap */
#define ARC_INDENT 4

typedef struct {
    const CallQuery *query;
    const CallGraph *graph;
    int64_t least_ns;
    const Screen *screen;
    bool shows_calls;
    bool left_out;
} GraphView;

/* With a name, its functions and their cycles. */
static bool *choose_entries(const CallQuery *query, const CallGraph *graph)
{
    bool *chosen = g_new0(bool, graph->count);
    for (uint32_t i = 0; query->frames && i < query->selection->profile->frames->len; i++)
        chosen[query->table->of_frame[i]] |= query->frames[i];
    for (uint32_t i = 0; i < graph->count; i++) {
        const GArray *members = graph->entries[i].members;
        chosen[i] |= !query->name || call_query_names_counted(query, i);
        for (unsigned j = 0; members && j < members->len; j++)
            chosen[i] |= chosen[g_array_index(members, uint32_t, j)];
    }
    return chosen;
}

static bool is_heavy(GraphView *view, int64_t weight_ns)
{
    view->left_out |= weight_ns < view->least_ns;
    return weight_ns >= view->least_ns;
}

static bool is_shown(GraphView *view, const Arc *arc)
{
    return arc->calls || is_heavy(view, arc->total_ns);
}

static void print_name(const GraphView *view, uint32_t index, int indent)
{
    const GraphEntry *entry = &view->graph->entries[index];
    g_autoptr(GString) marks = g_string_new(NULL);
    if (!indent && entry->recursive && view->query->table->functions[index].function)
        g_string_append(marks, " (recursive)");
    if (entry->cycle && !entry->members)
        g_string_append_printf(marks, " <cycle %u>", entry->cycle);
    if (entry->rank)
        g_string_append_printf(marks, " [%u]", entry->rank);

    g_autofree char *name = entry->members
                                ? g_strdup_printf("<cycle %u as a whole>", entry->cycle)
                                : text_printable(function_table_name(view->query->table, index));
    int room =
        view->screen->width - SHARES_WIDTH - (view->shows_calls ? 2 * CALLS_WIDTH : 0) - indent;
    if (room < 2 * (int)marks->len)
        g_string_truncate(marks, 0);
    g_autofree char *fitted = text_fit(name, room - (int)marks->len, CUT_MIDDLE);
    fprintf(view->screen->stream, "%*s", indent, "");
    screen_put(view->screen, indent ? STYLE_PLAIN : STYLE_STRONG, fitted);
    screen_put(view->screen, STYLE_FAINT, marks->str);
    fputc('\n', view->screen->stream);
}

static void print_calls(const GraphView *view, Style style, const char *calls, const char *per_call)
{
    if (!view->shows_calls)
        return;
    g_autofree char *cells =
        g_strdup_printf("%*s  %*s%s  ", CALLS_WIDTH - 2, calls,
                        MAX(CALLS_WIDTH - 2 - text_width(per_call), 0), "", per_call);
    screen_put(view->screen, style, cells);
}

static void print_own_line(const GraphView *view, uint32_t index)
{
    const GraphEntry *entry = &view->graph->entries[index];
    print_share(view->screen, entry->total_ns, view->query->selection->tree->weight_ns);
    print_share(view->screen, entry->self_ns, view->query->selection->tree->weight_ns);
    fprintf(view->screen->stream, "%6s  ", "");
    bool is_counted = call_graph_calls(view->graph, index) != NOT_COUNTED;
    const Cost *cost = is_counted ? &view->query->table->functions[index].cost : NULL;
    g_autofree char *calls = cost ? format_count(cost->calls) : NULL;
    g_autofree char *per_call = cost ? per_call_text(view->query->selection, cost) : NULL;
    print_calls(view, STYLE_PLAIN, calls ?: "", per_call ?: "");
    print_name(view, index, 0);
}

/* `index` is the end to name, and `of_ns` the time of the entry that the line belongs to. */
static void print_arc(const GraphView *view, uint32_t index, const Arc *arc, int64_t of_ns)
{
    const Selection *selection = view->query->selection;
    g_autofree char *share = arc->total_ns ? format_share(arc->total_ns, of_ns) : NULL;
    print_share(view->screen, arc->total_ns, selection->tree->weight_ns);
    print_share(view->screen, arc->self_ns, selection->tree->weight_ns);
    fprintf(view->screen->stream, "%6s  ", share ?: "");
    const Cost cost = {.total_ns = arc->total_ns, .calls = arc->calls, .is_counted = true};
    g_autofree char *calls = arc->calls ? format_count(arc->calls) : NULL;
    g_autofree char *per_call =
        arc->calls && arc->total_ns ? per_call_text(selection, &cost) : NULL;
    print_calls(view, STYLE_PLAIN, calls ?: "", per_call ?: "");
    if (index == NO_CALLER)
        fprintf(view->screen->stream, "%*s<no caller>\n", ARC_INDENT, "");
    else
        print_name(view, index, ARC_INDENT);
}

/* The heaviest caller and callee are the nearest to the function. */
static void print_entry(GraphView *view, uint32_t index)
{
    const GraphEntry *entry = &view->graph->entries[index];
    for (unsigned i = entry->callers->len; i-- > 0;) {
        const Arc *arc = &g_array_index(entry->callers, Arc, i);
        if (i == 0 || is_shown(view, arc))
            print_arc(view, arc->caller, arc, entry->total_ns);
    }
    print_own_line(view, index);
    for (unsigned i = 0; entry->members && i < entry->members->len; i++) {
        uint32_t member = g_array_index(entry->members, uint32_t, i);
        const GraphEntry *function = &view->graph->entries[member];
        if (is_heavy(view, function->total_ns))
            print_arc(view, member,
                      &(Arc){.total_ns = function->total_ns, .self_ns = function->self_ns},
                      entry->total_ns);
    }
    for (unsigned i = 0; i < entry->callees->len; i++) {
        const Arc *arc = &g_array_index(entry->callees, Arc, i);
        if (is_shown(view, arc))
            print_arc(view, arc->callee, arc, entry->total_ns);
    }
}

static void print_text(GraphView view, const GArray *entries)
{
    g_auto(Screen) screen = screen_open_paged();
    view.screen = &screen;
    call_query_describe(view.query, &screen, "calls to and from");
    const Selection *selection = view.query->selection;
    view.shows_calls = call_counts_apply(selection);
    g_autofree char *per_call = per_call_heading(selection);
    screen_put(&screen, STYLE_FAINT, " TOTAL    SELF   SHARE  ");
    print_calls(&view, STYLE_FAINT, "CALLS", per_call);
    screen_put(&screen, STYLE_FAINT, "FUNCTION");
    fputc('\n', screen.stream);
    for (unsigned i = 0; i < entries->len && !ferror(screen.stream); i++) {
        if (i > 0)
            fputc('\n', screen.stream);
        print_entry(&view, g_array_index(entries, uint32_t, i));
    }
    describe_calls(&screen, selection);
    call_query_conclude(view.query, &screen, view.left_out);
}

static json_t *line_json(const GraphView *view, uint32_t index, int64_t total_ns, int64_t self_ns)
{
    const GraphEntry *entry = index == NO_CALLER ? &(GraphEntry){0} : &view->graph->entries[index];
    json_t *object = index < view->query->table->count
                         ? function_json(view->query->table, index)
                         : json_pack("{sn sn sn}", "name", "function", "module");
    json_object_update_new(object, json_pack("{so so sI sI}", "rank", json_known(entry->rank),
                                             "cycle", json_known(entry->cycle), "total_ns",
                                             (json_int_t)total_ns, "self_ns", (json_int_t)self_ns));
    return object;
}

static json_t *arcs_json(GraphView *view, const GArray *arcs, bool callers)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < arcs->len; i++) {
        const Arc *arc = &g_array_index(arcs, Arc, i);
        if (!(callers && i == 0) && !is_shown(view, arc))
            continue;
        json_t *line =
            line_json(view, callers ? arc->caller : arc->callee, arc->total_ns, arc->self_ns);
        json_object_set_new(line, "calls", json_known(arc->calls));
        json_array_append_new(list, line);
    }
    return list;
}

static json_t *entry_json(GraphView *view, uint32_t index)
{
    const GraphEntry *entry = &view->graph->entries[index];
    json_t *members = entry->members ? json_array() : json_null();
    for (unsigned i = 0; entry->members && i < entry->members->len; i++) {
        uint32_t member = g_array_index(entry->members, uint32_t, i);
        const GraphEntry *function = &view->graph->entries[member];
        if (is_heavy(view, function->total_ns))
            json_array_append_new(members,
                                  line_json(view, member, function->total_ns, function->self_ns));
    }
    json_t *object = line_json(view, index, entry->total_ns, entry->self_ns);
    json_object_update_new(object,
                           json_pack("{sb so so so}", "recursive", entry->recursive, "callers",
                                     arcs_json(view, entry->callers, true), "callees",
                                     arcs_json(view, entry->callees, false), "members", members));
    int64_t calls = call_graph_calls(view->graph, index);
    json_object_set_new(object, "calls", calls == NOT_COUNTED ? json_null() : json_integer(calls));
    return object;
}

static void print_json(GraphView *view, const GArray *entries)
{
    g_auto(JsonList) list = json_list_open(view->query, "entries");
    for (unsigned i = 0; i < entries->len && !ferror(stdout); i++)
        json_list_add(&list, entry_json(view, g_array_index(entries, uint32_t, i)));
}

int verb_graph(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .operands = "[FUNCTION]",
        .summary = "Shows each function, or only FUNCTION, with its callers above it and its\n"
                   "callees below. Functions that call each other also appear as one cycle.\n\n"
                   "On an indented line, TOTAL and SELF are the callee's time in those calls, and\n"
                   "SHARE is their part of the function's TOTAL.",
        .examples = "Examples:\n  profctl graph --min-percent 5\n  profctl graph Parser::next\n",
        .max_operands = 1,
    };
    g_autoptr(CallQuery) query = call_query_new(argv, &usage, CALLS_AS_GRAPH, error);
    if (!query)
        return 1;
    g_autoptr(CallGraph) graph = call_graph_new(query->table);
    counted_arcs_add(graph, query->selection->probes);
    g_autofree bool *chosen = choose_entries(query, graph);
    GraphView view = {.query = query, .graph = graph, .least_ns = call_query_least_ns(query)};
    g_autoptr(GArray) entries = g_array_new(false, false, sizeof(uint32_t));
    for (unsigned i = 0; i < graph->ranked->len; i++) {
        uint32_t index = g_array_index(graph->ranked, uint32_t, i);
        if (chosen[index] && (call_graph_calls(graph, index) != NOT_COUNTED ||
                              is_heavy(&view, graph->entries[index].total_ns)))
            g_array_append_val(entries, index);
    }
    if (query->options.json)
        print_json(&view, entries);
    else
        print_text(view, entries);
    return 0;
}
