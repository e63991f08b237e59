/* Each thread's sampled stacks over time, as nested slices: a flame chart.
 *
 * A sample lasts for its weight or until its thread's next, and neighbours with the same outer
 * functions share those slices. Where that would make too many, the samples of each short stretch
 * are put in order of their stacks, which keeps every function's time there and gives up their
 * order. If there are still too many, the shortest go. The always-on profile has only such
 * stretches, its bins.
 */
#pragma once

#include "analysis/function_table.h"

typedef struct {
    TimeRange range;
    uint32_t thread;
    uint32_t function; /* in the table */
    uint32_t depth;    /* the outermost is 0 */
} ChartSlice;

typedef struct {
    GArray *slices; /* of ChartSlice; those of one pid and tid nest */
    /* Of ProfileTotal, by thread and time. Each weight is the length that it was given. */
    GArray *totals;
    int64_t stretch_ns;  /* within which a `record`'s order was given up, or 0 */
    int64_t shortest_ns; /* shorter slices were left out; or 0 */
} StackChart;

/* The table's profile is timed. Unless it `counts_time`, a sample lasts a millisecond at most. */
StackChart *stack_chart_new(const FunctionTable *table, bool counts_time, uint32_t most_slices);
void stack_chart_free(StackChart *chart);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackChart, stack_chart_free)
