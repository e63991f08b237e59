/* A fixed pool of bins over time, for any number of series. When a time lies past the last bin,
 * neighbours merge and the width doubles.
 *
 * The sums are exact, and depend neither on the order of what is added nor on when bins merged.
 */
#pragma once

#include "store/read/profile.h"

typedef struct {
    int64_t origin_ns; /* where the first bin starts; no time may lie before it */
    int64_t width_ns;
    uint32_t capacity;
    uint32_t count; /* up to the latest that was reached */
    GPtrArray *series;
} Bins;

Bins *bins_new(int64_t origin_ns, int64_t width_ns, uint32_t capacity);
void bins_free(Bins *bins);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bins, bins_free)

/* A sum for each bin. It stays the pool's, and never moves. */
int64_t *bins_add_series(Bins *bins);

/* Merges until that instant has a bin, and gives it. */
uint32_t bins_reach(Bins *bins, int64_t time_ns);

/* Divides an amount among the bins by how much of `range`, which is not empty, each has. */
void bins_spread(Bins *bins, int64_t *series, TimeRange range, int64_t amount);

static inline uint32_t bins_index(const Bins *bins, int64_t time_ns)
{
    return (time_ns - bins->origin_ns) / bins->width_ns;
}

static inline TimeRange bins_range(const Bins *bins, uint32_t bin)
{
    int64_t start_ns = bins->origin_ns + bin * bins->width_ns;
    return (TimeRange){start_ns, start_ns + bins->width_ns};
}

static inline int64_t range_length_ns(TimeRange range)
{
    return MAX(range.end_ns - range.start_ns, 0);
}

static inline TimeRange range_overlap(TimeRange a, TimeRange b)
{
    return (TimeRange){MAX(a.start_ns, b.start_ns), MIN(a.end_ns, b.end_ns)};
}

/* Of an amount that lies evenly over `range`, what is in `part`. Parts add up to the whole. */
int64_t range_portion(TimeRange range, int64_t amount, TimeRange part);
