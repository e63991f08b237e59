/* Every line has a label, a strip over the same columns of time, and up to four figures. */
#include "common/text.h"
#include "cli/describe.h"
#include "cli/format.h"
#include "cli/timeline/axis.h"
#include "cli/timeline/views.h"
#include "cli/timeline/words.h"
#include "cli/weight.h"

#define FILE_WIDTH 100
#define MOST_WIDTH 240
#define LEAST_LABEL_WIDTH 8
#define MOST_LABEL_WIDTH 32
#define FIGURE_WIDTH 8
#define LEAST_COLUMNS 28
#define CHART_ROWS 6

typedef struct {
    const Screen *screen;
    const Timeline *timeline;
    Columns columns;
    int label_width;
    unsigned figures; /* how many there is room for */
} Layout;

typedef enum {
    FIGURE_BUSY,
    FIGURE_BLOCKED,
    FIGURE_RUNNABLE,
    FIGURE_PEAK,
    FIGURE_CALLS,
    FIGURE_COUNT,
    FIGURE_OPEN,
    FIGURE_LONGEST,
    FIGURE_MEAN,
} Figure;

/* The most telling come first. */
typedef struct {
    Figure list[4];
    unsigned count;
} Figures;

static bool has_waits(const Timeline *timeline)
{
    return timeline->whole.bins[STATE_CPU] && timeline->whole.bins[STATE_BLOCKED];
}

static Figures figures_of(const Timeline *timeline, TimelineBy by)
{
    if (by == BY_MARK)
        return (Figures){{FIGURE_COUNT}, 1};
    if (by == BY_SPAN)
        return (Figures){{FIGURE_OPEN, FIGURE_COUNT, FIGURE_LONGEST}, 3};
    if (by == BY_PHASE)
        return (Figures){{FIGURE_OPEN, FIGURE_BUSY, FIGURE_MEAN}, 3};
    Figures figures = has_waits(timeline)
                          ? (Figures){{FIGURE_BUSY, FIGURE_BLOCKED, FIGURE_RUNNABLE}, 3}
                          : (Figures){{FIGURE_BUSY, FIGURE_PEAK}, 2};
    bool has_calls = false;
    for (uint32_t i = 0; i < timeline_entry_count(timeline, by); i++)
        has_calls |= timeline_entry(timeline, by, i)->count != NOT_COUNTED;
    if (has_calls)
        figures.list[figures.count++] = FIGURE_CALLS;
    return figures;
}

static const char *busy_heading(const Timeline *timeline)
{
    return timeline->busy == STATE_CPU ? weight_heading(selection_recording(timeline->selection))
                                       : weight_selected_heading(timeline->selection);
}

static char *format_heading(const Timeline *timeline, Figure figure)
{
    static const char *const headings[] = {
        [FIGURE_BLOCKED] = "BLOCKED", [FIGURE_RUNNABLE] = "RUNNABLE", [FIGURE_PEAK] = "PEAK",
        [FIGURE_CALLS] = "CALLS",     [FIGURE_COUNT] = "COUNT",       [FIGURE_OPEN] = "TOTAL",
        [FIGURE_LONGEST] = "MAX",     [FIGURE_MEAN] = "MEAN"};
    return g_strdup(headings[figure] ?: busy_heading(timeline));
}

/* As format_count(), while that fits. */
static char *format_short_count(int64_t count)
{
    if (count < 1000000)
        return format_count(count);
    return count < 999950000 ? g_strdup_printf("%.1fM", count / 1e6)
                             : g_strdup_printf("%.1fG", count / 1e9);
}

static char *format_weight(const Timeline *timeline, int64_t weight)
{
    if (!weight)
        return g_strdup("0");
    if (timeline->counts_time && weight < 99500)
        return g_strdup_printf("%.2g µs", weight / 1e3);
    return timeline->counts_time ? format_duration(weight) : format_short_count(weight);
}

static char *format_length(int64_t length_ns)
{
    return format_weight(&(Timeline){.counts_time = true}, length_ns);
}

static char *format_figure(const Layout *layout, const TimelineEntry *entry, Figure figure)
{
    const Timeline *timeline = layout->timeline;
    const Activity *activity = &entry->activity;
    switch (figure) {
    case FIGURE_BLOCKED:
        return format_length(activity->total_ns[STATE_BLOCKED]);
    case FIGURE_RUNNABLE:
        return format_length(activity->total_ns[STATE_RUNNABLE]);
    case FIGURE_PEAK:
        return format_rate(timeline,
                           strip_peak(layout->columns, activity->bins[timeline->busy], NULL));
    case FIGURE_CALLS:
    case FIGURE_COUNT:
        return entry->count == NOT_COUNTED ? g_strdup("")
                                           : format_short_count(timeline_best_count(entry));
    case FIGURE_OPEN:
        return format_length(entry->open_ns);
    case FIGURE_LONGEST:
        return format_length(entry->longest_ns);
    case FIGURE_MEAN:
        return format_rate(timeline,
                           (double)activity->total_ns[timeline->busy] / MAX(entry->open_ns, 1));
    default:
        return format_weight(timeline, activity->total_ns[timeline->busy]);
    }
}

/* Missing events leave the figures of a span or a mark too low, and those of a phase unknown. */
static char *format_qualified(const Layout *layout, TimelineBy by, const TimelineEntry *entry,
                              Figure figure)
{
    g_autofree char *text = format_figure(layout, entry, figure);
    if (!entry->is_incomplete || timeline_hits_replace_count(entry))
        return g_steal_pointer(&text);
    return by == BY_PHASE ? g_strdup("?") : g_strconcat("≥", text, NULL);
}

/* A group of threads with one entry would repeat the chart. */
static bool is_shown(const Timeline *timeline, TimelineBy by)
{
    bool has_functions = timeline->groups[BY_FUNCTION].entries;
    bool repeats_chart = by <= BY_THREAD && has_functions && !has_waits(timeline);
    return timeline_entry_count(timeline, by) > repeats_chart;
}

static Layout lay_out(const Screen *screen, const Timeline *timeline)
{
    int width = screen->width == SCREEN_ENDLESS ? FILE_WIDTH : MIN(screen->width, MOST_WIDTH);
    Layout layout = {.screen = screen, .timeline = timeline, .label_width = LEAST_LABEL_WIDTH};
    for (TimelineBy by = 0; by < BY_COUNT; by++) {
        for (uint32_t i = 0; is_shown(timeline, by) && i < timeline_entry_count(timeline, by);
             i++) {
            g_autofree char *name = text_printable(timeline_entry(timeline, by, i)->name);
            layout.label_width = MAX(layout.label_width, text_width(name));
            layout.figures = MAX(layout.figures, figures_of(timeline, by).count);
        }
    }
    layout.label_width = MIN(layout.label_width, MIN(width / 5, MOST_LABEL_WIDTH));
    int room = width - layout.label_width - 1;
    layout.figures = MIN((int)layout.figures, MAX((room - LEAST_COLUMNS) / (FIGURE_WIDTH + 1), 1));
    layout.columns = (Columns){timeline, room - (int)layout.figures * (FIGURE_WIDTH + 1)};
    return layout;
}

static void pad(const Layout *layout, int width)
{
    fprintf(layout->screen->stream, "%*s", MAX(width, 0), "");
}

static void print_chart_line(const Layout *layout, const char *label, const char *edge, Style style,
                             char *strip)
{
    pad(layout, layout->label_width - text_width(label));
    screen_put(layout->screen, STYLE_FAINT, label);
    screen_put(layout->screen, STYLE_FAINT, edge);
    screen_put(layout->screen, style, g_strchomp(strip));
    fputc('\n', layout->screen->stream);
    g_free(strip);
}

static void print_chart(const Layout *layout)
{
    const Timeline *timeline = layout->timeline;
    const Activity *whole = &timeline->whole;
    const int64_t *runnable = has_waits(timeline) ? whole->bins[STATE_RUNNABLE] : NULL;
    double top = strip_top(layout->columns,
                           strip_peak(layout->columns, whole->bins[timeline->busy], runnable));
    for (int row = CHART_ROWS; row > 0; row--) {
        bool has_tick = row % (CHART_ROWS / 2) == 0;
        g_autofree char *tick = format_rate(timeline, top * row / CHART_ROWS);
        print_chart_line(layout, has_tick ? tick : "", has_tick ? "┤" : "│", STYLE_WARM,
                         strip_chart_row(layout->columns, top, row - 1, CHART_ROWS));
    }
    char *rule, *labels;
    axis_draw(layout->columns, &rule, &labels);
    print_chart_line(layout, "", "└", STYLE_FAINT, rule);
    print_chart_line(layout, "", " ", STYLE_FAINT, labels);
    print_chart_line(layout, busy_heading(timeline), " ", STYLE_STRONG,
                     axis_levels(layout->columns));
}

/* With no entry, the headings. */
static void print_row(const Layout *layout, const char *label, const char *strip, TimelineBy by,
                      const TimelineEntry *entry)
{
    Figures figures = figures_of(layout->timeline, by);
    const Screen *screen = layout->screen;
    g_autofree char *printable = text_printable(label);
    g_autofree char *name = text_fit(printable, layout->label_width, CUT_MIDDLE);
    screen_put(screen, entry ? STYLE_PLAIN : STYLE_FAINT, name);
    pad(layout, layout->label_width + 1 - text_width(name));
    screen_put(screen,
               !entry                  ? STYLE_FAINT
               : entry->execution_bins ? STYLE_NOTE
                                       : STYLE_WARM,
               strip);
    pad(layout, layout->columns.count - text_width(strip));
    for (unsigned i = 0; i < MIN(figures.count, layout->figures); i++) {
        g_autofree char *text = entry ? format_qualified(layout, by, entry, figures.list[i])
                                      : format_heading(layout->timeline, figures.list[i]);
        g_autofree char *fitted = text_fit(text, FIGURE_WIDTH, CUT_END);
        pad(layout, FIGURE_WIDTH + 1 - text_width(fitted));
        screen_put(screen, entry ? STYLE_PLAIN : STYLE_FAINT, fitted);
    }
    fputc('\n', screen->stream);
}

static double top_of_group(const Layout *layout, TimelineBy by)
{
    const Timeline *timeline = layout->timeline;
    uint32_t count = timeline_entry_count(timeline, by) - (timeline->groups[by].left_out > 0);
    double peak = 0;
    for (uint32_t i = 0; i < count; i++) {
        const TimelineEntry *entry = timeline_entry(timeline, by, i);
        const int64_t *series = entry->open_bins ?: entry->activity.bins[timeline->busy];
        double own_peak = strip_peak(layout->columns, series, NULL);
        peak = MAX(peak, own_peak);
    }
    return strip_top(layout->columns, peak);
}

static char *format_scale(const Timeline *timeline, TimelineBy by, double top)
{
    if (by > BY_SPAN)
        return g_strdup("");
    if (by == BY_SPAN)
        return top < 1 ? g_strdup_printf("█ open %g%% of the time", 100 * top)
                       : g_strdup_printf("█ %g open", top);
    g_autofree char *rate = format_rate(timeline, top);
    return g_strconcat("█ ", rate, NULL);
}

static char *strip_of(const Layout *layout, TimelineBy by, const TimelineEntry *entry, double top)
{
    switch (by) {
    case BY_MARK:
        return strip_marks(layout->columns, entry->execution_bins);
    case BY_PHASE:
        return strip_phase(layout->columns, entry->open_bins);
    case BY_SPAN:
        return strip_bars(layout->columns, entry->open_bins, top);
    default:
        return strip_activity(layout->columns, &entry->activity, top);
    }
}

static void print_incomplete(const Screen *screen, TimelineBy by, const TimelineEntry *entry)
{
    g_autofree char *name = text_printable(entry->name);
    g_autofree char *drawn = format_count(entry->count);
    g_autofree char *hits = format_count(MAX(entry->hits, 0));
    g_autofree char *whole =
        entry->hits == NOT_COUNTED
            ? g_strdup("")
            : g_strdup_printf(" of the %s that %s", hits, by == BY_MARK ? "came" : "began");
    screen_say(screen, STYLE_WARM, "%s is incomplete: its row has %s%s, and %s.", name, drawn,
               whole,
               by == BY_PHASE ? "may cover phases whose start was not stored"
                              : GLYPH_SILENT " may hide more");
}

static void print_group(const Layout *layout, TimelineBy by)
{
    const Timeline *timeline = layout->timeline;
    double top = top_of_group(layout, by);
    g_autofree char *heading = g_ascii_strup(group_names[by].singular, -1);
    g_autofree char *scale = format_scale(timeline, by, top);
    g_autofree char *fitted = text_fit(scale, layout->columns.count, CUT_END);
    fputc('\n', layout->screen->stream);
    print_row(layout, heading, fitted, by, NULL);
    for (uint32_t i = 0; i < timeline_entry_count(timeline, by); i++) {
        const TimelineEntry *entry = timeline_entry(timeline, by, i);
        g_autofree char *strip = strip_of(layout, by, entry, top);
        if (entry->is_incomplete)
            g_strdelimit(strip, " ", GLYPH_SILENT[0]);
        print_row(layout, entry->name, strip, by, entry);
    }
    for (uint32_t i = 0; i < timeline_entry_count(timeline, by); i++)
        if (timeline_entry(timeline, by, i)->is_incomplete)
            print_incomplete(layout->screen, by, timeline_entry(timeline, by, i));
}

static void print_key(const Layout *layout)
{
    const Timeline *timeline = layout->timeline;
    int64_t column_ns = range_length_ns(timeline->range) / layout->columns.count;
    int64_t bin_ns = timeline->bins->width_ns;
    g_autofree char *width = format_length(MAX(column_ns, bin_ns));
    const char *unit = !timeline->counts_time        ? ""
                       : timeline->busy == STATE_CPU ? " 100% is one CPU."
                                                     : " 100% is one thread.";
    fputc('\n', layout->screen->stream);
    screen_say(layout->screen, STYLE_FAINT, "A %s is %s.%s%s",
               column_ns < bin_ns ? "bin" : "column", width, unit,
               has_waits(timeline) ? " " GLYPH_RUNNABLE " waits for a CPU, and " GLYPH_BLOCKED
                                     " is blocked."
                                   : "");
    g_autofree char *silent = format_duration(timeline_silent_ns(timeline, timeline->range));
    if (timeline->silences->len)
        screen_say(layout->screen, STYLE_WARM,
                   "For %s there are no samples at all (" GLYPH_SILENT
                   "): the machine was idle, or profd was not running.",
                   silent);
}

void timeline_print(const Screen *screen, const Timeline *timeline)
{
    static const TimelineBy order[] = {BY_PHASE, BY_MARK,    BY_SPAN,   BY_HOST,
                                       BY_UNIT,  BY_PROCESS, BY_THREAD, BY_FUNCTION};
    const Selection *selection = timeline->selection;
    int64_t busy_ns = timeline->whole.total_ns[timeline->busy];
    g_autofree char *length = format_duration(range_length_ns(timeline->range));
    g_autofree char *total = has_waits(timeline)
                                 ? weight_format_total(selection_recording(selection), busy_ns)
                                 : weight_format_selected(selection, busy_ns);
    g_autofree char *figures = g_strdup_printf("%s in %s", total, length);
    describe_selection(screen, selection, NULL, figures);

    Layout layout = lay_out(screen, timeline);
    print_chart(&layout);
    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        if (is_shown(timeline, order[i]))
            print_group(&layout, order[i]);
    print_key(&layout);
}
