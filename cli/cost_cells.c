#include "cli/cost_cells.h"

#include "analysis/call_counts.h"
#include "analysis/waits_beside.h"
#include "cli/format.h"
#include "cli/weight.h"

#define MOST_CALLEES 3

Selection *read_with_waits(const SelectionOptions *options, const char *subject, GError **error)
{
    SelectionOptions all_states = *options;
    all_states.states = STATES_WALL;
    Selection *selection = selection_options_read(&all_states, subject, error);
    if (selection)
        selection_put_waits_beside(selection, !options->state);
    return selection;
}

Selection *read_samples_or_calls(SelectionReader *reader, const SelectionOptions *options,
                                 const char *subject, GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(Selection) selection = reader(options, subject, &problem);
    if (selection)
        return g_steal_pointer(&selection);
    SelectionOptions lenient = *options;
    lenient.may_be_empty = true;
    selection = reader(&lenient, subject, NULL);
    if (selection && call_counts_apply(selection))
        return g_steal_pointer(&selection);
    g_propagate_error(error, g_steal_pointer(&problem));
    return NULL;
}

void cost_add_to_json(const CallTree *tree, const Cost *cost, json_t *object)
{
    bool has_parts = !call_tree_has_waits(tree);
    const struct {
        const char *key;
        int64_t value;
        bool is_known;
    } members[] = {
        {"self_samples", cost->self_samples, true},
        {"self_ns", cost->self_ns, true},
        {"own_ns", cost->own_ns, true},
        {"total_ns", cost->total_ns, true},
        {"prologue_ns", cost->prologue_ns, has_parts},
        {"epilogue_ns", cost->epilogue_ns, has_parts},
        {"return_ns", cost->return_ns, has_parts},
        {"skid_ns", cost->prologue_skid_ns + cost->epilogue_skid_ns, has_parts},
        {"wait_ns", cost->wait_ns, tree->waits != NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        json_object_set_new(object, members[i].key,
                            members[i].is_known ? json_integer(members[i].value) : json_null());
}

json_t *wait_to_json(const CallTree *tree, int64_t wait_ns)
{
    return tree->waits ? json_integer(wait_ns) : json_null();
}

Callees *wait_callees_new(const Breakdown *rows)
{
    return rows->waits || call_tree_has_waits(rows->tree) ? callees_new(rows, NULL, false) : NULL;
}

char *waits_in_text(const Callees *callees, const CallTree *tree, const BreakdownRow *row)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GArray) list = callees_waited_in(callees, row);
    int64_t sum_ns = 0, least_ns = (tree->waits ?: tree)->weight_ns / 1000;
    for (unsigned i = 0; i < list->len; i++)
        sum_ns += g_array_index(list, Callee, i).weight_ns;
    for (unsigned i = 0; i < MIN(list->len, MOST_CALLEES) && sum_ns >= least_ns; i++) {
        const Callee *callee = &g_array_index(list, Callee, i);
        if (i && callee->weight_ns < sum_ns / 20)
            break;
        g_string_append_printf(text, "%s%s", i ? ", " : "", callee->name);
        g_autofree char *share = format_rough_share(callee->weight_ns, sum_ns);
        if (callee->weight_ns < sum_ns - sum_ns / 20)
            g_string_append_printf(text, " %s", share);
    }
    return g_string_free(text, false);
}

json_t *waits_in_json(const Callees *callees, const BreakdownRow *row)
{
    json_t *array = json_array();
    g_autoptr(GArray) list = callees_waited_in(callees, row);
    for (unsigned i = 0; i < list->len; i++) {
        const Callee *callee = &g_array_index(list, Callee, i);
        json_array_append_new(array, json_pack("{so sI}", "name", json_text(callee->name),
                                               "weight_ns", (json_int_t)callee->weight_ns));
    }
    return array;
}

char *per_call_text(const Selection *selection, const Cost *cost)
{
    if (!cost->calls || !cost->total_ns)
        return g_strdup("");
    double each = (double)cost->total_ns / (double)cost->calls;
    if (recording_counts_time(selection_recording(selection)))
        return format_small_duration(each);
    return each < 100 ? g_strdup_printf("%.2g", each) : format_count((int64_t)each);
}

char *per_call_heading(const Selection *selection)
{
    return g_strconcat(weight_selected_heading(selection), "/CALL", NULL);
}

void describe_calls(const Screen *screen, const Selection *selection)
{
    if (call_counts_were_recorded(selection) && selection->calls_voided_by)
        screen_say(screen, STYLE_FAINT,
                   "Calls are left out: they were counted for the whole recording, not for what "
                   "--%s keeps.",
                   selection->calls_voided_by);
}
