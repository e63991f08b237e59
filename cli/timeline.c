/* profctl timeline: how busy it was, when, and doing what. */
#include "cli/selection_options.h"
#include "cli/timeline/views.h"
#include "cli/timeline/words.h"
#include "cli/verbs.h"
#include "common/error.h"

#define TEXT_BINS 2048
#define JSON_BINS 256
#define MOST_BINS 100000
#define TEXT_ROWS 8
#define TEXT_LEAST_SHARE 0.01
#define JSON_ROWS 100

static bool choose_groups(GStrv words, TimelineRequest *request, GError **error)
{
    for (; words && *words; words++) {
        TimelineBy by = 0;
        while (by <= BY_SPAN && !g_str_equal(*words, group_names[by].singular))
            by++;
        if (by > BY_SPAN)
            return fail_usage(error,
                              "cannot group by '%s'; --by takes thread, function, span, process, "
                              "unit or host",
                              *words);
        request->groups |= 1 << by;
    }
    return true;
}

static bool choose_sizes(const char *bins, const char *limit, bool json, TimelineRequest *request,
                         GError **error)
{
    guint64 most_bins = json ? JSON_BINS : TEXT_BINS;
    if (bins && !g_ascii_string_to_unsigned(bins, 10, 1, MOST_BINS, &most_bins, NULL))
        return fail_usage(error, "'%s' is no number of bins; --bins takes 1 to %d", bins,
                          MOST_BINS);
    int rows = json ? JSON_ROWS : TEXT_ROWS;
    if (!option_parse_limit("--limit", "rows", limit, &rows, error))
        return false;
    request->least_share = json || limit ? 0 : TEXT_LEAST_SHARE;
    request->most_bins = most_bins;
    request->most_entries = rows ?: G_MAXINT;
    return true;
}

static bool show(const SelectionOptions *options, TimelineRequest request, GError **error)
{
    g_autoptr(Selection) selection = selection_options_read(options, NULL, error);
    if (!selection)
        return false;
    if (request.groups >> BY_SPAN & 1 && !selection->probes->spans->len) {
        g_autofree char *name = selection_name(selection);
        return fail(error, "no spans in %s; record with --span, or with profd.h in the program",
                    name);
    }
    request.groups = request.groups ?: timeline_usual_groups(selection);
    request.groups |= 1 << BY_PHASE | 1 << BY_MARK;
    g_autoptr(Timeline) timeline = timeline_new(selection, request);
    if (!timeline_read_silences(timeline, error))
        return false;
    if (options->json) {
        g_autoptr(json_t) document = timeline_json(timeline);
        json_print(document);
    } else {
        g_auto(Screen) screen = screen_open_paged();
        timeline_print(&screen, timeline);
    }
    return true;
}

int verb_timeline(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .summary = "Shows how busy it was, when, and doing what.\n\n"
                   "100% is one CPU. A function's row has the library code that it calls.",
        .examples = "WHAT is thread, function, span, process, unit or host.\n"
                    "\nExamples:\n  profctl timeline --by thread\n"
                    "  profctl timeline --since -2h --by unit\n",
    };
    g_auto(GStrv) by = NULL;
    g_autofree char *bins = NULL, *limit = NULL;
    const GOptionEntry entries[] = {
        {"by", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &by, "What a row is; may be repeated", "WHAT"},
        {"bins", 0, 0, G_OPTION_ARG_FILENAME, &bins, "Use at most N bins", "N"},
        {"limit", 0, 0, G_OPTION_ARG_FILENAME, &limit, "Show N rows of a kind (8), or all for 0",
         "N"},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(SelectionOptions) options = {
        .state_help = ALL_STATES_HELP, .states = STATES_WALL, .timed = true, .events = true};
    g_auto(GStrv) operands = selection_options_parse(argv, &usage, entries, &options, error);
    TimelineRequest request = {0};
    if (!operands || !choose_groups(by, &request, error) ||
        !choose_sizes(bins, limit, options.json, &request, error))
        return 2;
    if (request.groups >> BY_SPAN & 1)
        options.event_roles = 1 << PROBE_SPAN_START;
    return show(&options, request, error) ? 0 : 1;
}
