#include "cli/describe.h"

#include "analysis/event_names.h"
#include "cli/format.h"
#include "cli/probe_notes.h"
#include "cli/weight.h"
#include "common/text.h"

#include <inttypes.h>

#define LEAST_TITLE_WIDTH 16
#define MOST_TITLE_WIDTH 100
#define MOST_GAPS 3

/* A command gives up its program's folder first, and then its last arguments. */
static char *fit_command(const char *command, int width)
{
    const char *slash = g_strrstr_len(command, strcspn(command, " "), "/");
    return text_fit(slash && text_width(command) > width ? slash + 1 : command, width, CUT_END);
}

static void print_heading(const Screen *screen, const char *lead, const char *title,
                          bool is_command, const char *detail)
{
    g_autofree char *safe_lead = text_printable(lead), *safe_title = text_printable(title);
    int room = screen->width - text_width(safe_lead) - (int)strlen(": ");
    int beside_detail = room - (int)strlen("   ") - text_width(detail);
    /* Other titles hold words. They wrap, so that a cut falls only within a very long name. */
    int least_width = is_command ? LEAST_TITLE_WIDTH : MOST_TITLE_WIDTH;
    bool one_line = beside_detail >= MIN(text_width(safe_title), least_width);
    if (one_line)
        room = beside_detail;
    else if (!is_command)
        room = screen->width - (int)strlen("  ");
    room = MIN(room, MOST_TITLE_WIDTH);
    g_autofree char *fitted =
        is_command ? fit_command(safe_title, room) : text_fit(safe_title, room, CUT_MIDDLE);
    screen_say(screen, STYLE_STRONG, "%s%s%s%s%s", safe_lead, *title ? ": " : "", fitted,
               one_line ? "   " : "", one_line ? detail : "");
    if (!one_line)
        screen_say(screen, STYLE_STRONG, "%s", detail);
}

void describe_recording(const Screen *screen, const Recording *recording, const char *title,
                        const char *detail)
{
    g_autoptr(GString) lead = g_string_new(NULL);
    g_string_printf(lead, "Recording %" PRId64, recording->id);
    if (recording->name)
        g_string_append_printf(lead, " \"%s\"", recording->name);
    if (recording->runs > 1 || recording->partial_run)
        g_string_append_printf(lead, ", %u run%s%s", recording->runs,
                               recording->runs == 1 ? "" : "s",
                               recording->partial_run ? " and part of another" : "");
    if (recording->status != RECORDING_FINISHED)
        g_string_append_printf(lead, " (%s)", recording_status_name(recording->status));
    print_heading(screen, lead->str, title ?: recording->command ?: "", !title, detail);
}

static char *format_range(TimeRange range)
{
    g_autofree char *first_day = format_instant(range.start_ns, "%F");
    g_autofree char *last_day = format_instant(range.end_ns, "%F");
    g_autofree char *start = format_instant(range.start_ns, "%F %T");
    g_autofree char *end =
        format_instant(range.end_ns, g_str_equal(first_day, last_day) ? "%T" : "%F %T");
    return g_strdup_printf("Always-on profile, %s to %s", start, end);
}

void describe_losses(const Screen *screen, const Recording *recording, unsigned states)
{
    if (states & STATES_CPU && recording->lost * 100 > recording->samples) {
        g_autofree char *share =
            format_rough_share(recording->lost, recording->lost + recording->samples);
        screen_say(screen, STYLE_WARM, "%s of its samples were lost; record at a lower --freq.",
                   share);
    }
    int64_t wait_ns = recording->blocked_ns + recording->runnable_ns;
    if (states & STATES_OFF_CPU && recording->lost_wait_ns > wait_ns / 100) {
        g_autofree char *share =
            format_rough_share(recording->lost_wait_ns, recording->lost_wait_ns + wait_ns);
        screen_say(screen, STYLE_WARM,
                   "%s of its time off the CPU was lost; record fewer threads, or at a lower "
                   "--freq.",
                   share);
    }
}

void describe_selection(const Screen *screen, const Selection *selection, const char *title,
                        const char *figures)
{
    g_autofree char *applied = selection_applied_words(selection);
    g_autofree char *bytes = g_strconcat(figures, *applied ? ", with " : "", applied, NULL);
    g_autofree char *detail = text_printable(bytes);
    const Recording *recording = selection_recording(selection);
    if (recording->continuous) {
        g_autofree char *lead = format_range(selection->profile->covered);
        print_heading(screen, lead, title ?: "", false, detail);
        if (selection->folded_share >= NOTABLE_FOLDED_SHARE)
            screen_say(screen, STYLE_WARM,
                       "The store's size limit folded %.0f%% of this time into [other], which "
                       "lacks callers and which filters may miss; raise max-size to keep more.",
                       100 * selection->folded_share);
        return;
    }
    describe_recording(screen, recording, title, detail);
    probe_notes_print(screen, recording, selection->probes);
    probe_notes_print_caveats(screen, selection->probes);
    describe_losses(screen, recording,
                    selection->tree->waits ? STATES_WALL : weight_states(selection));
}

static unsigned count_threads(const Profile *profile)
{
    g_autofree bool *has_time = g_new0(bool, profile->threads->len);
    for (unsigned i = 0; i < profile->totals->len; i++)
        has_time[g_array_index(profile->totals, ProfileTotal, i).thread] = true;
    /* A thread has a row for each of its names and programs. */
    g_autoptr(GHashTable) tids = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < profile->threads->len; i++)
        if (has_time[i])
            g_hash_table_add(tids, GUINT_TO_POINTER(profile_thread(profile, i)->tid));
    return g_hash_table_size(tids);
}

char *selection_threads(const Selection *selection)
{
    unsigned threads =
        weight_states(selection) == STATES_CPU ? 0 : count_threads(selection->profile);
    g_autofree char *count = format_count(threads);
    return threads > 1 ? g_strdup_printf(", summed over %s threads", count) : g_strdup("");
}

char *selection_total(const Selection *selection)
{
    g_autofree char *total = weight_format_selected(selection, selection->tree->weight_ns);
    g_autofree char *threads = selection_threads(selection);
    return g_strconcat(total, threads, NULL);
}

static char *waits_beside(const CallTree *tree)
{
    if (!tree->waits)
        return g_strdup("");
    g_autofree char *duration = format_duration(tree->waits->weight_ns);
    return g_strdup_printf("; %s off the CPU", duration);
}

char *selection_figures(const Selection *selection)
{
    g_autofree char *total = selection_total(selection);
    if (weight_states(selection) != STATES_CPU)
        return g_steal_pointer(&total);
    int64_t samples = selection->tree->samples;
    g_autofree char *count = format_count(samples);
    g_autofree char *waits = waits_beside(selection->tree);
    return g_strdup_printf("%s, %s sample%s%s", total, count, samples == 1 ? "" : "s", waits);
}

static bool names_a_state(const Selection *selection)
{
    for (unsigned i = 0; i < selection->applied->len; i++)
        if (g_str_equal(g_array_index(selection->applied, AppliedFilter, i).option, "state"))
            return true;
    return false;
}

void describe_waiting(const Screen *screen, const Selection *selection)
{
    const Recording *recording = selection_recording(selection);
    int64_t wait_ns = recording->blocked_ns + recording->runnable_ns;
    if (wait_ns <= recording->cpu_ns || names_a_state(selection))
        return;
    g_autofree char *share = format_rough_share(wait_ns, wait_ns + recording->cpu_ns);
    screen_say(screen, STYLE_WARM,
               "The recorded threads waited for %s of their time; --state all goes by wall time.",
               share);
}

void describe_gap(const Screen *screen, const CallTree *tree, const SymbolGap *gap)
{
    g_autofree char *share = format_rough_share(gap->lacking_ns, tree->weight_ns);
    g_autofree char *advice = symbol_gap_describe(gap->module, gap->own);
    screen_say(screen, STYLE_WARM, "%s is in %s, which %s.", share, gap->module->path, advice);
}

void describe_gaps(const Screen *screen, const CallTree *tree, const Coverage *coverage,
                   bool lines_matter)
{
    for (unsigned i = 0, shown = 0; i < coverage->gaps->len && shown < MOST_GAPS; i++) {
        const SymbolGap *gap = &g_array_index(coverage->gaps, SymbolGap, i);
        if (!symbol_gap_notable_ns(tree, gap, lines_matter))
            continue;
        describe_gap(screen, tree, gap);
        shown++;
    }
}

static json_t *wait_json(const Recording *recording, int64_t wait_ns)
{
    return recording->off_cpu ? json_integer(wait_ns) : json_null();
}

json_t *recording_json(const Recording *recording)
{
    bool timed = recording_counts_time(recording);
    json_t *object = json_pack(
        "{sI so so ss so so sI sI so sI sI sI sI so ss sI}", "id", (json_int_t)recording->id,
        "uuid", json_text(recording->uuid), "name", json_text(recording->name), "kind",
        recording->continuous ? "continuous" : "record", "host", json_text(recording->host),
        "command", json_text(recording->command), "start_ns", (json_int_t)recording->start_ns,
        "end_ns", (json_int_t)recording->end_ns, "event", json_text(recording->event), "frequency",
        (json_int_t)recording->frequency_hz, "samples", (json_int_t)recording->samples, "lost",
        (json_int_t)recording->lost, "truncated", (json_int_t)recording->truncated, "cpu_ns",
        timed ? json_integer(recording->cpu_ns) : json_null(), "status",
        recording_status_name(recording->status), "runs", (json_int_t)recording->runs);
    if (!timed)
        json_object_set_new(object, "weight_events", json_integer(recording->cpu_ns));
    json_object_update_new(
        object, json_pack("{so so so}", "blocked_ns", wait_json(recording, recording->blocked_ns),
                          "runnable_ns", wait_json(recording, recording->runnable_ns),
                          "lost_wait_ns", wait_json(recording, recording->lost_wait_ns)));
    return object;
}

static json_t *filters_json(const Selection *selection)
{
    json_t *filters = json_array();
    for (unsigned i = 0; i < selection->applied->len; i++) {
        const AppliedFilter *filter = &g_array_index(selection->applied, AppliedFilter, i);
        json_array_append_new(
            filters, json_pack("{ss ss}", "option", filter->option, "value", filter->value));
    }
    return filters;
}

json_t *selection_json(const Selection *selection)
{
    json_t *recordings = json_array();
    for (unsigned i = 0; i < selection->recordings->len; i++)
        json_array_append_new(recordings, recording_json(selection->recordings->pdata[i]));
    TimeRange covered = selection->profile->covered;
    EventHits hits = event_hits(selection->probes, NULL, ~0U);
    return json_pack("{so so sI sI sI sI sI sI}", "recordings", recordings, "filters",
                     filters_json(selection), "start_ns", (json_int_t)covered.start_ns, "end_ns",
                     (json_int_t)covered.end_ns, "samples", (json_int_t)selection->tree->samples,
                     "weight_ns", (json_int_t)selection->tree->weight_ns, "unstored_events",
                     (json_int_t)hits.unstored, "probe_cost_ns", (json_int_t)hits.cost_ns);
}

json_t *gaps_json(const Coverage *coverage)
{
    json_t *gaps = json_array();
    for (unsigned i = 0; i < coverage->gaps->len; i++) {
        const SymbolGap *gap = &g_array_index(coverage->gaps, SymbolGap, i);
        g_autofree char *advice = symbol_gap_describe(gap->module, gap->own);
        json_array_append_new(gaps,
                              json_pack("{ss sI sI ss}", "module", gap->module->path, "unnamed_ns",
                                        (json_int_t)gap->unnamed_ns, "no_line_ns",
                                        (json_int_t)gap->no_line_ns, "text", advice));
    }
    return gaps;
}
