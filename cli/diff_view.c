#include "cli/diff_view.h"

#include "analysis/names.h"
#include "cli/describe.h"
#include "cli/format.h"
#include "cli/weight.h"
#include "common/clock.h"
#include "common/error.h"

#include <math.h>

#define DEFAULT_ROWS 25
/* By default, a row within noise is shown only with this share of a total. */
#define LEAST_SHARE 0.02
/* A noise that is larger than any time is cut to this, to stay an integer. */
#define MOST_NOISE_NS 1e18

static const Recording *recording_of(const DiffView *view, int side)
{
    return selection_recording(view->selections[side]);
}

static const DiffRow *row_at(const DiffView *view, unsigned index)
{
    return &g_array_index(view->diff->rows, DiffRow, index);
}

static int latest_side(const DiffRow *row)
{
    return row->entries[NEW] ? NEW : OLD;
}

static char *row_name(const DiffView *view, const DiffRow *row)
{
    int side = latest_side(row);
    return name_of_frame(view->selections[side]->profile, row->entries[side]->frame);
}

/* "a.c:12 its text", where a line that has no samples in NEW is marked as OLD's. */
static char *row_label(const DiffView *view, const DiffRow *row)
{
    const DiffEntry *entry = row->entries[latest_side(row)];
    g_autofree char *name = row_name(view, row);
    if (!view->by_line || !entry->frame->line || !entry->frame->file)
        return g_steal_pointer(&name);
    g_autofree char *code = entry->text ? g_strchug(format_source(entry->text)) : NULL;
    return g_strdup_printf("%s%s:%u  %s", row->entries[NEW] ? "" : "old ",
                           name_base(entry->frame->file), entry->frame->line, code ?: name);
}

/* Milliseconds, or events. */
static char *format_amount(const DiffView *view, double weight_ns)
{
    double amount =
        recording_counts_time(recording_of(view, OLD)) ? weight_ns / NS_PER_MS : weight_ns;
    return amount && amount < 9.95 ? g_strdup_printf("%.1f", amount)
                                   : format_count(llround(fmin(amount, MOST_NOISE_NS)));
}

static char *format_change(const DiffView *view, const Change *change)
{
    g_autofree char *amount = format_amount(view, fabs(change_ns(change)));
    return g_strconcat(change_ns(change) < 0 ? "-" : "+", amount, NULL);
}

static char *format_verdict(const Change *change)
{
    if (!change->significant)
        return g_strdup("noise");
    if (!change->mean_ns[OLD] || !change->mean_ns[NEW])
        return g_strdup(change->mean_ns[OLD] ? "gone" : "new");
    double percent = 100 * change_ns(change) / change->mean_ns[OLD];
    return g_strdup_printf("%+.*f%%", fabs(percent) < 9.95 || percent < -99.5, percent);
}

static bool has_waits(const DiffView *view)
{
    return weight_states(view->selections[OLD]) != STATES_CPU;
}

static void print_headings(const Screen *screen, const DiffView *view)
{
    for (int side = OLD; side < SIDES; side++) {
        const Recording *recording = recording_of(view, side);
        g_autofree char *mean =
            weight_format_selected(view->selections[side], view->diff->total.mean_ns[side]);
        g_autofree char *detail = g_strconcat(mean, recording->runs > 1 ? " a run" : "",
                                              has_waits(view) ? ", summed over threads" : "", NULL);
        describe_selection(screen, view->selections[side], NULL, detail);
    }
}

static void print_total(const Screen *screen, const DiffView *view)
{
    const Change *total = &view->diff->total;
    bool is_time = recording_counts_time(recording_of(view, OLD));
    const char *unit = is_time ? "ms" : weight_noun(recording_of(view, OLD));
    g_autofree char *change = format_change(view, total), *verdict = format_verdict(total);
    g_autofree char *noise = format_amount(view, change_noise_ns(total));
    /* Threads may wait for longer in a program that is no slower. */
    const char *more = is_time && !has_waits(view) ? "Slower" : "More";
    const char *less = has_waits(view) ? "Less" : is_time ? "Faster" : "Fewer";
    if (!view->diff->is_judged)
        screen_say(screen, STYLE_STRONG, "Overall: %s %s, and the noise is unknown.", change, unit);
    else if (total->significant)
        screen_say(screen, STYLE_STRONG, "%s overall: %s %s (%s), where noise is ±%s.",
                   change_ns(total) > 0 ? more : less, change, unit, verdict, noise);
    else
        screen_say(screen, STYLE_STRONG,
                   "No sure change overall: %s %s is within the noise of ±%s.", change, unit,
                   noise);
}

static bool is_worth_showing(const DiffView *view, const DiffRow *row)
{
    const double *means_ns = row->change.mean_ns, *totals_ns = view->diff->total.mean_ns;
    return view->limit != DIFF_DEFAULT_LIMIT || row->change.significant ||
           means_ns[OLD] > LEAST_SHARE * totals_ns[OLD] ||
           means_ns[NEW] > LEAST_SHARE * totals_ns[NEW];
}

static void set_cell(json_t *cells, const char *key, char *text)
{
    json_object_set_new(cells, key, json_text(text));
    g_free(text);
}

static void print_rows(const Screen *screen, const DiffView *view)
{
    size_t limit = view->limit == DIFF_DEFAULT_LIMIT ? DEFAULT_ROWS : view->limit ?: G_MAXINT;
    g_autoptr(json_t) rows = json_array();
    unsigned hidden_changes = 0;
    for (unsigned i = 0; i < view->diff->rows->len; i++) {
        const DiffRow *row = row_at(view, i);
        if (json_array_size(rows) == limit || !is_worth_showing(view, row)) {
            hidden_changes += row->change.significant;
            continue;
        }
        json_t *cells = json_object();
        set_cell(cells, "old", format_amount(view, row->change.mean_ns[OLD]));
        set_cell(cells, "new", format_amount(view, row->change.mean_ns[NEW]));
        set_cell(cells, "change", format_change(view, &row->change));
        if (view->diff->is_judged) {
            set_cell(cells, "noise", format_amount(view, change_noise_ns(&row->change)));
            set_cell(cells, "verdict", format_verdict(&row->change));
        }
        set_cell(cells, "label", row_label(view, row));
        json_array_append_new(rows, cells);
    }
    bool is_time = recording_counts_time(recording_of(view, OLD));
    const Column columns[] = {
        {is_time ? "OLD ms" : "OLD", "old", CELL_FIGURE, false},
        {is_time ? "NEW ms" : "NEW", "new", CELL_FIGURE, false},
        {"CHANGE", "change", CELL_FIGURE, false},
        {"±", "noise", CELL_FIGURE, !view->diff->is_judged},
        {"VERDICT", "verdict", CELL_FIGURE, !view->diff->is_judged},
        {view->by_line ? "LINE" : "FUNCTION", "label", view->by_line ? CELL_TEXT : CELL_NAME,
         false},
        {0},
    };
    table_print(screen, columns, rows, 0);
    if (hidden_changes)
        screen_say(screen, STYLE_FAINT, "%u more changed; --limit 0 shows all.", hidden_changes);
}

static void print_basis(const Screen *screen, const DiffView *view)
{
    uint32_t old_runs = recording_of(view, OLD)->runs, new_runs = recording_of(view, NEW)->runs;
    if (!view->diff->is_judged)
        screen_say(screen, STYLE_WARM,
                   "Waits are measured, and one run each does not show how much they vary. Record "
                   "both with --repeat 5.");
    else if (old_runs == 1 && new_runs == 1)
        screen_say(screen, STYLE_WARM,
                   "With one run each, only the sampling error is known, and runs often differ by "
                   "more. Record both with --repeat 5.");
    else if (old_runs == 1 || new_runs == 1)
        screen_say(screen, STYLE_WARM,
                   "%s has one run, and is taken to vary as the other does. Record it with "
                   "--repeat %u too.",
                   old_runs == 1 ? "OLD" : "NEW", MAX(old_runs, new_runs));
    else
        screen_say(screen, STYLE_FAINT,
                   "Noise is from the spread between runs; more runs%s narrow "
                   "it. It misses a drift in the machine's speed between the recordings.",
                   has_waits(view) ? "" : " or a higher --freq");
    for (int side = OLD; side < SIDES; side++)
        if (recording_of(view, side)->partial_run)
            screen_say(screen, STYLE_WARM, "The last run of %s did not finish, and is left out.",
                       side == OLD ? "OLD" : "NEW");
    if (g_strcmp0(recording_of(view, OLD)->host, recording_of(view, NEW)->host) != 0)
        screen_say(screen, STYLE_WARM, "The two were recorded on different machines.");
}

void diff_view_print_text(const DiffView *view)
{
    g_auto(Screen) screen = screen_open_paged();
    print_headings(&screen, view);
    print_total(&screen, view);
    print_rows(&screen, view);
    print_basis(&screen, view);
    if (recording_of(view, OLD)->off_cpu)
        describe_waiting(&screen, view->selections[NEW]);
}

static json_t *change_json(const DiffView *view, const Change *change)
{
    json_t *noise = view->diff->is_judged
                        ? json_integer(llround(fmin(change_noise_ns(change), MOST_NOISE_NS)))
                        : json_null();
    return json_pack("{sI sI sI so sb sb}", "old_ns", llround(change->mean_ns[OLD]), "new_ns",
                     llround(change->mean_ns[NEW]), "change_ns",
                     llround(change->mean_ns[NEW]) - llround(change->mean_ns[OLD]), "noise_ns",
                     noise, "significant", change->significant, "over_limit",
                     diff_breaks_limit(view->diff, change, view->fail_above));
}

static json_t *line_json(const DiffEntry *entry)
{
    if (!entry)
        return json_null();
    return json_pack("{so so so}", "file", json_text(entry->frame->file), "line",
                     json_known(entry->frame->line), "text", json_text(entry->text));
}

static json_t *row_json(const DiffView *view, const DiffRow *row)
{
    g_autofree char *name = row_name(view, row);
    json_t *object =
        json_pack("{so so}", "function", json_text(row->entries[latest_side(row)]->frame->function),
                  "name", json_text(name));
    if (view->by_line)
        json_object_update_new(object, json_pack("{so so}", "old", line_json(row->entries[OLD]),
                                                 "new", line_json(row->entries[NEW])));
    json_object_update_new(object, change_json(view, &row->change));
    return object;
}

void diff_view_print_json(const DiffView *view)
{
    json_t *rows = json_array();
    unsigned limit = view->limit > 0 ? view->limit : G_MAXINT;
    for (unsigned i = 0; i < MIN(view->diff->rows->len, limit); i++)
        json_array_append_new(rows, row_json(view, row_at(view, i)));
    bool repeated = recording_of(view, OLD)->runs > 1 || recording_of(view, NEW)->runs > 1;
    const char *noise = repeated ? "runs" : view->diff->is_judged ? "sampling" : NULL;
    g_autoptr(json_t) document =
        json_pack("{so so ss ss ss? so so}", "old", selection_json(view->selections[OLD]), "new",
                  selection_json(view->selections[NEW]), "by", view->by_line ? "line" : "function",
                  "time", view->by_self ? "self" : "own", "noise", noise, "total",
                  change_json(view, &view->diff->total), "rows", rows);
    weight_json_print(recording_of(view, OLD), document);
}

static bool fail_over_limit(const DiffView *view, const char *what, const Change *change,
                            GError **error)
{
    g_autofree char *verdict = format_verdict(change);
    return fail(error,
                "%s grew beyond noise (%s), by more than --fail-above %g; fix it, or raise "
                "the limit",
                what, verdict, view->fail_above);
}

bool diff_view_check_limit(const DiffView *view, GError **error)
{
    const Diff *diff = view->diff;
    for (unsigned i = 0; i < diff->rows->len; i++) {
        if (diff_breaks_limit(diff, &row_at(view, i)->change, view->fail_above)) {
            g_autofree char *label = row_label(view, row_at(view, i));
            return fail_over_limit(view, label, &row_at(view, i)->change, error);
        }
    }
    return !diff_breaks_limit(diff, &diff->total, view->fail_above) ||
           fail_over_limit(view, "the total", &diff->total, error);
}
