/* profctl annotate: the source with its cost. */
#include "cli/annotate/instructions.h"
#include "cli/cost_cells.h"
#include "cli/describe.h"
#include "cli/selection_options.h"
#include "cli/source_warnings.h"
#include "cli/verbs.h"
#include "cli/weight.h"

static json_t *line_json(const Annotation *annotation, const BreakdownRow *row)
{
    const char *text = source_line(annotation->source, row->place.line);
    json_t *line = json_pack("{so ss?}", "line", json_known(row->place.line), "text", text);
    const CallTree *tree = annotation->selection->tree;
    cost_add_to_json(tree, &row->cost, line);
    if (tree->waits || call_tree_has_waits(tree))
        json_object_set_new(line, "waits_in", waits_in_json(annotation->listing->callees, row));

    json_t *list = json_array();
    g_autoptr(GArray) callees = callees_of(annotation->listing->callees, row);
    for (unsigned i = 0; i < callees->len; i++) {
        const Callee *callee = &g_array_index(callees, Callee, i);
        json_array_append_new(list, json_pack("{so sI sb}", "name", json_text(callee->name),
                                              "weight_ns", (json_int_t)callee->weight_ns,
                                              "inserted", callee_is_inserted(callee, text)));
    }
    json_object_set_new(line, "callees", list);
    return line;
}

static json_t *advice_json(const OverheadAdvice *advice)
{
    const BreakdownRow *function = advice->function;
    g_autofree char *text = overhead_advice_text(advice);
    return json_pack("{ss ss sI sI sI so}", "kind", "call_overhead", "function",
                     function->place.function, "line", (json_int_t)advice->line, "weight_ns",
                     (json_int_t)cost_call_overhead_ns(&function->cost), "total_ns",
                     (json_int_t)function->cost.total_ns, "text", json_text(text));
}

/* Takes `members`. */
static void print_json(const Annotation *annotation, json_t *members)
{
    const Subject *subject = annotation->subject;
    json_t *warnings = json_array();
    for (unsigned i = 0; i < annotation->warnings->len; i++)
        json_array_append_new(warnings, json_text(annotation->warnings->pdata[i]));

    g_autoptr(json_t) document = selection_json(annotation->selection);
    json_object_update_new(
        document,
        json_pack("{ss? so so sI so}", "file", subject->file, "name", json_text(subject->function),
                  "source", json_text(annotation->source ? annotation->source->path : NULL),
                  "total_ns", (json_int_t)subject->total_ns, "warnings", warnings));
    json_object_set_new(document, "wait_ns",
                        wait_to_json(annotation->selection->tree, subject->wait_ns));
    json_object_update_new(document, members);
    weight_json_print(selection_recording(annotation->selection), document);
}

static json_t *listing_json(const Annotation *annotation)
{
    const Listing *listing = annotation->listing;
    json_t *lines = json_array(), *advice = json_array();
    for (unsigned i = 0; i < listing->lines->len; i++)
        json_array_append_new(lines, line_json(annotation, listing->lines->pdata[i]));
    for (unsigned i = 0; i < listing->advice->len; i++)
        json_array_append_new(advice,
                              advice_json(&g_array_index(listing->advice, OverheadAdvice, i)));
    return json_pack("{so so}", "lines", lines, "advice", advice);
}

static void show_lines(Annotation annotation, bool json, bool whole)
{
    g_autoptr(Listing) listing = listing_new(annotation.selection->tree, annotation.subject);
    annotation.listing = listing;
    if (json) {
        print_json(&annotation, listing_json(&annotation));
        return;
    }
    g_auto(Screen) screen = screen_open_paged();
    annotation_print_text(&screen, &annotation, whole);
}

static bool show_instructions(const Annotation *annotation, const SelectionOptions *options,
                              bool whole, GError **error)
{
    g_autoptr(Instructions) instructions =
        instructions_new(annotation, (const char *const *)options->source_directories,
                         whole || options->json, error);
    if (!instructions)
        return false;
    if (options->json) {
        print_json(annotation, json_pack("{so}", "functions", instructions_json(instructions)));
        return true;
    }
    g_auto(Screen) screen = screen_open_paged();
    instructions_print_text(&screen, instructions, whole);
    return true;
}

int verb_annotate(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .operands = "FILE|FUNCTION",
        .summary = "Shows source code with its cost. Any unambiguous end of a path names a file.\n"
                   "FILE:FUNCTION picks one of several functions with the same name.\n\n"
                   "OWN is the time on a line, with the library code that it calls or inlines.\n"
                   "TOTAL adds your own functions that it calls.\n"
                   "After record --off-cpu, WAIT is the time off the CPU under the line.",
        .examples = "Examples:\n  profctl annotate server.cpp\n"
                    "  profctl annotate --asm checksum\n"
                    "  profctl annotate --source-dir ~/src/server Parser::next\n",
        .min_operands = 1,
        .max_operands = 1,
    };
    gboolean whole = false, as_instructions = false;
    const GOptionEntry entries[] = {
        {"asm", 0, 0, G_OPTION_ARG_NONE, &as_instructions, "Show instructions under their lines",
         NULL},
        {"full", 0, 0, G_OPTION_ARG_NONE, &whole, "Also show the lines far from any cost", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(SelectionOptions) options = {0};
    g_auto(GStrv) operands = selection_options_parse(argv, &usage, entries, &options, error);
    if (!operands)
        return 2;
    g_autofree char *name = g_utf8_make_valid(operands[0], -1);
    g_autoptr(Selection) selection = read_with_waits(&options, name, error);
    if (!selection)
        return 1;
    g_autofree char *where = selection_name(selection);
    g_autoptr(Subject) subject =
        (as_instructions ? subject_find_code : subject_find)(selection->tree, name, where, error);
    if (!subject)
        return 1;

    g_autoptr(GError) problem = NULL;
    g_autoptr(Source) source =
        subject->file ? source_find(subject->file, selection_recording(selection)->uuid,
                                    (const char *const *)options.source_directories, &problem)
                      : NULL;
    g_autoptr(GPtrArray) warnings =
        subject->file ? source_warnings(subject, source, problem) : g_ptr_array_new();
    const Annotation annotation = {
        .selection = selection, .subject = subject, .source = source, .warnings = warnings};
    if (as_instructions)
        return show_instructions(&annotation, &options, whole, error) ? 0 : 1;
    show_lines(annotation, options.json, whole);
    return 0;
}
