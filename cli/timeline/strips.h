/* A timeline's series as rows of characters. Its range is divided evenly among the columns, so a
 * column is the mean of several bins, or a bin takes several columns. Strings are new. */
#pragma once

#include "analysis/timeline.h"

#define GLYPH_RUNNABLE "░"
#define GLYPH_BLOCKED "·"
#define GLYPH_SILENT "?"

typedef struct {
    const Timeline *timeline;
    int count;
} Columns;

/* The nearest boundary between columns: from 0 to their count. */
int columns_at(Columns columns, int64_t time_ns);

/* The highest amount for each nanosecond that a column has of one series, or of the sum of two. */
double strip_peak(Columns columns, const int64_t *series, const int64_t *more);

/* A round rate at which a strip with that peak is full. */
double strip_top(Columns columns, double peak);

/* One row, counted from the bottom, of a chart of `rows` that is full at the rate `top`. Runnable
 * time lies on top of the CPU's. */
char *strip_chart_row(Columns columns, double top, int row, int rows);

/* A bar for each column, or the state that took most of it if that is not the busy one. */
char *strip_activity(Columns columns, const Activity *activity, double top);

char *strip_bars(Columns columns, const int64_t *series, double top);

/* A line, which is broken where the phase took under half of a column. */
char *strip_phase(Columns columns, const int64_t *open_bins);

char *strip_marks(Columns columns, const int64_t *execution_bins);
