/* profctl report: where the time went, as one flat table. */
#include "analysis/names.h"
#include "analysis/thread_breakdown.h"
#include "cli/describe.h"
#include "cli/format.h"
#include "cli/row_labels.h"
#include "cli/selection_options.h"
#include "cli/verbs.h"
#include "cli/weight.h"
#include "common/error.h"

#include <inttypes.h>

#define DEFAULT_ROWS 25

#define TIME_COLUMNS                                                                               \
    {"TOTAL", "total_ns", CELL_SHARE, false}, {"OWN", "own_ns", CELL_SHARE, true},                 \
    {                                                                                              \
        "SELF", "self_ns", CELL_SHARE, false                                                       \
    }
#define THREAD_COLUMNS                                                                             \
    {"SHARE", "weight_ns", CELL_SHARE, false},                                                     \
    {                                                                                              \
        "CPU", "weight_ns", CELL_DURATION, false                                                   \
    }

typedef struct {
    const char *name;
    bool of_threads;
    int grouping;        /* a ThreadGrouping or a Grouping */
    const char *keys[7]; /* what names a row in JSON */
    Column columns[7];
} View;

/* clang-format off */
static const View views[] = {
    {"function", false, GROUP_FUNCTION, {"module", "function", "name"},
     {TIME_COLUMNS, {"FUNCTION", "name", CELL_NAME, false}, {"MODULE", "module", CELL_PATH, false}}},
    {"line", false, GROUP_LINE, {"file", "line", "function", "name"},
     {TIME_COLUMNS, {"LINE", "place", CELL_NAME, false}, {"FUNCTION", "name", CELL_NAME, false}}},
    {"file", false, GROUP_FILE, {"file", "module"},
     {TIME_COLUMNS, {"FILE", "place", CELL_NAME, false}}},
    {"module", false, GROUP_MODULE, {"module"},
     {TIME_COLUMNS, {"MODULE", "place", CELL_NAME, false}}},
    {"symbol", false, GROUP_SYMBOL, {"module", "function", "symbol", "address", "file", "name"},
     {TIME_COLUMNS, {"SYMBOL", "place", CELL_NAME, false}, {"MODULE", "module", CELL_PATH, false}}},
    {"process", true, GROUP_PROCESS, {"process_id", "pid", "comm", "argv", "unit"},
     {THREAD_COLUMNS, {"PID", "pid", CELL_NUMBER, false}, {"COMM", "place", CELL_VALUE, false},
      {"UNIT", "unit", CELL_TEXT, true}, {"COMMAND", "argv", CELL_TEXT, true}}},
    {"thread", true, GROUP_THREAD, {"process_id", "pid", "tid", "comm"},
     {THREAD_COLUMNS, {"PID", "pid", CELL_NUMBER, false}, {"TID", "tid", CELL_NUMBER, false},
      {"COMM", "place", CELL_NAME, false}}},
    {"unit", true, GROUP_UNIT, {"unit"}, {THREAD_COLUMNS, {"UNIT", "place", CELL_NAME, false}}},
    {"host", true, GROUP_HOST, {"host"}, {THREAD_COLUMNS, {"HOST", "place", CELL_NAME, false}}},
};
/* clang-format on */

typedef struct {
    const View *view;
    BreakdownOrder order;
    unsigned limit;
    unsigned left_out; /* rows past the limit */
} Report;

/* All that may name a row. "place" is for the text. */
static json_t *code_row(const Profile *profile, const BreakdownRow *row, const char *label)
{
    const Place *place = &row->place;
    const char *module = row->one_module ? profile_module_of(profile, row->example)->path : NULL;
    g_autofree char *address = g_strdup_printf("0x%" PRIx64, place->address);
    g_autofree char *name = place->function ? name_short(place->function) : name_of_unnamed(module);
    return json_pack("{ss? ss? ss? ss? ss? so so so}", "module", place->module, "function",
                     place->function, "symbol", place->symbol, "file", place->file, "address",
                     place->address ? address : NULL, "line", json_known(place->line), "name",
                     json_text(name), "place", json_text(label));
}

static json_t *thread_row(const ProfileThread *thread, ThreadGrouping grouping)
{
    const char *comm = grouping == GROUP_PROCESS ? thread->process_comm : thread->comm;
    const char *place = grouping == GROUP_UNIT ? thread->unit : thread->host;
    if (grouping == GROUP_PROCESS || grouping == GROUP_THREAD)
        place = comm ?: thread->pid ? "" : "[other]";
    return json_pack("{sI so so ss? ss? ss? ss? ss}", "process_id", (json_int_t)thread->process_id,
                     "pid", json_known(thread->pid), "tid", json_known(thread->tid), "comm", comm,
                     "argv", thread->argv, "unit", thread->unit, "host", thread->host, "place",
                     place ?: "[none]");
}

/* Appends a row of `names` for the text, and of only the view's keys for JSON. */
static json_t *add_row(json_t *rows, json_t *names, const View *view, bool json)
{
    json_t *row = json ? json_object() : json_incref(names);
    for (const char *const *key = view->keys; json && *key; key++)
        json_object_set(row, *key, json_object_get(names, *key));
    json_array_append_new(rows, row);
    return row;
}

static json_t *rows_of_code(Report *report, const CallTree *tree, bool json)
{
    g_autoptr(Breakdown) breakdown = breakdown_new(tree, report->view->grouping);
    g_autoptr(GPtrArray) sorted = breakdown_sorted(breakdown, report->order);
    g_autoptr(GPtrArray) labels = row_labels(tree->profile, sorted, report->view->grouping);
    json_t *rows = json_array();
    for (unsigned i = 0; i < MIN(sorted->len, report->limit); i++) {
        const BreakdownRow *row = sorted->pdata[i];
        g_autoptr(json_t) names = code_row(tree->profile, row, labels->pdata[i]);
        cost_add_to_json(&row->cost, add_row(rows, names, report->view, json));
    }
    report->left_out = sorted->len - json_array_size(rows);
    return rows;
}

static json_t *rows_of_threads(Report *report, const Profile *profile, bool json)
{
    g_autoptr(GPtrArray) sorted = thread_breakdown(profile, report->view->grouping);
    json_t *rows = json_array();
    for (unsigned i = 0; i < MIN(sorted->len, report->limit); i++) {
        const ThreadRow *row = sorted->pdata[i];
        g_autoptr(json_t) names = thread_row(row->thread, report->view->grouping);
        json_t *object = add_row(rows, names, report->view, json);
        json_object_set_new(object, "samples", json_integer(row->samples));
        json_object_set_new(object, "weight_ns", json_integer(row->weight_ns));
    }
    report->left_out = sorted->len - json_array_size(rows);
    return rows;
}

static void print_text(const Report *report, const Selection *selection, const json_t *rows,
                       const Coverage *coverage)
{
    const CallTree *tree = selection->tree;
    const View *view = report->view;
    const Recording *recording = selection_recording(selection);
    g_autofree char *detail = selection_figures(selection);
    Column columns[G_N_ELEMENTS(view->columns)];
    memcpy(columns, view->columns, sizeof columns);
    if (view->of_threads)
        columns[1] =
            (Column){weight_heading(recording), "weight_ns", weight_cell(recording), false};

    g_auto(Screen) screen = screen_open_paged();
    describe_selection(&screen, selection, NULL, detail);
    table_print(&screen, columns, rows, tree->weight_ns);
    if (report->left_out) {
        g_autofree char *more = format_count(report->left_out);
        screen_say(&screen, STYLE_FAINT, "%s more; --limit 0 shows all.", more);
    }
    if (!view->of_threads && view->grouping != GROUP_MODULE)
        describe_gaps(&screen, tree, coverage,
                      view->grouping == GROUP_LINE || view->grouping == GROUP_FILE);
}

static void print_report(Report *report, const Selection *selection, bool json)
{
    g_autoptr(json_t) rows = report->view->of_threads
                                 ? rows_of_threads(report, selection->profile, json)
                                 : rows_of_code(report, selection->tree, json);
    g_auto(Coverage) coverage = coverage_measure(selection->tree);
    if (!json) {
        print_text(report, selection, rows, &coverage);
        return;
    }
    g_autoptr(json_t) document = selection_json(selection);
    json_object_set_new(document, "by", json_string(report->view->name));
    json_object_set(document, "rows", rows);
    json_object_set_new(document, "missing_symbols", gaps_json(&coverage));
    weight_json_print(selection_recording(selection), document);
}

static bool choose_view(Report *report, const char *by, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        if (g_str_equal(views[i].name, by ?: "function"))
            report->view = &views[i];
    return report->view || fail_usage(error,
                                      "cannot group by '%s'; --by takes function, line, file, "
                                      "module, symbol, process, thread, unit or host",
                                      by);
}

static bool choose_order(Report *report, const char *sort, GError **error)
{
    static const char *const names[] = {
        [ORDER_SELF] = "self", [ORDER_OWN] = "own", [ORDER_TOTAL] = "total"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        report->order = i;
        if (g_strcmp0(names[i], sort) == 0)
            return true;
    }
    return fail_usage(error, "cannot sort by '%s'; --sort takes self, own or total", sort);
}

static bool choose_limit(Report *report, const char *limit, bool json, GError **error)
{
    int rows = json ? 0 : DEFAULT_ROWS;
    if (!option_parse_limit("--limit", "rows", limit, &rows, error))
        return false;
    report->limit = rows ?: G_MAXINT;
    return true;
}

int verb_report(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .summary = "Shows where the time went.\n\n"
                   "SELF is time in the code itself. OWN adds the library code that your code\n"
                   "calls or inlines. TOTAL adds everything that it calls.",
        .examples = "WHAT is function, line, file, module, symbol, process, thread, unit or host.\n"
                    "\nExamples:\n  profctl report --by line\n"
                    "  profctl report --since -5min --unit nginx\n",
    };
    g_autofree char *by = NULL, *sort = NULL, *limit = NULL;
    const GOptionEntry entries[] = {
        {"by", 0, 0, G_OPTION_ARG_FILENAME, &by, "What a row is (function)", "WHAT"},
        {"sort", 0, 0, G_OPTION_ARG_FILENAME, &sort, "Order by self, own or total time", "KIND"},
        {"limit", 0, 0, G_OPTION_ARG_FILENAME, &limit, "Show N rows (25), or all for 0", "N"},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(SelectionOptions) options = {0};
    g_auto(GStrv) operands = selection_options_parse(argv, &usage, entries, &options, error);
    Report report = {0};
    if (!operands || !choose_view(&report, by, error) || !choose_order(&report, sort, error) ||
        !choose_limit(&report, limit, options.json, error))
        return 2;
    g_autoptr(Selection) selection = selection_options_read(&options, NULL, error);
    if (!selection)
        return 1;
    print_report(&report, selection, options.json);
    return 0;
}
