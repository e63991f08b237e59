/* profctl explain: findings in plain words. */
#include "cli/describe.h"
#include "cli/explanation.h"
#include "cli/format.h"
#include "cli/hot_spots.h"
#include "cli/selection_options.h"
#include "cli/verbs.h"
#include "cli/weight.h"

#define INDENT "   "

static bool has_waits(const Selection *selection)
{
    return weight_states(selection) != STATES_CPU;
}

static void print_places(const Screen *screen, const Selection *selection, const Finding *finding)
{
    CallTree scale = *selection->tree;
    if (has_waits(selection)) {
        scale.weight_ns = finding->whole_ns;
        scale.samples = finding->whole_ns / selection_recording(selection)->period_ns + 1;
    }
    hot_spots_print_places(screen, &scale, finding->places);
}

static void print_whole(const Screen *screen, const Selection *selection, const Finding *finding)
{
    g_autofree char *whole = format_duration(finding->whole_ns);
    if (finding->whole_ns < selection->tree->weight_ns - selection->tree->weight_ns / 100)
        screen_say(screen, STYLE_FAINT,
                   "Shares are of the %s in which threads ran or were held up, and not idle.",
                   whole);
}

static void print_finding(const Screen *screen, const Selection *selection, const Finding *finding,
                          unsigned number)
{
    g_autofree char *share = format_rough_share(finding->weight_ns, finding->whole_ns);
    g_autofree char *weight = weight_format(selection_recording(selection), finding->weight_ns);
    fputc('\n', screen->stream);
    if (finding->is_caveat && !finding->whole_ns)
        screen_say(screen, STYLE_WARM, "Caveat: %s", finding->title);
    else if (finding->is_caveat)
        screen_say(screen, STYLE_WARM, "Caveat: %s (affects %s)", finding->title, share);
    else
        screen_say(screen, STYLE_STRONG, "%u. %s: %s, %s", number, finding->title, share, weight);
    print_places(screen, selection, finding);
    screen_say(screen, STYLE_PLAIN, INDENT "Evidence: %s", finding->evidence);
    screen_say(screen, STYLE_PLAIN, INDENT "Remedy: %s", finding->remedy);
}

static void print_text(const Selection *selection, GPtrArray *findings, bool is_charged)
{
    const Recording *recording = selection_recording(selection);
    g_auto(Screen) screen = screen_open_paged();
    g_autofree char *detail = selection_total(selection);
    describe_selection(&screen, selection, NULL, detail);
    if (is_charged)
        screen_say(&screen, STYLE_WARM,
                   "--charge hides frames that findings go by: a cost may be missing or misnamed.");

    bool has_cost = findings->len && !((const Finding *)findings->pdata[0])->is_caveat;
    if (!recording_counts_time(recording))
        screen_say(&screen, STYLE_PLAIN,
                   "Findings are about time, and this recording counts %s. To see where those "
                   "are, run profctl report --by line.",
                   weight_noun(recording));
    else if (!has_cost)
        screen_say(&screen, STYLE_PLAIN,
                   "Nothing stands out among the costs that explain knows%s. To see where the time "
                   "went, run profctl report --by line%s.",
                   findings->len ? ", but mind the caveats" : "",
                   has_waits(selection) ? " --state all" : "");
    if (findings->len)
        print_whole(&screen, selection, findings->pdata[0]);
    for (unsigned i = 0; i < findings->len; i++)
        print_finding(&screen, selection, findings->pdata[i], i + 1);
}

/* Only filters on a recording with waits need the time of every sample. */
static Selection *read_selection(SelectionOptions *options, GError **error)
{
    options->states = STATES_WALL;
    options->may_be_empty = true;
    g_autoptr(Selection) selection = selection_options_read(options, NULL, error);
    if (!selection)
        return NULL;
    options->timed = has_waits(selection) && selection->applied->len;
    if (!selection->tree->samples) {
        g_autoptr(GPtrArray) findings = explanation_find(selection, NULL);
        options->may_be_empty = findings->len;
    }
    return options->timed || !options->may_be_empty ? selection_options_read(options, NULL, error)
                                                    : g_steal_pointer(&selection);
}

int verb_explain(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .operands = "",
        .summary = "Says in plain words what takes the time and what to do about it, largest\n"
                   "first. No sample is in two findings, so their shares add up. A recording\n"
                   "with --off-cpu also shows waiting for locks, for I/O and for a CPU.\n\n"
                   "Caveats follow: what keeps the profile from saying more.",
        .examples = "Examples:\n  profctl explain\n  profctl explain --since -1h --unit nginx\n",
    };
    const GOptionEntry entries[] = {G_OPTION_ENTRY_NULL};
    g_auto(SelectionOptions) options = {.state_help = ALL_STATES_HELP};
    g_auto(GStrv) operands = selection_options_parse(argv, &usage, entries, &options, error);
    if (!operands)
        return 2;
    g_autoptr(Selection) selection = read_selection(&options, error);
    if (!selection)
        return 1;

    g_autoptr(GPtrArray) findings =
        explanation_find(selection, (const char *const *)options.source_directories);
    if (options.json) {
        g_autoptr(json_t) document = selection_json(selection);
        json_object_set_new(document, "findings", explanation_json(selection->profile, findings));
        weight_json_print(selection_recording(selection), document);
    } else {
        print_text(selection, findings, options.charge != NULL);
    }
    return 0;
}
