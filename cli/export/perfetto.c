/* The selection over time, for ui.perfetto.dev: stacks, waits, spans, phases and marks. */
#include "analysis/event_names.h"
#include "analysis/names.h"
#include "analysis/stack_chart.h"
#include "cli/describe.h"
#include "cli/event_values.h"
#include "cli/export/trace.h"
#include "cli/export/writers.h"
#include "cli/format.h"
#include "cli/probe_notes.h"

/* Of each kind. A slice takes about 200 bytes. */
#define MOST_STACK_SLICES 300000
#define MOST_SLICES 100000

typedef struct {
    const Selection *selection;
    Trace *trace;
    json_t *notes; /* on what was left out */
} Export;

G_GNUC_PRINTF(2, 3) static void note(Export *export, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    json_array_append_new(export->notes, json_vsprintf(format, arguments));
    va_end(arguments);
}

static int compare_longest_first(const void *one, const void *other)
{
    int64_t a = *(const int64_t *)one, b = *(const int64_t *)other;
    return (a < b) - (a > b);
}

/* The length that at most MOST_SLICES of these exceed. */
static int64_t choose_cut(Export *export, GArray *lengths, const char *things)
{
    if (lengths->len <= MOST_SLICES)
        return -1;
    g_array_sort(lengths, compare_longest_first);
    int64_t cut_ns = g_array_index(lengths, int64_t, MOST_SLICES);
    g_autofree char *count = format_count(lengths->len), *cut = format_fine_duration(cut_ns);
    note(export, "Of %s %s, those of up to %s are left out", count, things, cut);
    return cut_ns;
}

static void add_stacks(Export *export, const FunctionTable *table, const StackChart *chart)
{
    for (guint i = 0; i < chart->slices->len; i++) {
        const ChartSlice *slice = &g_array_index(chart->slices, ChartSlice, i);
        trace_add(export->trace,
                  (TraceSlice){profile_thread(export->selection->profile, slice->thread),
                               TRACK_STACKS, slice->depth, slice->range,
                               function_table_name(table, slice->function)},
                  NULL);
    }
    g_autofree char *stretch = format_fine_duration(chart->stretch_ns);
    g_autofree char *shortest = format_fine_duration(chart->shortest_ns);
    if (chart->stretch_ns)
        note(export, "Within each %s, stacks are added up and not in order of time", stretch);
    if (chart->shortest_ns)
        note(export, "Frames that last under %s are left out", shortest);
}

/* The innermost frame of the user's code, or else the innermost outside the kernel. */
static const ProfileFrame *waiting_frame(const Profile *profile, uint32_t stack)
{
    const ProfileFrame *outside_kernel = NULL;
    for (; stack; stack = g_array_index(profile->stacks, ProfileStack, stack).callers) {
        const ProfileLocation *location =
            profile_location(profile, g_array_index(profile->stacks, ProfileStack, stack).location);
        for (uint32_t i = location->innermost; i <= location->outermost; i++) {
            const ProfileFrame *frame = profile_frame(profile, i);
            if (frame->own)
                return frame;
            if (!outside_kernel &&
                g_strcmp0(profile_module_of(profile, frame)->path, "[kernel]") != 0)
                outside_kernel = frame;
        }
    }
    return outside_kernel ?: profile_frame(profile, 0);
}

static json_t *add_place(json_t *values, const char *file, uint32_t line)
{
    if (file && line) {
        g_autofree char *place = g_strdup_printf("%s:%u", file, line);
        json_object_update_missing_new(values, json_pack("{so}", "at", json_text(place)));
    }
    return values;
}

static void add_wait(Export *export, const ProfileTotal *wait)
{
    const Profile *profile = export->selection->profile;
    const ProfileFrame *frame = waiting_frame(profile, wait->stack);
    g_autofree char *function = name_of_frame(profile, frame);
    g_autofree char *name = g_strdup_printf("%s in %s", thread_state_name(wait->state), function);
    trace_add(export->trace,
              (TraceSlice){profile_thread(profile, wait->thread), TRACK_WAITS, 0,
                           (TimeRange){wait->time_ns, wait->time_ns + wait->weight_ns}, name},
              add_place(json_object(), frame->file, frame->line));
}

static void add_waits(Export *export, const GArray *totals)
{
    const ProfileTotal *first = (const ProfileTotal *)totals->data, *end = first + totals->len;
    g_autoptr(GArray) lengths = g_array_new(false, false, sizeof(int64_t));
    for (const ProfileTotal *total = first; total < end; total++)
        if (total->state != STATE_CPU)
            g_array_append_val(lengths, total->weight_ns);
    int64_t cut_ns = choose_cut(export, lengths, "waits");
    for (const ProfileTotal *total = first; total < end; total++)
        if (total->state != STATE_CPU && total->weight_ns > MAX(cut_ns, 0))
            add_wait(export, total);
}

static void add_span(Export *export, const Span *span, Track track)
{
    const Probes *probes = export->selection->probes;
    const Probe *probe = probes_probe(probes, span->probe);
    json_t *values = event_values_json(probes, span->probe, span->values);
    g_autoptr(json_t) at_end = event_values_json(probes, span->end_probe, span->end_values);
    if (json_object_size(at_end))
        json_object_update_missing_new(values, json_pack("{sO}", "at end", at_end));
    trace_add(export->trace,
              (TraceSlice){profile_thread(export->selection->profile, span->thread), track, 0,
                           (TimeRange){span->start_ns, span->end_ns}, probe->name},
              add_place(values, probe->file, probe->line));
}

static void add_spans(Export *export, const GArray *spans, Track track, const char *things)
{
    const Span *first = (const Span *)spans->data, *end = first + spans->len;
    g_autoptr(GArray) lengths = g_array_new(false, false, sizeof(int64_t));
    for (const Span *span = first; span < end; span++)
        g_array_append_vals(lengths, &(int64_t){span->end_ns - span->start_ns}, 1);
    int64_t cut_ns = choose_cut(export, lengths, things);
    for (const Span *span = first; span < end; span++)
        if (span->end_ns - span->start_ns > cut_ns)
            add_span(export, span, track);
}

static void add_mark(Export *export, const Event *event)
{
    const Probes *probes = export->selection->probes;
    const Probe *probe = probes_probe(probes, event->probe);
    g_autofree char *name = event_label(probe, false);
    trace_add(export->trace,
              (TraceSlice){profile_thread(export->selection->profile, event->thread), TRACK_SPANS,
                           0, (TimeRange){event->time_ns, event->time_ns}, name},
              add_place(event_values_json(probes, event->probe, event->values), probe->file,
                        probe->line));
}

static bool is_mark(const Probes *probes, const Event *event)
{
    return !event->is_paired && probes_probe(probes, event->probe)->role != PROBE_PHASE;
}

/* With unpaired starts and ends. Thinning goes by probe, so the first of a rare one stays. */
static void add_marks(Export *export)
{
    const Probes *probes = export->selection->probes;
    const Event *first = (const Event *)probes->events->data, *end = first + probes->events->len;
    guint count = 0;
    for (const Event *event = first; event < end; event++)
        count += is_mark(probes, event);
    guint one_in = count > MOST_SLICES ? (count - 1) / MOST_SLICES + 1 : 1;
    if (one_in > 1)
        note(export, "Only one mark in %u is shown", one_in);
    g_autofree guint *seen = g_new0(guint, probes->probes->len);
    for (const Event *event = first; event < end; event++)
        if (is_mark(probes, event) && seen[event->probe]++ % one_in == 0)
            add_mark(export, event);
}

static void print_notes(const Export *export)
{
    const Selection *selection = export->selection;
    g_auto(Screen) screen = screen_open(stderr);
    if (event_hits(selection->probes, NULL, EVENT_ROLES).unstored)
        probe_notes_print(&screen, selection_recording(selection), selection->probes);
    for (size_t i = 0; i < json_array_size(export->notes); i++)
        screen_say(&screen, STYLE_WARM, "%s; a filter such as --tid or --span makes room for more.",
                   json_string_value(json_array_get(export->notes, i)));
}

void export_perfetto(const Selection *selection, const SelectionOptions *options G_GNUC_UNUSED,
                     FILE *stream)
{
    g_autoptr(FunctionTable) table = function_table_new(selection->tree);
    g_autoptr(StackChart) chart = stack_chart_new(
        table, recording_counts_time(selection_recording(selection)), MOST_STACK_SLICES);
    int64_t origin_ns = selection->profile->covered.start_ns;
    for (guint i = 0; i < chart->totals->len; i++)
        origin_ns = MIN(origin_ns, g_array_index(chart->totals, ProfileTotal, i).time_ns);
    if (selection->probes->events->len)
        origin_ns = MIN(origin_ns, g_array_index(selection->probes->events, Event, 0).time_ns);

    g_autoptr(Trace) trace = trace_new(origin_ns);
    g_autoptr(json_t) notes = json_array();
    Export export = {selection, trace, notes};
    add_stacks(&export, table, chart);
    add_waits(&export, chart->totals);
    add_spans(&export, selection->probes->spans, TRACK_SPANS, "spans");
    add_spans(&export, selection->probes->phases, TRACK_PHASES, "phases");
    add_marks(&export);

    g_autoptr(json_t) about = selection_json(selection);
    json_object_update_new(
        about, json_pack("{sI sO}", "origin_ns", (json_int_t)origin_ns, "left_out", notes));
    trace_write(trace, about, stream);
    print_notes(&export);
}
