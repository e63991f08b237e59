/* profctl spans: how long the spans and phases of each name took. */
#include "analysis/event_names.h"
#include "analysis/span_filter.h"
#include "analysis/span_statistics.h"
#include "cli/describe.h"
#include "cli/format.h"
#include "cli/probe_notes.h"
#include "cli/selection_options.h"
#include "cli/verbs.h"

#define MOST_HISTOGRAMS 3
#define BAR_WIDTH 30
/* A span is worth a warning if a probe's own time is over one part in so many of it. */
#define NOTABLE_PROBE_PARTS 10

static int64_t wall_ns(const Selection *selection)
{
    const Recording *recording = selection_recording(selection);
    return MAX(recording->end_ns - recording->start_ns, 1);
}

static json_t *histogram_json(const GArray *histogram)
{
    json_t *buckets = json_array();
    for (guint i = 0; i < histogram->len; i++) {
        const SpanBucket *bucket = &g_array_index(histogram, SpanBucket, i);
        json_array_append_new(buckets,
                              json_pack("{sI sI sI sI}", "least_ns", (json_int_t)bucket->least_ns,
                                        "below_ns", (json_int_t)bucket->below_ns, "count",
                                        (json_int_t)bucket->count, "total_ns",
                                        (json_int_t)bucket->total_ns));
    }
    return buckets;
}

static json_t *duration_json(int64_t duration_ns, bool as_text)
{
    g_autofree char *text = as_text ? format_fine_duration(duration_ns) : NULL;
    return as_text ? json_string(text) : json_integer(duration_ns);
}

static json_t *row_json(const Selection *selection, const SpanStatistics *row, bool as_text)
{
    json_t *object = json_pack("{ss sI}", "name", row->name, "count", (json_int_t)row->count);
    const struct {
        const char *key;
        int64_t value_ns;
    } lengths[] = {{"minimum_ns", row->minimum_ns},
                   {"median_ns", row->median_ns},
                   {"p99_ns", row->p99_ns},
                   {"maximum_ns", row->maximum_ns}};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++)
        json_object_set_new(object, lengths[i].key,
                            row->count ? duration_json(lengths[i].value_ns, as_text) : json_null());
    json_object_update_new(
        object,
        json_pack("{so so so sI sI sI sI so}", "total_ns", duration_json(row->total_ns, as_text),
                  "union_ns", duration_json(row->union_ns, as_text), "covered_share",
                  as_text ? json_integer(row->union_ns)
                          : json_real((double)row->union_ns / (double)wall_ns(selection)),
                  "most_open", (json_int_t)row->most_open, "unpaired_starts",
                  (json_int_t)row->unpaired_starts, "unpaired_ends", (json_int_t)row->unpaired_ends,
                  "unstored_events",
                  (json_int_t)event_hits(selection->probes, row->name, SPAN_ROLES).unstored,
                  "histogram", histogram_json(row->histogram)));
    return object;
}

static json_t *rows_json(const Selection *selection, const GArray *rows, bool as_text)
{
    json_t *objects = json_array();
    for (guint i = 0; i < rows->len; i++)
        json_array_append_new(
            objects, row_json(selection, &g_array_index(rows, SpanStatistics, i), as_text));
    return objects;
}

static void print_table(const Screen *screen, const Selection *selection, const GArray *rows,
                        const char *heading)
{
    const Column columns[] = {
        {"COUNT", "count", CELL_COUNT, false},
        {"MIN", "minimum_ns", CELL_FIGURE, false},
        {"MEDIAN", "median_ns", CELL_FIGURE, false},
        {"P99", "p99_ns", CELL_FIGURE, false},
        {"MAX", "maximum_ns", CELL_FIGURE, false},
        {"TOTAL", "total_ns", CELL_FIGURE, false},
        {"UNION", "union_ns", CELL_FIGURE, false},
        {"COVERS", "covered_share", CELL_SHARE, false},
        {"OPEN", "most_open", CELL_COUNT, false},
        {heading, "name", CELL_NAME, false},
        {0},
    };
    g_autoptr(json_t) objects = rows_json(selection, rows, true);
    if (rows->len)
        table_print(screen, columns, objects, wall_ns(selection));
}

static void print_caveats(const Screen *screen, const Probes *probes, const SpanStatistics *row)
{
    g_autofree char *starts = format_count(row->unpaired_starts);
    g_autofree char *ends = format_count(row->unpaired_ends);
    if (row->unpaired_starts || row->unpaired_ends)
        screen_say(screen, STYLE_WARM, "%s: %s start%s without an end, %s end%s without a start.",
                   row->name, starts, row->unpaired_starts == 1 ? "" : "s", ends,
                   row->unpaired_ends == 1 ? "" : "s");
    EventHits hits = event_hits(probes, row->name, SPAN_ROLES);
    g_autofree char *begun =
        format_count(event_hits(probes, row->name, 1U << PROBE_SPAN_START).hits);
    if (hits.unstored)
        screen_say(screen, STYLE_WARM,
                   "%s: it began %s times in all. Its figures are of the spans that were stored, "
                   "which may lack the long ones.",
                   row->name, begun);
    int64_t each_ns = hits.hits ? hits.cost_ns / hits.hits : 0;
    g_autofree char *each = format_fine_duration(each_ns / 100 * 100);
    if (row->count && each_ns * NOTABLE_PROBE_PARTS > row->median_ns)
        screen_say(screen, STYLE_WARM, "%s: about %s of each span is the probes' own time.",
                   row->name, each);
}

static char *format_bar(int64_t count, int64_t most)
{
    static const char *const ends[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    int64_t eighths = (count * BAR_WIDTH * 8 + most - 1) / most;
    GString *bar = g_string_new(NULL);
    for (; eighths >= 8; eighths -= 8)
        g_string_append(bar, "█");
    return g_string_free(g_string_append(bar, ends[eighths]), false);
}

static void print_histogram(const Screen *screen, const SpanStatistics *row)
{
    int64_t most = 1;
    for (guint i = 0; i < row->histogram->len; i++)
        most = MAX(most, g_array_index(row->histogram, SpanBucket, i).count);
    g_autoptr(json_t) lines = json_array();
    for (guint i = 0; i < row->histogram->len; i++) {
        const SpanBucket *bucket = &g_array_index(row->histogram, SpanBucket, i);
        g_autofree char *bar = format_bar(bucket->count, most);
        json_array_append_new(lines, json_pack("{so so sI sI ss}", "from",
                                               duration_json(bucket->least_ns, true), "below",
                                               duration_json(bucket->below_ns, true), "count",
                                               (json_int_t)bucket->count, "total_ns",
                                               (json_int_t)bucket->total_ns, "bar", bar));
    }
    const Column columns[] = {
        {"FROM", "from", CELL_FIGURE, false},    {"BELOW", "below", CELL_FIGURE, false},
        {"TIME", "total_ns", CELL_SHARE, false}, {"COUNT", "count", CELL_COUNT, false},
        {row->name, "bar", CELL_TEXT, false},    {0},
    };
    fputc('\n', screen->stream);
    table_print(screen, columns, lines, MAX(row->total_ns, 1));
}

static void print_histograms(const Screen *screen, const GArray *rows)
{
    for (guint i = 0, shown = 0; i < rows->len; i++) {
        const SpanStatistics *row = &g_array_index(rows, SpanStatistics, i);
        if (row->count < 2)
            continue;
        if (shown++ == MOST_HISTOGRAMS) {
            screen_say(screen, STYLE_FAINT, "profctl spans NAME shows another's histogram.");
            return;
        }
        print_histogram(screen, row);
    }
}

static void print_text(const Selection *selection, const GArray *spans, const GArray *phases)
{
    const Probes *probes = selection->probes;
    g_autofree char *wall = format_duration(wall_ns(selection));
    g_autofree char *figures = g_strconcat(wall, " wall", NULL);
    g_auto(Screen) screen = screen_open_paged();
    describe_selection(&screen, selection, NULL, figures);
    print_table(&screen, selection, spans, "SPAN");
    for (guint i = 0; i < spans->len; i++)
        print_caveats(&screen, probes, &g_array_index(spans, SpanStatistics, i));
    if (spans->len && phases->len)
        fputc('\n', screen.stream);
    print_table(&screen, selection, phases, "PHASE");
    if (phases->len && event_hits(probes, NULL, 1U << PROBE_PHASE).unstored)
        screen_say(&screen, STYLE_WARM,
                   "A phase whose start was not stored counts as part of the one before it.");
    print_histograms(&screen, spans->len ? spans : phases);
}

static void print_json(const Selection *selection, const GArray *spans, const GArray *phases)
{
    g_autoptr(json_t) document = selection_json(selection);
    json_object_set_new(document, "spans", rows_json(selection, spans, false));
    json_object_set_new(document, "phases", rows_json(selection, phases, false));
    json_object_set_new(document, "probes", probes_json(selection->probes));
    json_print(document);
}

static void keep_name(GArray *rows, const char *name)
{
    for (guint i = rows->len; name && i-- > 0;)
        if (!g_str_equal(g_array_index(rows, SpanStatistics, i).name, name))
            g_array_remove_index(rows, i);
}

int verb_spans(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .operands = "[NAME]",
        .summary = "Shows how long spans and phases took, or those of one name.\n\n"
                   "A span runs from a start to its end in the same thread. UNION is the time in\n"
                   "which any was open, COVERS its share of the recording, and OPEN the most that\n"
                   "were open at once.",
        .examples = "Examples:\n  profctl record --span request=handle_request -- ./server\n"
                    "  profctl spans\n  profctl report --span request\n",
        .max_operands = 1,
    };
    static const GOptionEntry entries[] = {G_OPTION_ENTRY_NULL};
    g_auto(SelectionOptions) options = {
        .may_be_empty = true, .events = true, .event_roles = SPAN_ROLES};
    g_auto(GStrv) operands = selection_options_parse(argv, &usage, entries, &options, error);
    if (!operands)
        return 2;
    g_autofree char *name = operands[0] ? g_utf8_make_valid(operands[0], -1) : NULL;
    options.event_name = name;
    g_autoptr(Selection) selection = selection_options_read(&options, NULL, error);
    if (!selection || !selection_require_events(selection, name, SPAN_ROLES, error))
        return 1;
    g_autoptr(GArray) spans = span_statistics(selection->probes);
    g_autoptr(GArray) phases = phase_statistics(selection->probes);
    keep_name(spans, name);
    keep_name(phases, name);
    (options.json ? print_json : print_text)(selection, spans, phases);
    return 0;
}
