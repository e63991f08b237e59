/* profctl diff: what changed between two recordings. */
#include "analysis/matcher.h"
#include "cli/diff_view.h"
#include "cli/line_texts.h"
#include "cli/selection_options.h"
#include "cli/verbs.h"
#include "cli/weight.h"
#include "common/error.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

typedef struct {
    char *by;
    char *fail_above;
    char *limit;
    gboolean self;
} DiffOptions;

static void diff_options_clear(DiffOptions *options)
{
    g_free(options->by);
    g_free(options->fail_above);
    g_free(options->limit);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DiffOptions, diff_options_clear)

static bool refuse_lines(GStrv names, GError **error)
{
    for (; names && *names; names++) {
        g_autoptr(Matcher) matcher = matcher_new(*names);
        if (matcher_line(matcher))
            return fail_usage(
                error, "%s may be another line in each build; name its function, and use --by line",
                *names);
    }
    return true;
}

static bool check_options(const DiffOptions *options, const SelectionOptions *picks, DiffView *view,
                          GError **error)
{
    if (picks->recording || picks->since || picks->until)
        return fail_usage(error, "diff takes no --recording, --since or --until; name the two "
                                 "recordings as OLD and NEW");
    if (!refuse_lines(picks->focus, error) || !refuse_lines(picks->exclude, error) ||
        !refuse_lines(picks->charge, error))
        return false;
    view->by_line = g_strcmp0(options->by, "line") == 0;
    if (options->by && !view->by_line && !g_str_equal(options->by, "function"))
        return fail_usage(error, "diff cannot go --by %s; use function or line", options->by);
    view->by_self = options->self;
    view->limit = DIFF_DEFAULT_LIMIT;
    view->fail_above = INFINITY;
    return option_parse_limit("--limit", "rows", options->limit, &view->limit, error) &&
           option_parse_percent("--fail-above", options->fail_above, INFINITY, &view->fail_above,
                                error);
}

static Selection *read_side(SelectionOptions options, char *name, GError **error)
{
    options.recording = name;
    g_autoptr(Selection) selection = selection_options_read(&options, NULL, error);
    if (!selection)
        return NULL;
    const Recording *recording = selection_recording(selection);
    if (recording->continuous) {
        fail(error,
             "recording %" PRId64 " is the always-on profile, which has no runs to compare; "
             "name two that profctl record made",
             recording->id);
        return NULL;
    }
    if (!recording->runs) {
        fail(error, "recording %" PRId64 " has no whole run; record it again", recording->id);
        return NULL;
    }
    return g_steal_pointer(&selection);
}

static bool check_comparable(const Recording *old, const Recording *new, GError **error)
{
    if (old->id == new->id)
        return fail(error,
                    "OLD and NEW are both recording %" PRId64 "; a name stands for its "
                    "newest recording, and profctl list has the ids",
                    old->id);
    return g_strcmp0(old->event, new->event) == 0 ||
           fail(error,
                "recording %" PRId64 " samples %s and recording %" PRId64 " samples %s; "
                "record both with the same --event",
                old->id, old->event, new->id, new->event);
}

static bool check_waits(const DiffView *view, GError **error)
{
    const Recording *old = selection_recording(view->selections[OLD]);
    const Recording *new = selection_recording(view->selections[NEW]);
    unsigned states = weight_states(view->selections[OLD]);
    if (states != weight_states(view->selections[NEW]))
        return fail(error,
                    "recording %" PRId64 " has only time on the CPU; record both with --off-cpu, "
                    "or leave out --state",
                    old->off_cpu ? new->id : old->id);
    return states == STATES_CPU || !isfinite(view->fail_above) || MAX(old->runs, new->runs) > 1 ||
           fail(error, "--fail-above cannot tell a change in waits from noise in one run each; "
                       "record both with --repeat 5");
}

static DiffSide side_of(const Selection *selection, LineTexts *texts)
{
    const Recording *recording = selection_recording(selection);
    return (DiffSide){selection->profile, recording->runs, recording->period_ns, line_texts_get,
                      texts};
}

static bool compare(DiffView view, const SelectionOptions *options, GError **error)
{
    const char *const *directories = (const char *const *)options->source_directories;
    g_autoptr(LineTexts) old_texts = line_texts_new(view.selections[OLD], directories);
    g_autoptr(LineTexts) new_texts = line_texts_new(view.selections[NEW], directories);
    DiffRequest request = {
        .sides = {side_of(view.selections[OLD], old_texts),
                  side_of(view.selections[NEW], new_texts)},
        .states = weight_states(view.selections[OLD]),
        .by_line = view.by_line,
        .by_self = view.by_self,
    };
    g_autoptr(Diff) diff = diff_new(&request);
    view.diff = diff;
    if (options->json)
        diff_view_print_json(&view);
    else
        diff_view_print_text(&view);
    fflush(stdout);

    request.by_line = view.by_line = false;
    g_autoptr(Diff) functions =
        diff->by_line && isfinite(view.fail_above) ? diff_new(&request) : NULL;
    view.diff = functions ?: diff;
    return diff_view_check_limit(&view, error);
}

int verb_diff(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .operands = "OLD NEW",
        .summary =
            "Shows what changed between two recordings, given by id or name, and whether\n"
            "that is more than noise. Record each with --repeat 5 or more, so that the\n"
            "spread between runs is known.\n\n"
            "--fail-above exits with 1 if the total, or a function that had 5% of it, is\n"
            "slower beyond noise and by more than PERCENT of its old time. It never does if\n"
            "the total is faster beyond noise.",
        .examples = "Examples:\n  profctl diff --by line before after\n"
                    "  profctl diff --fail-above 10 main branch\n",
        .min_operands = 2,
        .max_operands = 2,
    };
    g_auto(DiffOptions) options = {0};
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry entries[] = {
        {"by", 0, 0, text, &options.by, "function (default) or line", "WHAT"},
        {"self", 0, 0, G_OPTION_ARG_NONE, &options.self, "Compare self time, not own time", NULL},
        {"limit", 0, 0, text, &options.limit, "Show N rows; 0 for all", "N"},
        {"fail-above", 0, 0, text, &options.fail_above, "Fail on a larger slowdown", "PERCENT"},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(SelectionOptions) picks = {0};
    g_auto(GStrv) operands = selection_options_parse(argv, &usage, entries, &picks, error);
    DiffView view = {0};
    if (!operands || !check_options(&options, &picks, &view, error))
        return 2;

    /* What is to be focused on, excluded or charged need only be in one of the two. */
    g_autoptr(Selection) old = read_side(picks, operands[OLD], NULL);
    picks.names_may_be_absent = old != NULL;
    g_autoptr(Selection) new = read_side(picks, operands[NEW], error);
    picks.names_may_be_absent = true;
    if (new && !old)
        old = read_side(picks, operands[OLD], error);
    if (!new || !old ||
        !check_comparable(selection_recording(old), selection_recording(new), error))
        return 1;
    view.selections[OLD] = old;
    view.selections[NEW] = new;
    return !check_waits(&view, error) || !compare(view, &picks, error);
}
