#include "cli/calls/query.h"

#include "analysis/named_code.h"
#include "analysis/names.h"
#include "analysis/subject.h"
#include "cli/cost_cells.h"
#include "cli/describe.h"
#include "cli/format.h"
#include "cli/weight.h"
#include "common/error.h"

#include <math.h>

static bool parse(CallQuery *query, char **argv, const Usage *usage, bool takes_depth,
                  GError **error)
{
    g_autofree char *percent = NULL, *depth = NULL;
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"depth", 0, 0, text, &depth, "Show N levels of calls, or all for 0", "N"},
        {"min-percent", 0, 0, text, &percent, "Leave out calls with less of the time (1)", "N"},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(GStrv) operands =
        selection_options_parse(argv, usage, entries + !takes_depth, &query->options, error);
    if (!operands ||
        !option_parse_percent("--min-percent", percent ?: "1", 100, &query->least_percent, error) ||
        !option_parse_limit("--depth", "levels", depth, &query->depth, error))
        return false;
    query->has_depth = depth != NULL;
    query->name = operands[0] ? g_utf8_make_valid(operands[0], -1) : NULL;
    return true;
}

static bool find_name(CallQuery *query, GError **error)
{
    const Selection *selection = query->selection;
    g_autofree char *where = selection_name(selection);
    g_autofree char *applied = selection_applied_words(selection);
    g_autofree char *filtered = g_strconcat(where, *applied ? " with " : "", applied, NULL);
    query->frames = named_code_find(selection->profile, query->name, filtered, error);
    if (!query->frames)
        return false;
    query->whole_ns = subject_time_under(selection->tree, query->frames);
    return query->whole_ns ||
           fail(error, "no samples in %s in %s; profctl report shows what there is", query->name,
                filtered);
}

bool call_query_names_counted(const CallQuery *query, uint32_t function)
{
    const FunctionTable *table = query->table;
    return function < table->count && table->functions[function].cost.is_counted &&
           (name_ends_in(table->functions[function].function, "::", query->name) ||
            name_ends_in(function_table_name(table, function), "::", query->name));
}

static bool names_any_counted(const CallQuery *query)
{
    for (uint32_t i = 0; i < query->table->count; i++)
        if (call_query_names_counted(query, i))
            return true;
    return false;
}

CallQuery *call_query_new(char **argv, const Usage *usage, CallLayout layout, GError **error)
{
    g_autoptr(CallQuery) query = g_new0(CallQuery, 1);
    if (!parse(query, argv, usage, layout == CALLS_AS_TREE, error))
        return NULL;
    query->options.subject_may_be_library = true;
    query->selection =
        layout == CALLS_AS_GRAPH
            ? read_samples_or_calls(selection_options_read, &query->options, query->name, error)
            : selection_options_read(&query->options, query->name, error);
    if (!query->selection)
        return NULL;
    query->table = layout == CALLS_AS_GRAPH ? function_table_new_counted(query->selection)
                                            : function_table_new(query->selection->tree);
    query->whole_ns = query->name ? 0 : query->selection->tree->weight_ns;
    if (!query->name)
        return g_steal_pointer(&query);
    bool is_counted = names_any_counted(query);
    return find_name(query, is_counted ? NULL : error) || is_counted ? g_steal_pointer(&query)
                                                                     : NULL;
}

void call_query_free(CallQuery *query)
{
    g_clear_pointer(&query->table, function_table_free);
    g_clear_pointer(&query->selection, selection_free);
    selection_options_clear(&query->options);
    g_free(query->frames);
    g_free(query->name);
    g_free(query);
}

int64_t call_query_least_ns(const CallQuery *query)
{
    return llround((double)query->whole_ns * query->least_percent / 100);
}

void call_query_describe(const CallQuery *query, const Screen *screen, const char *lead)
{
    const Selection *selection = query->selection;
    int64_t all_ns = selection->tree->weight_ns;
    g_autofree char *total = selection_total(selection);
    g_autofree char *share = format_rough_share(query->whole_ns, all_ns);
    g_autofree char *figures = query->name ? g_strdup_printf("%s, %s under this code", total, share)
                                           : selection_figures(selection);
    g_autofree char *title = query->name ? g_strconcat(lead, " ", query->name, NULL) : NULL;
    describe_selection(screen, selection, title, figures);
}

void call_query_conclude(const CallQuery *query, const Screen *screen, bool left_out)
{
    if (left_out)
        screen_say(screen, STYLE_FAINT,
                   "Calls under %g%%%s%s are left out; --min-percent 0 shows them.",
                   query->least_percent, query->name ? " of " : "", query->name ?: "");
    g_auto(Coverage) coverage = coverage_measure(query->selection->tree);
    describe_gaps(screen, query->selection->tree, &coverage, false);
    describe_waiting(screen, query->selection);
}

JsonList json_list_open(const CallQuery *query, const char *key)
{
    JsonList list = {selection_recording(query->selection), 0};
    g_autoptr(json_t) document = selection_json(query->selection);
    json_object_set_new(document, "name", json_text(query->name));
    json_object_set_new(document, "total_ns", json_integer(query->whole_ns));
    g_auto(Coverage) coverage = coverage_measure(query->selection->tree);
    json_object_set_new(document, "missing_symbols", gaps_json(&coverage));
    weight_json_convert(list.recording, document);
    g_autofree char *members =
        json_dumps(document, JSON_ENSURE_ASCII | JSON_INDENT(2) | JSON_EMBED);
    printf("{%s,\n  \"%s\": [", g_strchomp(members), key);
    return list;
}

json_int_t json_list_add(JsonList *list, json_t *item)
{
    weight_json_convert(list->recording, item);
    fputs(list->length ? ",\n    " : "\n    ", stdout);
    json_dumpf(item, stdout, JSON_ENSURE_ASCII);
    json_decref(item);
    return list->length++;
}

void json_list_close(JsonList *list G_GNUC_UNUSED)
{
    puts("\n  ]\n}");
}

json_t *function_json(const FunctionTable *table, uint32_t function)
{
    const Function *entry = &table->functions[function];
    return json_pack("{so ss? ss?}", "name", json_text(function_table_name(table, function)),
                     "function", entry->function, "module", entry->module);
}

void print_share(const Screen *screen, int64_t part_ns, int64_t whole_ns)
{
    g_autofree char *share = format_share(part_ns, whole_ns);
    g_autofree char *cell = g_strdup_printf("%6s  ", share);
    screen_put(screen, style_of_share(part_ns, whole_ns), cell);
}
