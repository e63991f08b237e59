#include "cli/timeline/strips.h"

#include <math.h>

#define EIGHTHS 8
/* A sample that is late makes a column a little fuller than it can be. */
#define TOLERATED_EXCESS 1.08

static const char *const bars[EIGHTHS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

static TimeRange column_range(Columns columns, int column)
{
    TimeRange whole = columns.timeline->range;
    __int128 length_ns = range_length_ns(whole);
    int64_t start_ns = whole.start_ns + (int64_t)(length_ns * column / columns.count);
    int64_t end_ns = whole.start_ns + (int64_t)(length_ns * (column + 1) / columns.count);
    return (TimeRange){start_ns, MAX(end_ns, start_ns + 1)};
}

int columns_at(Columns columns, int64_t time_ns)
{
    TimeRange whole = columns.timeline->range;
    return (int)lround((double)(time_ns - whole.start_ns) / range_length_ns(whole) * columns.count);
}

static double rate_at(Columns columns, const int64_t *series, int column)
{
    TimeRange range = column_range(columns, column);
    return series ? timeline_sum(columns.timeline, series, range) / range_length_ns(range) : 0;
}

static const char *blank_at(Columns columns, int column)
{
    TimeRange range = column_range(columns, column);
    bool is_silent = 2 * timeline_silent_ns(columns.timeline, range) >= range_length_ns(range);
    return is_silent ? GLYPH_SILENT : " ";
}

double strip_peak(Columns columns, const int64_t *series, const int64_t *more)
{
    double peak = 0;
    for (int column = 0; column < columns.count; column++)
        peak = fmax(peak, rate_at(columns, series, column) + rate_at(columns, more, column));
    return peak;
}

double strip_top(Columns columns, double peak)
{
    double least = peak / TOLERATED_EXCESS;
    if (least <= 0)
        return 1;
    if (columns.timeline->counts_time && least > 0.5 && least <= 16)
        return ceil(least);
    double power = pow(10, floor(log10(least)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

/* Anything at all is visible. */
static int eighths_of(double rate, double top, int rows)
{
    return rate > 0 ? MAX((int)lround(rate / top * rows * EIGHTHS), 1) : 0;
}

char *strip_chart_row(Columns columns, double top, int row, int rows)
{
    const Timeline *timeline = columns.timeline;
    const int64_t *runnable =
        timeline->busy == STATE_CPU ? timeline->whole.bins[STATE_RUNNABLE] : NULL;
    GString *text = g_string_new(NULL);
    for (int column = 0; column < columns.count; column++) {
        double rate = rate_at(columns, timeline->whole.bins[timeline->busy], column);
        int own = eighths_of(rate, top, rows) - row * EIGHTHS;
        int both = eighths_of(rate + rate_at(columns, runnable, column), top, rows) - row * EIGHTHS;
        if (own < EIGHTHS / 2 && both - MAX(own, 0) >= EIGHTHS / 2)
            g_string_append(text, GLYPH_RUNNABLE);
        else if (own > 0)
            g_string_append(text, bars[MIN(own, EIGHTHS)]);
        else
            g_string_append(text, row ? " " : blank_at(columns, column));
    }
    return g_string_free(text, false);
}

static const char *bar_of(double rate, double top)
{
    int eighths = eighths_of(rate, top, 1);
    return bars[MIN(eighths, EIGHTHS)];
}

char *strip_activity(Columns columns, const Activity *activity, double top)
{
    GString *text = g_string_new(NULL);
    for (int column = 0; column < columns.count; column++) {
        double busy = rate_at(columns, activity->bins[columns.timeline->busy], column);
        double runnable = rate_at(columns, activity->bins[STATE_RUNNABLE], column);
        double blocked = rate_at(columns, activity->bins[STATE_BLOCKED], column);
        if (runnable > busy && runnable > blocked)
            g_string_append(text, GLYPH_RUNNABLE);
        else if (blocked > 100 * busy)
            g_string_append(text, GLYPH_BLOCKED);
        else
            g_string_append(text, bar_of(busy, top));
    }
    return g_string_free(text, false);
}

char *strip_bars(Columns columns, const int64_t *series, double top)
{
    GString *text = g_string_new(NULL);
    for (int column = 0; column < columns.count; column++)
        g_string_append(text, bar_of(rate_at(columns, series, column), top));
    return g_string_free(text, false);
}

char *strip_phase(Columns columns, const int64_t *open_bins)
{
    GString *text = g_string_new(NULL);
    for (int column = 0; column < columns.count; column++) {
        double rate = rate_at(columns, open_bins, column);
        g_string_append(text, rate >= 0.5 ? "━" : rate > 0 ? "╌" : " ");
    }
    return g_string_free(text, false);
}

char *strip_marks(Columns columns, const int64_t *execution_bins)
{
    g_autofree bool *marked = g_new0(bool, columns.count);
    for (uint32_t bin = 0; bin < columns.timeline->bins->count; bin++) {
        TimeRange range = timeline_bin(columns.timeline, bin);
        int column = columns_at(columns, range.start_ns + range_length_ns(range) / 2);
        marked[MIN(column, columns.count - 1)] |= execution_bins[bin] > 0;
    }
    GString *text = g_string_new(NULL);
    for (int column = 0; column < columns.count; column++)
        g_string_append(text, marked[column] ? "▲" : " ");
    return g_string_free(text, false);
}
