/* Source with its cost in the margin, and notes on the right. */
#include "cli/annotation.h"

#include "analysis/names.h"
#include "analysis/overhead.h"
#include "cli/cost_cells.h"
#include "cli/describe.h"
#include "cli/format.h"

#include <inttypes.h>

#define CONTEXT_LINES 3
#define MOST_CALLEES 3
#define MOST_TITLE_NAME 32
#define MOST_NOTE_COLUMN 64
#define WAIT_WIDTH 7

typedef struct {
    const Annotation *annotation;
    const Screen *screen;
    int number_width;
    int margin_width;
    int note_column;
    int64_t least_mark_ns;
    bool marked_skid;
    bool marked_return;
    bool marked_no_line;
} Page;

/* Lines first..last, both included. */
typedef struct {
    int64_t first;
    int64_t last;
} Stretch;

char *overhead_advice_text(const OverheadAdvice *advice)
{
    const Cost *cost = &advice->function->cost;
    g_autofree char *share = format_rough_share(cost_call_overhead_ns(cost), cost->total_ns);
    g_autofree char *name = name_short(advice->function->place.function);
    const char *remedy = overhead_remedy(advice->recursive);
    return g_strdup_printf("%s of %s is entry and exit. %s", share, name, remedy);
}

static bool add_mark(const Page *page, GString *note, const char *name, int64_t weight_ns)
{
    if (weight_ns < page->least_mark_ns)
        return false;
    g_autofree char *share = format_share(weight_ns, page->annotation->selection->tree->weight_ns);
    g_string_append_printf(note, "%s%s %s", note->len ? ", " : "", name, share);
    return true;
}

/* The one function that the line names, and that takes nearly all that time. */
static bool goes_without_saying(const Callee *callee, int64_t line_ns, const char *text)
{
    const char *scope_end = strrchr(callee->name, ':');
    return callee->weight_ns >= line_ns * 0.95 && text &&
           strstr(text, scope_end ? scope_end + 1 : callee->name);
}

/* Beside time on the CPU. In a tree with waits, the other notes say it. */
static void add_waits_in(const Page *page, GString *note, const BreakdownRow *row, const char *text)
{
    const CallTree *tree = page->annotation->selection->tree;
    if (call_tree_has_waits(tree))
        return;
    const Callees *callees = page->annotation->listing->callees;
    g_autoptr(GArray) list = callees_waited_in(callees, row);
    g_autofree char *names = waits_in_text(callees, tree, row);
    if (*names && !goes_without_saying(&g_array_index(list, Callee, 0), row->cost.wait_ns, text))
        g_string_append_printf(note, "%swaits in %s", note->len ? ", " : "", names);
}

static char *note_of(Page *page, const BreakdownRow *row)
{
    const Cost *cost = &row->cost;
    const char *text = source_line(page->annotation->source, row->place.line);
    bool has_waits = call_tree_has_waits(page->annotation->selection->tree);
    GString *note = g_string_new(NULL);
    g_autoptr(GArray) callees = callees_of(page->annotation->listing->callees, row);
    for (unsigned i = 0; i < MIN(callees->len, MOST_CALLEES); i++) {
        const Callee *callee = &g_array_index(callees, Callee, i);
        bool is_obvious =
            (callee->own || has_waits) && goes_without_saying(callee, cost->total_ns, text);
        if (callee->weight_ns >= cost->total_ns / 20 && !is_obvious &&
            add_mark(page, note, callee->name, callee->weight_ns) &&
            callee_is_inserted(callee, text))
            g_string_append(note, " (the compiler inserted it)");
    }
    add_mark(page, note, "prologue", cost->prologue_ns - cost->prologue_skid_ns);
    add_mark(page, note, "epilogue", cost->epilogue_ns - cost->epilogue_skid_ns);
    page->marked_return |= add_mark(page, note, "return", cost->return_ns);
    page->marked_skid |=
        add_mark(page, note, "skid", cost->prologue_skid_ns + cost->epilogue_skid_ns);
    add_waits_in(page, note, row, text);
    return g_string_free(note, false);
}

void annotation_print_share(const Screen *screen, const CallTree *tree, int64_t weight_ns,
                            bool stands_out)
{
    int64_t whole_ns = tree->weight_ns;
    g_autofree char *share = format_share(weight_ns, whole_ns);
    g_autofree char *cell = g_strdup_printf("%*s ", ANNOTATION_SHARE_WIDTH, share);
    screen_put(screen, stands_out ? style_of_share(weight_ns, whole_ns) : STYLE_PLAIN, cell);
}

int annotation_wait_width(const CallTree *tree)
{
    return tree->waits ? WAIT_WIDTH + 1 : 0;
}

void annotation_print_wait(const Screen *screen, const CallTree *tree, int64_t wait_ns)
{
    if (!tree->waits)
        return;
    g_autofree char *wait = format_wait(wait_ns);
    g_autofree char *cell =
        g_strdup_printf("%*s%s ", MAX(WAIT_WIDTH - text_width(wait), 0), "", wait);
    screen_put(screen, style_of_share(wait_ns, tree->waits->weight_ns), cell);
}

void annotation_print_headings(const Screen *screen, const CallTree *tree, const char *second,
                               const char *last, int last_width)
{
    screen_say(screen, STYLE_FAINT, "%*s %*s %*s%*s", ANNOTATION_SHARE_WIDTH, "TOTAL",
               ANNOTATION_SHARE_WIDTH, second, annotation_wait_width(tree),
               tree->waits ? "WAIT " : "", last_width, last);
}

static void print_advice(const Page *page, int64_t line)
{
    GArray *all = page->annotation->listing->advice;
    for (unsigned i = 0; i < all->len; i++) {
        const OverheadAdvice *advice = &g_array_index(all, OverheadAdvice, i);
        g_autofree char *text = advice->line == line ? overhead_advice_text(advice) : NULL;
        if (text)
            screen_say(page->screen, STYLE_STRONG, "%*s^ %s", ANNOTATION_SHARE_WIDTH + 1, "", text);
    }
}

/* `row` is NULL for a line without samples. */
static void print_line(Page *page, int64_t line, const BreakdownRow *row)
{
    const Screen *screen = page->screen;
    const CallTree *tree = page->annotation->selection->tree;
    Cost cost = row ? row->cost : (Cost){0};
    if (page->annotation->before_line)
        page->annotation->before_line(line, &cost, page->annotation->context);
    annotation_print_share(screen, tree, cost.total_ns, false);
    annotation_print_share(screen, tree,
                           page->annotation->subject->own ? cost.own_ns : cost.self_ns, true);
    annotation_print_wait(screen, tree, cost.wait_ns);
    g_autofree char *number = line ? g_strdup_printf("%*" PRId64, page->number_width, line)
                                   : g_strdup_printf("%*s", page->number_width, "?");
    screen_put(screen, STYLE_FAINT, number);
    page->marked_no_line |= !line;

    g_autofree char *code = format_source(source_line(page->annotation->source, line) ?: "");
    g_autofree char *fitted = text_fit(code, screen->width - page->margin_width, CUT_END);
    if (*fitted)
        fprintf(screen->stream, "  %s", fitted);
    g_autofree char *note = row ? note_of(page, row) : g_strdup("");
    int used = page->margin_width + (*fitted ? text_width(fitted) : -2);
    int indent = page->margin_width + MIN((int)strspn(code, " "), 16) + 2;
    screen_end_with_note(screen, used, page->note_column, indent, note);
    print_advice(page, line);
}

/* A function runs on to the first brace that is no further indented than its declaration. */
static Stretch bounds_of(const Annotation *annotation)
{
    const Subject *subject = annotation->subject;
    const Source *source = annotation->source;
    if (!subject->function)
        return (Stretch){1, source->lines->len};
    size_t indent = strspn(source_line(source, subject->first_line) ?: "", " \t");
    for (int64_t line = subject->last_line; source_line(source, line); line++) {
        const char *text = source_line(source, line);
        if (strspn(text, " \t") <= indent && strchr(text, '}'))
            return (Stretch){subject->first_line, line};
    }
    return (Stretch){subject->first_line, MIN(subject->last_line, source->lines->len)};
}

static void show(bool *shown, Stretch stretch, Stretch bounds)
{
    for (int64_t line = MAX(stretch.first, bounds.first); line <= MIN(stretch.last, bounds.last);
         line++)
        shown[line] = true;
}

static bool is_worth_seeing(const Subject *subject, const Cost *cost)
{
    return (cost->total_ns && cost->total_ns >= subject->total_ns / 1000) ||
           (cost->wait_ns && cost->wait_ns >= subject->wait_ns / 1000);
}

/* By line number: those with a cost worth seeing, their neighbours, and their functions' heads. */
static bool *choose_lines(const Annotation *annotation, bool whole)
{
    GPtrArray *rows = annotation->listing->lines;
    Stretch bounds = bounds_of(annotation);
    bool *shown = g_new0(bool, annotation->source->lines->len + 1);
    for (unsigned i = 0; i < rows->len; i++) {
        const BreakdownRow *row = rows->pdata[i];
        int64_t line = row->place.line, head = row->example->function_line;
        if (!line || !is_worth_seeing(annotation->subject, &row->cost))
            continue;
        show(shown, (Stretch){line - CONTEXT_LINES, line + CONTEXT_LINES}, bounds);
        show(shown, (Stretch){head, head}, bounds);
    }
    for (int64_t line = bounds.first, previous = 0; line <= bounds.last; line++) {
        if (shown[line] && previous && line - previous <= CONTEXT_LINES + 1)
            show(shown, (Stretch){previous, line}, bounds);
        previous = shown[line] ? line : previous;
    }
    if (whole)
        show(shown, bounds, bounds);
    return shown;
}

/* Lines that the source does not have, which may be all, come with only their costs. */
static void print_lines(Page *page, bool whole)
{
    const Annotation *annotation = page->annotation;
    GPtrArray *rows = annotation->listing->lines;
    g_autofree bool *shown = annotation->source ? choose_lines(annotation, whole) : NULL;
    int64_t count = shown ? annotation->source->lines->len : 0;
    unsigned next = 0;
    for (int64_t line = 0, previous = 0; shown && line <= count; line++) {
        const BreakdownRow *row = next < rows->len ? rows->pdata[next] : NULL;
        row = row && (int64_t)row->place.line == line ? rows->pdata[next++] : NULL;
        if (!shown[line] && (line || !row))
            continue;
        if (previous && line > previous + 1)
            screen_say(page->screen, STYLE_FAINT, "%*s", page->margin_width - 2, "...");
        print_line(page, line, row);
        previous = line;
    }
    for (; next < rows->len; next++)
        print_line(page, ((BreakdownRow *)rows->pdata[next])->place.line, rows->pdata[next]);
}

static void lay_out(Page *page)
{
    const Annotation *annotation = page->annotation;
    const CallTree *tree = annotation->selection->tree;
    page->number_width = MAX(5, snprintf(NULL, 0, "%u", annotation->subject->last_line));
    page->margin_width =
        2 * (ANNOTATION_SHARE_WIDTH + 1) + annotation_wait_width(tree) + page->number_width + 2;
    page->least_mark_ns =
        MAX(annotation->subject->total_ns / 200, (int64_t)(2 * call_tree_unit_ns(tree)));
    for (unsigned i = 0; i < annotation->listing->lines->len; i++) {
        const BreakdownRow *row = annotation->listing->lines->pdata[i];
        g_autofree char *code =
            format_source(source_line(annotation->source, row->place.line) ?: "");
        int column = page->margin_width + text_width(code) + 2;
        if ((row->cost.total_ns >= page->least_mark_ns || row->cost.wait_ns) &&
            column <= MOST_NOTE_COLUMN + annotation_wait_width(tree))
            page->note_column = MAX(page->note_column, column);
    }
}

static char *title_figures(const Annotation *annotation)
{
    const Subject *subject = annotation->subject;
    const CallTree *tree = annotation->selection->tree;
    const char *kind = subject->function ? "function" : "file";
    g_autofree char *total = selection_total(annotation->selection);
    g_autofree char *share = format_rough_share(subject->total_ns, tree->weight_ns);
    if (!tree->waits || call_tree_has_waits(tree))
        return g_strdup_printf("%s, %s of it under this %s", total, share, kind);
    g_autofree char *waits = format_duration(tree->waits->weight_ns);
    g_autofree char *wait_share = format_rough_share(subject->wait_ns, tree->waits->weight_ns);
    return g_strdup_printf("%s, %s of it under this %s; %s off the CPU, %s of that", total, share,
                           kind, waits, wait_share);
}

void annotation_print_title(const Screen *screen, const Annotation *annotation)
{
    const Subject *subject = annotation->subject;
    const CallTree *tree = annotation->selection->tree;
    const char *file = subject->file ? subject_shortest_name(tree->profile, subject->file)
                                     : name_base(subject->binary->path ?: "no binary");
    const char *function = subject->function;
    while (function && strlen(function) > MOST_TITLE_NAME && strstr(function, "::"))
        function = strstr(function, "::") + 2;
    g_autofree char *title =
        function ? g_strdup_printf("%s in %s", function, file) : g_strdup(file);
    g_autofree char *detail = title_figures(annotation);
    describe_selection(screen, annotation->selection, title, detail);
    for (unsigned i = 0; i < annotation->warnings->len; i++)
        screen_say(screen, STYLE_WARM, "%s", (char *)annotation->warnings->pdata[i]);
}

void annotation_print_text(const Screen *screen, const Annotation *annotation, bool whole)
{
    Page page = {.annotation = annotation, .screen = screen};
    lay_out(&page);
    annotation_print_title(screen, annotation);
    annotation_print_headings(screen, annotation->selection->tree,
                              annotation->subject->own ? "OWN" : "SELF", "LINE", page.number_width);
    print_lines(&page, whole);
    if (page.marked_no_line)
        screen_say(screen, STYLE_FAINT,
                   "?: code that the compiler gave no line, often as several lines share it.");
    if (page.marked_return)
        screen_say(screen, STYLE_FAINT, "return: on the way back from the call on that line.");
    if (page.marked_skid)
        screen_say(screen, STYLE_FAINT,
                   "skid: belongs to the code that ran just before. A sample lands after the "
                   "slow instruction.");
}
