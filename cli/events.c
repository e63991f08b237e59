/* profctl events: every stored hit of a probe, in order of time.
 *
 * There may be millions, so rows are printed as they are made, and not gathered into a table.
 */
#include "analysis/event_names.h"
#include "analysis/names.h"
#include "cli/describe.h"
#include "cli/event_values.h"
#include "cli/format.h"
#include "cli/probe_notes.h"
#include "cli/selection_options.h"
#include "cli/verbs.h"
#include "common/clock.h"
#include "common/text.h"

#include <inttypes.h>

#define LEAST_CUT_WIDTH 8

typedef struct {
    const Selection *selection;
    GPtrArray *events; /* those that are listed */
    guint left_out;    /* past the limit */
} Dump;

enum {
    ELAPSED,
    DELTA,
    TID,
    CPU,
    NAME, /* this and those below are aligned to the left, and may be cut */
    VALUES,
    PLACE,
    THREAD,
    COLUMNS
};

static const char *const headings[COLUMNS] = {"ELAPSED ms", "DELTA ms", "TID",   "CPU",
                                              "EVENT",      "VALUES",   "PLACE", "THREAD"};

static const Event *event_at(const Dump *dump, guint index)
{
    return dump->events->pdata[index];
}

static int64_t elapsed_ns(const Dump *dump, guint index)
{
    return event_at(dump, index)->time_ns - event_at(dump, 0)->time_ns;
}

static int64_t delta_ns(const Dump *dump, guint index)
{
    return index ? event_at(dump, index)->time_ns - event_at(dump, index - 1)->time_ns : 0;
}

static char *format_ms(int64_t duration_ns)
{
    return g_strdup_printf("%" PRId64 ".%06" PRId64, duration_ns / NS_PER_MS,
                           duration_ns % NS_PER_MS);
}

static char *format_place(const Probe *probe)
{
    g_autofree char *place = probe->file && probe->line
                                 ? g_strdup_printf("%s:%u", name_base(probe->file), probe->line)
                             : probe->function ? name_short(probe->function)
                                               : name_of_unnamed(probe->module);
    return text_printable(place);
}

static GStrv format_row(const Dump *dump, guint index)
{
    const Probes *probes = dump->selection->probes;
    const Event *event = event_at(dump, index);
    const Probe *probe = probes_probe(probes, event->probe);
    const ProfileThread *thread = profile_thread(dump->selection->profile, event->thread);
    char *cells[COLUMNS + 1] = {
        [ELAPSED] = format_ms(elapsed_ns(dump, index)),
        [DELTA] = format_ms(delta_ns(dump, index)),
        [TID] = g_strdup_printf("%u", thread->tid),
        [CPU] = g_strdup_printf("%u", event->cpu),
        [NAME] = event_label(probe, event->is_paired),
        [VALUES] = event_values_text(probes, event->probe, event->values),
        [PLACE] = format_place(probe),
        [THREAD] = text_printable(thread->comm ?: ""),
    };
    return g_memdup2(cells, sizeof cells);
}

static void measure_row(const Dump *dump, guint index, int *widths)
{
    g_auto(GStrv) cells = format_row(dump, index);
    for (int column = 0; column < COLUMNS; column++)
        widths[column] = MAX(widths[column], text_width(cells[column]));
}

/* The first line waits for this, so it formats only the rows that may be wider than all before. */
static void measure_rows(const Dump *dump, int *widths)
{
    const Probes *probes = dump->selection->probes;
    g_autofree bool *labels = g_new0(bool, (size_t)probes->probes->len * 2);
    g_autofree bool *threads = g_new0(bool, dump->selection->profile->threads->len);
    g_autofree size_t *digits = g_new0(size_t, probes->probes->len);
    int64_t longest_ns = 0, highest_cpu = 0;
    for (guint i = 0; i < dump->events->len; i++) {
        const Event *event = event_at(dump, i);
        bool *label = &labels[event->probe * 2 + event->is_paired];
        size_t length = event_values_length(probes, event->probe, event->values);
        if (*label && threads[event->thread] && length <= digits[event->probe] &&
            delta_ns(dump, i) <= longest_ns && event->cpu <= highest_cpu)
            continue;
        *label = threads[event->thread] = true;
        digits[event->probe] = MAX(digits[event->probe], length);
        longest_ns = MAX(longest_ns, delta_ns(dump, i));
        highest_cpu = MAX(highest_cpu, event->cpu);
        measure_row(dump, i, widths);
    }
    measure_row(dump, dump->events->len - 1, widths);
}

/* A column that is left out has the width 0. Values are never cut. */
static void measure_columns(const Dump *dump, int screen_width, int *widths)
{
    measure_rows(dump, widths);
    int excess = -screen_width - 2;
    for (int column = 0; column < COLUMNS; column++) {
        widths[column] = widths[column] ? MAX(widths[column], text_width(headings[column])) : 0;
        excess += widths[column] ? widths[column] + 2 : 0;
    }
    if (excess > 0 && widths[THREAD]) {
        excess -= widths[THREAD] + 2;
        widths[THREAD] = 0;
    }
    for (; excess > 0 && MAX(widths[NAME], widths[PLACE]) > 2 * LEAST_CUT_WIDTH; excess--)
        widths[widths[NAME] > widths[PLACE] ? NAME : PLACE]--;
}

static void print_row(const Screen *screen, Style style, const char *const *cells,
                      const int *widths)
{
    g_autoptr(GString) line = g_string_new(NULL);
    for (int column = 0; column < COLUMNS; column++) {
        if (!widths[column])
            continue;
        g_autofree char *text = text_fit(cells[column], widths[column], CUT_MIDDLE);
        int room = widths[column] - text_width(text), before = column < NAME ? room : 0;
        g_string_append_printf(line, "%*s%s%*s", before, "", text, room - before + 2, "");
    }
    screen_put(screen, style, g_strchomp(line->str));
    fputc('\n', screen->stream);
}

static void print_text(const Dump *dump)
{
    const Selection *selection = dump->selection;
    int64_t all = dump->events->len + dump->left_out;
    g_autofree char *count = format_count(all), *more = format_count(dump->left_out);
    g_autofree char *figures = g_strdup_printf("%s event%s", count, all == 1 ? "" : "s");
    g_auto(Screen) screen = screen_open_paged();
    describe_selection(&screen, selection, NULL, figures);
    if (!all) {
        screen_say(&screen, STYLE_PLAIN, "No probe was hit%s.",
                   selection->applied->len ? " within those filters" : "");
        return;
    }
    int widths[COLUMNS] = {0};
    measure_columns(dump, screen.width, widths);
    print_row(&screen, STYLE_FAINT, headings, widths);
    for (guint i = 0; i < dump->events->len && !ferror(screen.stream); i++) {
        g_auto(GStrv) cells = format_row(dump, i);
        print_row(&screen, STYLE_PLAIN, (const char *const *)cells, widths);
    }
    if (dump->left_out)
        screen_say(&screen, STYLE_FAINT, "%s more; --limit 0 shows all.", more);
}

static json_t *event_json(const Dump *dump, guint index)
{
    const Probes *probes = dump->selection->probes;
    const Event *event = event_at(dump, index);
    const Probe *probe = probes_probe(probes, event->probe);
    const ProfileThread *thread = profile_thread(dump->selection->profile, event->thread);
    return json_pack("{sI sI sI sI sI ss? sI ss ss sb so ss? so}", "time_ns",
                     (json_int_t)event->time_ns, "elapsed_ns", (json_int_t)elapsed_ns(dump, index),
                     "delta_ns", (json_int_t)delta_ns(dump, index), "pid", (json_int_t)thread->pid,
                     "tid", (json_int_t)thread->tid, "comm", thread->comm, "cpu",
                     (json_int_t)event->cpu, "name", probe->name, "kind",
                     probe_role_name(probe->role), "paired", event->is_paired, "values",
                     event_values_json(probes, event->probe, event->values), "file", probe->file,
                     "line", json_known(probe->line));
}

static void print_json(const Dump *dump)
{
    g_autoptr(json_t) head = selection_json(dump->selection);
    json_object_set_new(head, "probes", probes_json(dump->selection->probes));
    putchar('{');
    json_dumpf(head, stdout, JSON_EMBED | JSON_ENSURE_ASCII);
    fputs(", \"events\": [", stdout);
    for (guint i = 0; i < dump->events->len && !ferror(stdout); i++) {
        g_autoptr(json_t) event = event_json(dump, i);
        g_autofree char *text = json_dumps(event, JSON_ENSURE_ASCII);
        printf("%s\n  %s", i ? "," : "", text);
    }
    fputs("\n]}\n", stdout);
}

static void list_events(Dump *dump, const char *name, guint limit)
{
    const Probes *probes = dump->selection->probes;
    for (guint i = 0; i < probes->events->len; i++) {
        Event *event = &g_array_index(probes->events, Event, i);
        if (name && !g_str_equal(name, probes_probe(probes, event->probe)->name))
            continue;
        if (dump->events->len < limit)
            g_ptr_array_add(dump->events, event);
        else
            dump->left_out++;
    }
}

int verb_events(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .operands = "[NAME]",
        .summary = "Lists the events of a recording's probes, or those of one name.\n\n"
                   "ELAPSED is the time since the first that is listed, and DELTA since the one\n"
                   "above it, on any thread. For the time from a start to its end, see spans.",
        .examples = "Examples:\n  profctl record --probe miss=cache.c:88 -- ./server\n"
                    "  profctl events\n  profctl events miss --tid 4321 --json\n",
        .max_operands = 1,
    };
    g_autofree char *limit_text = NULL;
    const GOptionEntry entries[] = {
        {"limit", 0, 0, G_OPTION_ARG_FILENAME, &limit_text, "Show only the first N events", "N"},
        G_OPTION_ENTRY_NULL,
    };
    g_auto(SelectionOptions) options = {
        .may_be_empty = true, .events = true, .event_roles = EVENT_ROLES};
    g_auto(GStrv) operands = selection_options_parse(argv, &usage, entries, &options, error);
    int limit = 0;
    if (!operands || !option_parse_limit("--limit", "events", limit_text, &limit, error))
        return 2;
    g_autofree char *name = operands[0] ? g_utf8_make_valid(operands[0], -1) : NULL;
    options.event_name = name;
    g_autoptr(Selection) selection = selection_options_read(&options, NULL, error);
    if (!selection || !selection_require_events(selection, name, EVENT_ROLES, error))
        return 1;
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    Dump dump = {.selection = selection, .events = events};
    list_events(&dump, name, limit ?: G_MAXINT);
    (options.json ? print_json : print_text)(&dump);
    return 0;
}
