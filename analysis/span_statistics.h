/* How long the spans, or the phases, of each name took. O(n log n). */
#pragma once

#include "store/read/probes.h"

/* The lengths from `least_ns` up to the next bucket's. Bounds go 0, 1, 2, 5, 10, 20 and so on. */
typedef struct {
    int64_t least_ns;
    int64_t below_ns;
    int64_t count;
    int64_t total_ns;
} SpanBucket;

/* With a count of 0, all times are 0. */
typedef struct {
    const char *name;
    int64_t count;
    int64_t minimum_ns;
    int64_t median_ns; /* of an even count, the mean of the middle two */
    int64_t p99_ns;    /* the shortest that at least 99% do not exceed */
    int64_t maximum_ns;
    int64_t total_ns;
    int64_t union_ns;  /* in which at least one was open, in any thread */
    int64_t most_open; /* at once, nested ones included */
    int64_t unpaired_starts;
    int64_t unpaired_ends;
    GArray *histogram; /* of SpanBucket, from the shortest's to the longest's */
} SpanStatistics;

/* Both are of SpanStatistics, with one for each name that has such probes, hit or not. Spans are by
 * total, largest first, and phases in the order in which they first began. */
GArray *span_statistics(const Probes *probes);
GArray *phase_statistics(const Probes *probes);
