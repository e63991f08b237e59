#include "cli/top/views.h"

#include "analysis/names.h"
#include "analysis/thread_breakdown.h"
#include "cli/annotation.h"
#include "cli/cost_cells.h"
#include "cli/describe.h"
#include "cli/format.h"
#include "cli/source_warnings.h"
#include "cli/weight.h"

#include <inttypes.h>

#define ALL_PROCESSES "all"

/* The feed's selection with one process's samples. It borrows all but its totals and its tree. */
typedef struct {
    Selection selection;
    Profile profile;
    char *title;
} Process;

static char *process_key(const ProfileThread *thread)
{
    return g_strdup_printf("%" PRId64, thread->process_id);
}

static char *function_key(const BreakdownRow *row)
{
    return g_strdup_printf("%s\n%s", row->place.module ?: "", row->place.function ?: "");
}

static void process_open(Process *process, const Selection *whole, const char *key)
{
    bool all = g_str_equal(key, ALL_PROCESSES);
    int64_t process_id = g_ascii_strtoll(key, NULL, 10);
    const ProfileThread *example = NULL;
    GArray *totals = g_array_new(false, false, sizeof(ProfileTotal));
    for (unsigned i = 0; i < whole->profile->totals->len; i++) {
        const ProfileTotal *total = &g_array_index(whole->profile->totals, ProfileTotal, i);
        const ProfileThread *thread = profile_thread(whole->profile, total->thread);
        if (all || thread->process_id == process_id) {
            g_array_append_vals(totals, total, 1);
            example = thread;
        }
    }
    *process = (Process){.selection = *whole, .profile = *whole->profile};
    process->profile.totals = totals;
    process->selection.profile = &process->profile;
    process->selection.tree = call_tree_new_of(&process->profile, whole->states);
    if (whole->tree->waits)
        call_tree_add_waits(process->selection.tree);
    process->title = all || !example
                         ? g_strdup("all processes")
                         : g_strdup_printf("%s (%u)", example->process_comm ?: "?", example->pid);
}

static void process_clear(Process *process)
{
    call_tree_free(process->selection.tree);
    g_array_unref(process->profile.totals);
    g_free(process->title);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Process, process_clear)

/* Each of `rows` has a "key". */
static void print_table(Sheet *sheet, const Selection *selection, const char *title,
                        const Column *columns, const json_t *rows)
{
    int64_t whole = selection->tree->weight_ns;
    g_autofree char *total = selection_total(selection);
    describe_selection(&sheet->screen, selection, title, total);
    unsigned first_line = sheet_count_lines(sheet) + 1;
    table_print(&sheet->screen, columns, rows, whole);
    for (unsigned i = 0; i < json_array_size(rows); i++) {
        const json_t *key = json_object_get(json_array_get(rows, i), "key");
        sheet_add_row(sheet, first_line + i, g_strdup(json_string_value(key)));
    }
}

static void print_processes(Sheet *sheet, const Selection *selection)
{
    const Recording *recording = selection_recording(selection);
    const Column columns[] = {
        {"SHARE", "weight", CELL_SHARE, false},
        {weight_selected_heading(selection), "weight", weight_cell(recording), false},
        {"WAIT", "wait_ns", CELL_WAIT, true},
        {"PID", "pid", CELL_NUMBER, false},
        {"COMM", "comm", CELL_NAME, false},
        {"UNIT", "unit", CELL_TEXT, true},
        {"COMMAND", "argv", CELL_TEXT, true},
        {0},
    };
    g_autoptr(GPtrArray) sorted =
        thread_breakdown_of(selection->profile, GROUP_PROCESS, selection->states);
    const CallTree *tree = selection->tree;
    g_autoptr(json_t) rows = json_array();
    if (sorted->len > 1)
        json_array_append_new(rows,
                              json_pack("{ss ss sI sI}", "key", ALL_PROCESSES, "comm", "[all]",
                                        "weight", (json_int_t)tree->weight_ns, "wait_ns",
                                        (json_int_t)(tree->waits ? tree->waits->weight_ns : 0)));
    sheet->opening_row = json_array_size(rows);
    for (unsigned i = 0; i < sorted->len; i++) {
        const ThreadRow *row = sorted->pdata[i];
        const ProfileThread *thread = row->thread;
        g_autofree char *key = process_key(thread);
        json_array_append_new(rows, json_pack("{ss so sI so ss? ss? ss?}", "key", key, "wait_ns",
                                              wait_to_json(tree, thread_row_wait_ns(row)), "weight",
                                              (json_int_t)row->weight_ns, "pid",
                                              json_known(thread->pid), "comm", thread->process_comm,
                                              "unit", thread->unit, "argv", thread->argv));
    }
    print_table(sheet, selection, NULL, columns, rows);
}

static void print_functions(Sheet *sheet, const Process *process, const Breakdown *functions,
                            BreakdownOrder order)
{
    static const Column columns[] = {
        {"TOTAL", "total_ns", CELL_SHARE, false},  {"OWN", "own_ns", CELL_SHARE, true},
        {"SELF", "self_ns", CELL_SHARE, false},    {"WAIT", "wait_ns", CELL_WAIT, true},
        {"FUNCTION", "name", CELL_NAME, false},    {"MODULE", "module", CELL_PATH, false},
        {"WAITS IN", "waits_in", CELL_TEXT, true}, {0},
    };
    g_autoptr(Callees) callees = wait_callees_new(functions);
    g_autoptr(GPtrArray) sorted = breakdown_sorted(functions, order);
    g_autoptr(json_t) rows = json_array();
    for (unsigned i = 0; i < sorted->len; i++) {
        const BreakdownRow *row = sorted->pdata[i];
        g_autofree char *key = function_key(row);
        g_autofree char *name = name_of_frame(&process->profile, row->example);
        json_t *object = json_pack("{ss so ss?}", "key", key, "name", json_text(name), "module",
                                   row->place.module);
        cost_add_to_json(functions->tree, &row->cost, object);
        g_autofree char *waits_in = callees ? waits_in_text(callees, functions->tree, row) : NULL;
        json_object_set_new(object, "waits_in", json_text(waits_in));
        json_array_append_new(rows, object);
    }
    print_table(sheet, &process->selection, process->title, columns, rows);
}

static const BreakdownRow *find_function(const Breakdown *functions, const char *wanted)
{
    for (unsigned i = 0; i < functions->rows->len; i++) {
        const BreakdownRow *row = breakdown_row(functions, i);
        g_autofree char *key = function_key(row);
        if ((row->cost.total_ns || row->cost.wait_ns) && g_str_equal(key, wanted))
            return row;
    }
    return NULL;
}

/* The tree that has the function: one that only waited is not in that of the CPU. */
static const CallTree *tree_with(const Breakdown *functions, const BreakdownRow *function)
{
    return function->cost.total_ns ? functions->tree : functions->tree->waits;
}

/* Static functions of one name share a row. This gives the file of the one with the most time. */
static const char *hottest_file(const Breakdown *functions, const BreakdownRow *function)
{
    const CallTree *tree = tree_with(functions, function);
    const char *file = NULL;
    int64_t most_ns = 0;
    for (uint32_t i = 1; i < tree->count; i++) {
        const ProfileLocation *location = call_tree_location(tree, i);
        for (uint32_t index = location->innermost; index <= location->outermost; index++) {
            const ProfileFrame *frame = profile_frame(tree->profile, index);
            if (frame->file && tree->nodes[i].total_ns > most_ns &&
                breakdown_row(functions, functions->row_of_frame[index]) == function) {
                file = frame->file;
                most_ns = tree->nodes[i].total_ns;
            }
        }
    }
    return file;
}

typedef struct {
    Sheet *sheet;
    int64_t most_ns;
} SourceRows;

static void add_source_row(int64_t line, const Cost *cost, void *context)
{
    SourceRows *rows = context;
    if (cost->total_ns > rows->most_ns) {
        rows->most_ns = cost->total_ns;
        rows->sheet->opening_row = rows->sheet->rows->len;
    }
    sheet_add_row(rows->sheet, sheet_count_lines(rows->sheet), g_strdup_printf("%" PRId64, line));
}

static void print_source(Sheet *sheet, const Selection *selection, const Subject *subject,
                         GStrv directories)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(Source) source = source_find(subject->file, selection_recording(selection)->uuid,
                                           (const char *const *)directories, &problem);
    g_autoptr(GPtrArray) warnings = source_warnings(subject, source, problem);
    g_autoptr(Listing) listing = listing_new(selection->tree, subject);
    const Annotation annotation = {
        .selection = selection,
        .subject = subject,
        .listing = listing,
        .source = source,
        .warnings = warnings,
        .before_line = add_source_row,
        .context = &(SourceRows){.sheet = sheet},
    };
    annotation_print_text(&sheet->screen, &annotation, true);
}

/* For a library's function whose source file is missing: the user's frame that most leads to it, or
 * 0.
 */
static uint32_t stand_in(const Process *process, const Breakdown *functions,
                         const BreakdownRow *function, GStrv directories)
{
    const char *file = hottest_file(functions, function);
    if (!file || function->example->own)
        return 0;
    g_autoptr(Source) source = source_find(file, selection_recording(&process->selection)->uuid,
                                           (const char *const *)directories, NULL);
    if (source)
        return 0;
    const CallTree *tree = tree_with(functions, function);
    const CallNode *most = tree->nodes;
    for (uint32_t i = 1; i < tree->count; i++) {
        const CallNode *node = &tree->nodes[i];
        const ProfileLocation *location = call_tree_location(tree, i);
        for (uint32_t index = location->innermost; index <= location->outermost; index++)
            if (breakdown_row(functions, functions->row_of_frame[index]) == function &&
                profile_frame(tree->profile, node->own_frame)->file &&
                (!most->own_frame || node->total_ns > most->total_ns))
                most = node;
    }
    return most->own_frame;
}

static void print_function(Sheet *sheet, const Process *process, const Breakdown *functions,
                           const char *key, GStrv directories)
{
    const BreakdownRow *function = find_function(functions, key);
    if (!function) {
        screen_say(&sheet->screen, STYLE_WARM, "That function has no recent samples.");
        return;
    }
    uint32_t caller = stand_in(process, functions, function, directories);
    if (caller) {
        g_autofree char *callee = name_of_frame(&process->profile, function->example);
        screen_say(&sheet->screen, STYLE_WARM,
                   "%s has no source here. This is its nearest caller in your code.", callee);
        function = breakdown_row(functions, functions->row_of_frame[caller]);
    }
    if (!function->place.function) {
        const ProfileModule *module = profile_module_of(&process->profile, function->example);
        g_autofree char *gap = symbol_gap_describe(module, function->example->own);
        screen_say(&sheet->screen, STYLE_WARM, "No source: %s %s.", module->path ?: "it", gap);
        return;
    }
    const char *file = hottest_file(functions, function);
    g_autofree char *name =
        g_strconcat(file ?: "", file ? ":" : "", function->place.function, NULL);
    g_autoptr(GError) problem = NULL;
    g_autoptr(Subject) subject = subject_find(functions->tree, name, process->title, &problem);
    if (subject)
        print_source(sheet, &process->selection, subject, directories);
    else
        screen_say(&sheet->screen, STYLE_WARM, "%s", problem->message);
}

static void print_in_process(Sheet *sheet, const Feed *feed, const Trail *trail)
{
    g_auto(Process) process = {0};
    process_open(&process, feed->selection, trail->keys[VIEW_PROCESSES]);
    if (!process.profile.totals->len) {
        screen_say(&sheet->screen, STYLE_WARM, "That process has no recent samples.");
        return;
    }
    g_autoptr(Breakdown) functions = breakdown_new(process.selection.tree, GROUP_FUNCTION);
    if (trail->view == VIEW_FUNCTIONS)
        print_functions(sheet, &process, functions, trail->order);
    else
        print_function(sheet, &process, functions, trail->keys[VIEW_FUNCTIONS],
                       feed->options->source_directories);
}

Sheet *view_print(const Feed *feed, const Trail *trail, int width)
{
    Sheet *sheet = sheet_new(width);
    if (!feed->selection)
        screen_say(&sheet->screen, STYLE_WARM, "Waiting: %s", feed->problem->message);
    else if (trail->view == VIEW_PROCESSES)
        print_processes(sheet, feed->selection);
    else
        print_in_process(sheet, feed, trail);
    sheet_count_lines(sheet);
    return sheet;
}
