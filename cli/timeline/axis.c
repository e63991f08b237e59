#include "cli/timeline/axis.h"

#include "analysis/timeline/levels.h"
#include "cli/format.h"
#include "cli/timeline/words.h"
#include "store/block.h"

#define LEAST_TICK_COLUMNS 9
#define NS_PER_MINUTE (60 * NS_PER_SECOND)

/* Up to column `end`. */
static void extend(GString *text, const char *glyph, int end)
{
    for (int column = text_width(text->str); column < end; column++)
        g_string_append(text, glyph);
}

static int64_t choose_step_ns(Columns columns)
{
    static const int64_t steps_ms[] = {
        1,      2,      5,       10,      20,      50,       100,      200,     500,
        1000,   2000,   5000,    10000,   15000,   30000,    60000,    120000,  300000,
        600000, 900000, 1800000, 3600000, 7200000, 10800000, 21600000, 43200000};
    int64_t least_ns =
        range_length_ns(columns.timeline->range) / columns.count * LEAST_TICK_COLUMNS;
    for (size_t i = 0; i < G_N_ELEMENTS(steps_ms); i++)
        if (steps_ms[i] * NS_PER_MS >= least_ns)
            return steps_ms[i] * NS_PER_MS;
    return (least_ns / NS_PER_DAY + 1) * NS_PER_DAY;
}

static char *format_elapsed(int64_t elapsed_ns, int64_t step_ns)
{
    if (!elapsed_ns)
        return g_strdup("0");
    if (step_ns >= NS_PER_MINUTE)
        return g_strdup_printf("%g min", (double)elapsed_ns / NS_PER_MINUTE);
    if (step_ns >= 100 * NS_PER_MS)
        return g_strdup_printf("%g s", (double)elapsed_ns / NS_PER_SECOND);
    return g_strdup_printf("%g ms", (double)elapsed_ns / NS_PER_MS);
}

static const char *clock_form(TimeRange range, int64_t step_ns)
{
    if (step_ns >= NS_PER_DAY)
        return "%b %d";
    return range_length_ns(range) > NS_PER_DAY ? "%a %R" : step_ns >= NS_PER_MINUTE ? "%R" : "%T";
}

static int64_t first_round_local_ns(int64_t from_ns, int64_t step_ns)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(from_ns / NS_PER_SECOND);
    int64_t offset_ns = g_date_time_get_utc_offset(time) * NS_PER_US;
    return bin_start_ns(from_ns + offset_ns + step_ns - 1, step_ns) - offset_ns;
}

void axis_draw(Columns columns, char **rule, char **labels)
{
    TimeRange range = columns.timeline->range;
    bool by_clock = selection_recording(columns.timeline->selection)->continuous;
    int64_t step_ns = MAX(choose_step_ns(columns), by_clock ? NS_PER_SECOND : 0);
    GString *ticks = g_string_new(NULL), *texts = g_string_new(NULL);
    for (int64_t at_ns = by_clock ? first_round_local_ns(range.start_ns, step_ns) : range.start_ns;
         at_ns < range.end_ns; at_ns += step_ns) {
        g_autofree char *label = by_clock ? format_instant(at_ns, clock_form(range, step_ns))
                                          : format_elapsed(at_ns - range.start_ns, step_ns);
        int column = columns_at(columns, at_ns);
        if (column + text_width(label) > columns.count)
            break;
        extend(ticks, "─", column);
        g_string_append(ticks, "┬");
        extend(texts, " ", column);
        g_string_append(texts, label);
    }
    extend(ticks, "─", columns.count);
    extend(texts, " ", columns.count);
    *rule = g_string_free(ticks, false);
    *labels = g_string_free(texts, false);
}

/* A silence may have been busy. */
static char *format_level(const Timeline *timeline, const Level *level)
{
    int64_t length_ns = range_length_ns(level->range);
    int64_t silent_ns = timeline_silent_ns(timeline, level->range);
    g_autofree char *rate = format_rate(timeline, (double)level->busy_ns / length_ns);
    if (silent_ns > length_ns / 10 * 9)
        return g_strdup(GLYPH_SILENT);
    return g_strconcat(silent_ns ? "≥" : "", rate, NULL);
}

char *axis_levels(Columns columns)
{
    g_autoptr(GArray) levels = levels_find(columns.timeline);
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < levels->len; i++) {
        const Level *level = &g_array_index(levels, Level, i);
        g_autofree char *label = format_level(columns.timeline, level);
        int start = text_width(text->str), end = columns_at(columns, level->range.end_ns);
        int spare = end - start - text_width(label);
        if (spare >= 4) {
            g_string_append(text, "└");
            extend(text, "─", start + spare / 2 - 1);
            g_string_append_printf(text, " %s ", label);
            extend(text, "─", end - 1);
            g_string_append(text, "┘");
        } else if (spare >= 1) {
            g_string_append(text, label);
        }
        extend(text, " ", end);
    }
    return g_string_free(text, false);
}
