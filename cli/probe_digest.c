#include "cli/probe_digest.h"

#include "analysis/call_counts.h"
#include "analysis/event_names.h"
#include "analysis/names.h"
#include "analysis/span_filter.h"
#include "analysis/span_statistics.h"
#include "cli/format.h"
#include "cli/probe_notes.h"
#include "common/text.h"

#define MOST_ROWS 5 /* of each kind */
#define MOST_NAME_WIDTH 44
#define COUNT_WIDTH 11

static void print_row(const Screen *screen, int64_t count, const char *noun, const char *name,
                      const char *detail)
{
    g_autofree char *number = format_count(count), *safe = text_printable(name);
    g_autofree char *fitted = text_fit(safe, MOST_NAME_WIDTH, CUT_MIDDLE);
    screen_say(screen, STYLE_PLAIN, "%*s %s%s of %s%s", COUNT_WIDTH, number, noun,
               count == 1 ? "" : "s", fitted, detail);
}

static void print_rest(const Screen *screen, unsigned rows)
{
    if (rows > MOST_ROWS)
        screen_say(screen, STYLE_FAINT, "%*s and %u more", COUNT_WIDTH, "", rows - MOST_ROWS);
}

static void print_calls(const Screen *screen, const Selection *selection)
{
    if (!call_counts_were_recorded(selection))
        return;
    g_autoptr(Breakdown) functions = call_counts_breakdown(selection);
    g_autoptr(GPtrArray) rows = breakdown_sorted(functions, ORDER_CALLS);
    unsigned counted = 0;
    for (unsigned i = 0; i < rows->len; i++) {
        const BreakdownRow *row = rows->pdata[i];
        if (!row->cost.is_counted || counted++ >= MOST_ROWS)
            continue;
        g_autofree char *name = name_short(row->place.function);
        print_row(screen, row->cost.calls, "call", name, "");
    }
    print_rest(screen, counted);
}

static void print_marks(const Screen *screen, const Probes *probes)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 1; i < probes->probes->len; i++) {
        const Probe *probe = probes_probe(probes, i);
        if (probe->role == PROBE_MARK && g_hash_table_add(names, (char *)probe->name) &&
            g_hash_table_size(names) <= MOST_ROWS)
            print_row(screen, event_hits(probes, probe->name, 1U << PROBE_MARK).hits, "event",
                      probe->name, "");
    }
    print_rest(screen, g_hash_table_size(names));
}

static char *describe_lengths(const SpanStatistics *row)
{
    GString *text = g_string_new(NULL);
    g_autofree char *total = format_fine_duration(row->total_ns);
    g_autofree char *median = format_fine_duration(row->median_ns);
    g_autofree char *longest = format_fine_duration(row->maximum_ns);
    g_autofree char *unpaired = format_count(row->unpaired_starts + row->unpaired_ends);
    if (row->count == 1)
        g_string_printf(text, ": %s", total);
    else if (row->count)
        g_string_printf(text, ": median %s, longest %s, %s in all", median, longest, total);
    if (row->unpaired_starts || row->unpaired_ends)
        g_string_append_printf(text, "; %s unpaired", unpaired);
    return g_string_free(text, false);
}

static void print_lengths(const Screen *screen, const GArray *rows, const char *noun)
{
    for (unsigned i = 0; i < MIN(rows->len, MOST_ROWS); i++) {
        const SpanStatistics *row = &g_array_index(rows, SpanStatistics, i);
        g_autofree char *lengths = describe_lengths(row);
        print_row(screen, row->count, noun, row->name, lengths);
    }
    print_rest(screen, rows->len);
}

void probe_digest_print(const Screen *screen, const Selection *selection)
{
    const Probes *probes = selection->probes;
    if (!event_hits(probes, NULL, ~0U).sites)
        return;
    g_autoptr(GArray) spans = span_statistics(probes);
    g_autoptr(GArray) phases = phase_statistics(probes);
    screen_say(screen, STYLE_PLAIN, "Probes:");
    print_calls(screen, selection);
    print_lengths(screen, spans, "span");
    print_lengths(screen, phases, "phase");
    print_marks(screen, probes);
    probe_notes_print(screen, selection_recording(selection), probes);
}

const char *probe_digest_verb(const Probes *probes)
{
    if (event_hits(probes, NULL, SPAN_ROLES).hits)
        return "spans";
    if (event_hits(probes, NULL, EVENT_ROLES).hits)
        return "events";
    return event_hits(probes, NULL, ~0U).hits ? "report" : NULL;
}
