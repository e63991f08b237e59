#include "cli/export/html/views.h"

#include "analysis/timeline/activity.h"
#include "cli/weight.h"

static void add_view(HtmlViews *views, const Selection *selection, unsigned states)
{
    HtmlView *view = &views->list[views->count++];
    view->selection = *selection;
    view->selection.states = states;
    if (states == weight_states(selection))
        views->whole = view;
    else
        view->selection.tree = call_tree_new_of(selection->profile, states);
    view->functions = function_table_new(view->selection.tree);
    view->lines = breakdown_new(view->selection.tree, GROUP_SOURCE_LINE);
}

/* As every verb, it goes by the CPU unless --state says otherwise. */
static bool opens_on_cpu(const Selection *selection)
{
    for (unsigned i = 0; i < selection->applied->len; i++)
        if (g_str_equal(g_array_index(selection->applied, AppliedFilter, i).option, "state"))
            return false;
    FOR_EACH_TOTAL(total, selection->profile)
    {
        if (total->state == STATE_CPU)
            return true;
    }
    return false;
}

HtmlViews *html_views_new(const Selection *selection)
{
    static const unsigned sets[] = {STATES_CPU, 1 << STATE_BLOCKED, 1 << STATE_RUNNABLE,
                                    STATES_WALL};
    HtmlViews *views = g_new0(HtmlViews, 1);
    unsigned read = weight_states(selection);
    unsigned first = read == STATES_WALL && opens_on_cpu(selection) ? STATES_CPU : read;
    add_view(views, selection, first);
    for (size_t i = 0; read == STATES_WALL && i < G_N_ELEMENTS(sets); i++)
        if (sets[i] != first)
            add_view(views, selection, sets[i]);
    return views;
}

void html_views_free(HtmlViews *views)
{
    for (HtmlView *view = views->list; view < views->list + views->count; view++) {
        breakdown_free(view->lines);
        function_table_free(view->functions);
        if (view != views->whole)
            call_tree_free(view->selection.tree);
    }
    g_free(views);
}
