/* Instructions in the order of their addresses, each run of them under its line of source. */
#include "cli/annotate/instructions.h"

#include "analysis/names.h"
#include "cli/format.h"
#include "cli/weight.h"
#include "common/text.h"

#include <inttypes.h>

enum {
    CONTEXT_ROWS = 6,
    SHORT_FUNCTION_ROWS = 48, /* is shown whole */
    SHARES_WIDTH = 2 * (ANNOTATION_SHARE_WIDTH + 1),
    NOTE_COLUMN = 58,
};

typedef struct {
    const Screen *screen;
    const Instructions *instructions;
    const CallTree *tree;
    const AssemblyFunction *function;
    const AssemblyRow *previous; /* the row above, unless there is a gap */
} Page;

static int margin_width(const Page *page)
{
    return SHARES_WIDTH + annotation_wait_width(page->tree);
}

static bool is_worth_seeing(const AssemblyFunction *function, const AssemblyRow *row)
{
    return row->is_subject && ((row->total_ns && row->total_ns >= function->subject_ns / 1000) ||
                               (row->wait_ns && row->wait_ns >= function->wait_ns / 1000));
}

static bool *choose_rows(const AssemblyFunction *function, bool whole)
{
    unsigned count = function->rows->len;
    bool *shown = g_new0(bool, count);
    for (unsigned i = 0; i < count; i++) {
        const AssemblyRow *row = assembly_row(function, i);
        if (whole || count <= SHORT_FUNCTION_ROWS || is_worth_seeing(function, row))
            for (unsigned near = i - MIN(i, CONTEXT_ROWS); near < MIN(i + 3, count); near++)
                shown[near] = true;
    }
    return shown;
}

static void put_fitted(const Page *page, Style style, const char *text, int width, Cut cut)
{
    g_autofree char *printable = text_printable(text);
    g_autofree char *fitted = text_fit(printable, width, cut);
    screen_put(page->screen, style, fitted);
    fputc('\n', page->screen->stream);
}

static void print_source(const Page *page, const Frame *frame)
{
    const Frame *above =
        page->previous ? instructions_frame(page->instructions, page->previous) : &(Frame){0};
    if (above->line == frame->line && g_strcmp0(above->file, frame->file) == 0)
        return;
    const char *file = page->instructions->annotation->subject->file;
    g_autoptr(GString) line = g_string_new(NULL);
    if (frame->file && g_strcmp0(frame->file, file) != 0)
        g_string_printf(line, "%s:", name_base(frame->file));
    if (frame->line)
        g_string_append_printf(line, "%u", frame->line);
    else
        g_string_append_c(line, '?');
    g_autofree char *code =
        format_source(instructions_source_line(page->instructions, frame) ?: "");
    if (*g_strstrip(code))
        g_string_append_printf(line, "  %s", code);
    fprintf(page->screen->stream, "%*s", margin_width(page), "");
    put_fitted(page, STYLE_STRONG, line->str, page->screen->width - margin_width(page), CUT_END);
}

/* The function that the line calls, and that was inlined; or NULL. */
static const char *inlined_callee(const Page *page, const AssemblyRow *row)
{
    const Frame *frame = instructions_frame(page->instructions, row);
    return frame == (Frame *)row->location->frames->data ? NULL : frame[-1].function;
}

static char *note_of(const Page *page, const AssemblyRow *row)
{
    InstructionPart part = row->location->part;
    const char *inlined = inlined_callee(page, row);
    g_autoptr(GStrvBuilder) notes = g_strv_builder_new();
    if (row->target) {
        g_autofree char *name = name_short(row->target);
        g_strv_builder_add(notes, name);
    }
    if (part == PART_PROLOGUE || part == PART_EPILOGUE || row->is_return)
        g_strv_builder_add(notes, instruction_part_name(part));
    if (row->is_skid)
        g_strv_builder_add(notes, "skid");
    if (inlined && !(page->previous && !g_strcmp0(inlined, inlined_callee(page, page->previous)))) {
        g_autofree char *name = name_short(inlined);
        g_autofree char *note = g_strconcat("inlined ", name, NULL);
        g_strv_builder_add(notes, note);
    }
    g_auto(GStrv) list = g_strv_builder_end(notes);
    return g_strjoinv(", ", list);
}

static void print_row(const Page *page, const AssemblyRow *row)
{
    const Screen *screen = page->screen;
    print_source(page, instructions_frame(page->instructions, row));
    annotation_print_share(screen, page->tree, row->total_ns, false);
    annotation_print_share(screen, page->tree, row->self.weight_ns, true);
    annotation_print_wait(screen, page->tree, row->wait_ns);
    g_autofree char *address = g_strdup_printf("%8" PRIx64 "  ", row->address);
    screen_put(screen, STYLE_FAINT, address);

    int indent = margin_width(page) + (int)strlen(address);
    g_autofree char *text = assembly_text(page->function, row);
    g_autofree char *fitted = text_fit(text, screen->width - indent, CUT_END);
    screen_put(screen, STYLE_PLAIN, fitted);
    g_autofree char *note = note_of(page, row);
    screen_end_with_note(screen, indent + text_width(fitted),
                         NOTE_COLUMN + annotation_wait_width(page->tree), indent + 2, note);
}

static void print_function(Page *page, bool whole)
{
    const AssemblyFunction *function = page->function;
    g_autofree char *name = name_short(function->function ?: "Code without a name");
    g_autofree char *title =
        g_strdup_printf("%s in %s", name, name_base(function->module->path ?: "no binary"));
    annotation_print_share(page->screen, page->tree, function->subject_ns, false);
    put_fitted(page, STYLE_STRONG, title, page->screen->width - SHARES_WIDTH / 2, CUT_MIDDLE);
    if (function->problem)
        screen_say(page->screen, STYLE_WARM, "%*sNo instructions: %s.", SHARES_WIDTH / 2, "",
                   function->problem);

    g_autofree bool *shown = choose_rows(function, whole);
    for (unsigned i = 0; i < function->rows->len; i++) {
        if (shown[i])
            print_row(page, assembly_row(function, i));
        else if (i == 0 || shown[i - 1])
            screen_say(page->screen, STYLE_FAINT, "%*s", margin_width(page) + 8, "...");
        page->previous = shown[i] ? assembly_row(function, i) : NULL;
    }
}

static const char *where_samples_land(const Selection *selection)
{
    if (!(weight_states(selection) & STATES_CPU))
        return "A wait is in the TOTAL of the call, or of the instruction, at which the thread "
               "left the CPU.";
    const Recording *recording = selection_recording(selection);
    const SampledEvent *event = sampled_event_find(recording->event, NULL);
    if (recording_counts_time(recording))
        return "A timer sample lands on the instruction after the slow one: look at the one that "
               "ran just before a high SELF.";
    if (event && sampled_event_is_exact(event))
        return "A fault's sample is on the very instruction that caused it.";
    return "A counter's sample lands some instructions after the one that caused it.";
}

void instructions_print_text(const Screen *screen, const Instructions *instructions, bool whole)
{
    const Selection *selection = instructions->annotation->selection;
    annotation_print_title(screen, instructions->annotation);
    annotation_print_headings(screen, selection->tree, "SELF", "ADDRESS", 8);
    for (unsigned i = 0; i < instructions->functions->len; i++) {
        Page page = {screen, instructions, selection->tree, instructions->functions->pdata[i],
                     NULL};
        print_function(&page, whole);
        fputc('\n', screen->stream);
    }
    if (instructions->left_out)
        screen_say(screen, STYLE_FAINT, "--full adds %u function%s with under 1%% of it.",
                   instructions->left_out, instructions->left_out == 1 ? "" : "s");
    screen_say(screen, STYLE_FAINT, "%s", where_samples_land(selection));
}
