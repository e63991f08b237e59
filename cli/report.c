/* profctl report: where the time went, as one flat table. */
#include "analysis/call_counts.h"
#include "analysis/names.h"
#include "analysis/thread_breakdown.h"
#include "cli/cost_cells.h"
#include "cli/describe.h"
#include "cli/format.h"
#include "cli/row_labels.h"
#include "cli/selection_options.h"
#include "cli/verbs.h"
#include "cli/weight.h"
#include "common/error.h"

#include <inttypes.h>

#define DEFAULT_ROWS 25

/* Beyond those, the text adds this many rows that wait much or are counted. */
#define MOST_EXTRA_ROWS 10
#define MOST_COLUMNS 12

typedef struct {
    const char *name;
    bool of_threads;
    int grouping;        /* a ThreadGrouping or a Grouping */
    const char *keys[7]; /* what names a row in JSON */
    Column columns[5];   /* and in the text */
} View;

/* clang-format off */
static const View views[] = {
    {"function", false, GROUP_FUNCTION, {"module", "function", "name"},
     {{"FUNCTION", "name", CELL_NAME, false}, {"MODULE", "module", CELL_PATH, false}}},
    {"line", false, GROUP_LINE, {"file", "line", "function", "name"},
     {{"LINE", "place", CELL_NAME, false}, {"FUNCTION", "name", CELL_NAME, false}}},
    {"file", false, GROUP_FILE, {"file", "module"},
     {{"FILE", "place", CELL_NAME, false}}},
    {"module", false, GROUP_MODULE, {"module"},
     {{"MODULE", "place", CELL_NAME, false}}},
    {"symbol", false, GROUP_SYMBOL, {"module", "function", "symbol", "address", "file", "name"},
     {{"SYMBOL", "place", CELL_NAME, false}, {"MODULE", "module", CELL_PATH, false}}},
    {"process", true, GROUP_PROCESS, {"process_id", "pid", "comm", "argv", "unit"},
     {{"PID", "pid", CELL_NUMBER, false}, {"COMM", "place", CELL_VALUE, false},
      {"UNIT", "unit", CELL_TEXT, true}, {"COMMAND", "argv", CELL_TEXT, true}}},
    {"thread", true, GROUP_THREAD, {"process_id", "pid", "tid", "comm"},
     {{"PID", "pid", CELL_NUMBER, false}, {"TID", "tid", CELL_NUMBER, false},
      {"COMM", "place", CELL_NAME, false}}},
    {"unit", true, GROUP_UNIT, {"unit"}, {{"UNIT", "place", CELL_NAME, false}}},
    {"host", true, GROUP_HOST, {"host"}, {{"HOST", "place", CELL_NAME, false}}},
};
/* clang-format on */

typedef struct {
    const View *view;
    BreakdownOrder order;
    unsigned limit;
    bool is_digest;    /* it is text, and no limit or order was asked for */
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

static bool is_by_function(const View *view)
{
    return !view->of_threads && view->grouping == GROUP_FUNCTION;
}

/* With waits, a row without heat is mostly the way to the scheduler, and repeats its caller's. */
static bool is_telling(const CallTree *tree, const BreakdownRow *row)
{
    if (call_tree_has_waits(tree))
        return row->heat_ns > tree->weight_ns / 1000;
    return row->cost.total_ns && (!tree->waits || row->heat_ns || row->example->own);
}

static GPtrArray *choose_rows(Report *report, const Breakdown *breakdown)
{
    const CallTree *tree = breakdown->tree;
    g_autoptr(GPtrArray) sorted = breakdown_sorted(breakdown, report->order);
    GPtrArray *chosen = g_ptr_array_new();
    for (unsigned i = 0, extra = 0; i < sorted->len; i++) {
        const BreakdownRow *row = sorted->pdata[i];
        bool stands_out = row->cost.is_counted ||
                          (tree->waits && row->wait_heat_ns > tree->waits->weight_ns / 100);
        bool fits = i < report->limit;
        if (!report->is_digest ? fits
                               : (fits && is_telling(tree, row)) ||
                                     (stands_out && (fits || extra++ < MOST_EXTRA_ROWS)))
            g_ptr_array_add(chosen, (void *)row);
    }
    report->left_out = sorted->len - chosen->len;
    return chosen;
}

static void add_calls(json_t *object, const Selection *selection, const Cost *cost, bool json)
{
    json_object_set_new(object, "calls",
                        cost->is_counted ? json_integer(cost->calls) : json_null());
    if (json)
        return;
    g_autofree char *per_call = per_call_text(selection, cost);
    json_object_set_new(object, "per_call", json_string(per_call));
}

static json_t *rows_of_code(Report *report, const Selection *selection, bool json)
{
    const CallTree *tree = selection->tree;
    const View *view = report->view;
    g_autoptr(Breakdown) breakdown = is_by_function(view) ? call_counts_breakdown(selection)
                                                          : breakdown_new(tree, view->grouping);
    g_autoptr(Callees) callees = wait_callees_new(breakdown);
    g_autoptr(GPtrArray) chosen = choose_rows(report, breakdown);
    g_autoptr(GPtrArray) labels = row_labels(tree->profile, chosen, view->grouping);
    json_t *rows = json_array();
    for (unsigned i = 0; i < chosen->len; i++) {
        const BreakdownRow *row = chosen->pdata[i];
        g_autoptr(json_t) names = code_row(tree->profile, row, labels->pdata[i]);
        json_t *object = add_row(rows, names, view, json);
        cost_add_to_json(tree, &row->cost, object);
        if (is_by_function(view))
            add_calls(object, selection, &row->cost, json);
        g_autofree char *waits_in = callees && !json ? waits_in_text(callees, tree, row) : NULL;
        if (callees)
            json_object_set_new(object, "waits_in",
                                json ? waits_in_json(callees, row) : json_text(waits_in));
    }
    return rows;
}

/* Those that were read, whether or not they are in the weights. */
static unsigned known_states(const Selection *selection)
{
    return selection->tree->waits ? STATES_WALL : weight_states(selection);
}

static void add_states(json_t *object, const Selection *selection, const ThreadRow *row)
{
    for (ThreadState state = STATE_CPU; state <= STATE_RUNNABLE; state++) {
        g_autofree char *key = g_strconcat(thread_state_name(state), "_ns", NULL);
        bool is_known = known_states(selection) & 1U << state &&
                        recording_counts_time(selection_recording(selection));
        json_object_set_new(object, key,
                            is_known ? json_integer(row->state_ns[state]) : json_null());
    }
    json_object_set_new(object, "wait_ns", wait_to_json(selection->tree, thread_row_wait_ns(row)));
}

static json_t *rows_of_threads(Report *report, const Selection *selection, bool json)
{
    g_autoptr(GPtrArray) sorted =
        thread_breakdown_of(selection->profile, report->view->grouping, selection->states);
    json_t *rows = json_array();
    for (unsigned i = 0; i < MIN(sorted->len, report->limit); i++) {
        const ThreadRow *row = sorted->pdata[i];
        g_autoptr(json_t) names = thread_row(row->thread, report->view->grouping);
        json_t *object = add_row(rows, names, report->view, json);
        json_object_set_new(object, "samples", json_integer(row->samples));
        json_object_set_new(object, "weight_ns", json_integer(row->weight_ns));
        add_states(object, selection, row);
    }
    report->left_out = sorted->len - json_array_size(rows);
    return rows;
}

/* Each of these two gives the end of what it has added. */
static Column *add_thread_columns(Column *next, const Selection *selection)
{
    *next++ = (Column){"SHARE", "weight_ns", CELL_SHARE, true};
    *next++ = (Column){weight_selected_heading(selection), "weight_ns",
                       weight_cell(selection_recording(selection)), false};
    if (weight_states(selection) == STATES_WALL)
        *next++ = (Column){"CPU", "cpu_ns", CELL_DURATION, false};
    if (known_states(selection) == STATES_WALL) {
        *next++ = (Column){"BLOCKED", "blocked_ns", CELL_WAIT, false};
        *next++ = (Column){"RUNNABLE", "runnable_ns", CELL_WAIT, false};
    }
    return next;
}

static Column *add_code_columns(Column *next, const CallTree *tree, const char *per_call)
{
    const Column columns[] = {
        {"TOTAL", "total_ns", CELL_SHARE, true},
        {"OWN", "own_ns", CELL_SHARE, true},
        {"SELF", "self_ns", CELL_SHARE, tree->states != STATES_CPU},
        {"WAIT", "wait_ns", CELL_WAIT, true},
        {"CALLS", "calls", CELL_COUNT, true},
        {per_call, "per_call", CELL_FIGURE, true},
    };
    return mempcpy(next, columns, sizeof columns);
}

static void print_table(const Screen *screen, const View *view, const Selection *selection,
                        const json_t *rows)
{
    Column columns[MOST_COLUMNS] = {0};
    g_autofree char *per_call = per_call_heading(selection);
    Column *next = view->of_threads ? add_thread_columns(columns, selection)
                                    : add_code_columns(columns, selection->tree, per_call);
    for (const Column *column = view->columns; column->heading; column++)
        *next++ = *column;
    *next = (Column){"WAITS IN", "waits_in", CELL_TEXT, true};
    table_print(screen, columns, rows, selection->tree->weight_ns);
}

static void print_text(const Report *report, const Selection *selection, const json_t *rows,
                       const Coverage *coverage)
{
    const View *view = report->view;
    g_autofree char *detail = selection_figures(selection);
    g_auto(Screen) screen = screen_open_paged();
    describe_selection(&screen, selection, NULL, detail);
    print_table(&screen, view, selection, rows);
    if (report->left_out) {
        g_autofree char *more = format_count(report->left_out);
        screen_say(&screen, STYLE_FAINT, "%s more; --limit 0 shows all.", more);
    }
    if (is_by_function(view))
        describe_calls(&screen, selection);
    if (!view->of_threads && view->grouping != GROUP_MODULE)
        describe_gaps(&screen, selection->tree, coverage,
                      view->grouping == GROUP_LINE || view->grouping == GROUP_FILE);
    describe_waiting(&screen, selection);
}

static void print_report(Report *report, const Selection *selection, bool json)
{
    g_autoptr(json_t) rows = report->view->of_threads ? rows_of_threads(report, selection, json)
                                                      : rows_of_code(report, selection, json);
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
    static const char *const names[] = {[ORDER_SELF] = "self",
                                        [ORDER_OWN] = "own",
                                        [ORDER_TOTAL] = "total",
                                        [ORDER_CALLS] = "calls"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        report->order = i;
        if (g_strcmp0(names[i], sort) == 0)
            return i != ORDER_CALLS || is_by_function(report->view) ||
                   fail_usage(error, "only functions have calls; leave out --by");
    }
    return fail_usage(error, "cannot sort by '%s'; --sort takes self, own, total or calls", sort);
}

static bool choose_limit(Report *report, const char *limit, bool json, GError **error)
{
    int rows = json ? 0 : DEFAULT_ROWS;
    if (!option_parse_limit("--limit", "rows", limit, &rows, error))
        return false;
    report->limit = rows ?: G_MAXINT;
    report->is_digest = !json && !limit && report->order == ORDER_HOTTEST;
    return true;
}

int verb_report(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .summary = "Shows where the time went.\n\n"
                   "SELF is time in the code itself. OWN adds the library code that your code\n"
                   "calls or inlines. TOTAL adds everything that it calls.\n"
                   "After record --off-cpu, WAIT is the time off the CPU under that code.",
        .examples = "WHAT is function, line, file, module, symbol, process, thread, unit or host.\n"
                    "\nExamples:\n  profctl report --by line\n"
                    "  profctl report --state blocked --by line\n"
                    "  profctl report --since -5min --unit nginx\n",
    };
    g_autofree char *by = NULL, *sort = NULL, *limit = NULL;
    const GOptionEntry entries[] = {
        {"by", 0, 0, G_OPTION_ARG_FILENAME, &by, "What a row is (function)", "WHAT"},
        {"sort", 0, 0, G_OPTION_ARG_FILENAME, &sort,
         "Order by self, own or total time, or by calls", "KIND"},
        {"limit", 0, 0, G_OPTION_ARG_FILENAME, &limit, "Show N rows (25), or all for 0", "N"},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(SelectionOptions) options = {0};
    g_auto(GStrv) operands = selection_options_parse(argv, &usage, entries, &options, error);
    Report report = {0};
    if (!operands || !choose_view(&report, by, error) || !choose_order(&report, sort, error) ||
        !choose_limit(&report, limit, options.json, error))
        return 2;
    g_autoptr(Selection) selection =
        is_by_function(report.view) ? read_samples_or_calls(read_with_waits, &options, NULL, error)
                                    : read_with_waits(&options, NULL, error);
    if (!selection)
        return 1;
    print_report(&report, selection, options.json);
    return 0;
}
