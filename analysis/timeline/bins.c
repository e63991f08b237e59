#include "analysis/timeline/bins.h"

Bins *bins_new(int64_t origin_ns, int64_t width_ns, uint32_t capacity)
{
    Bins *bins = g_new(Bins, 1);
    *bins = (Bins){origin_ns, width_ns, capacity, 0, g_ptr_array_new_with_free_func(g_free)};
    return bins;
}

void bins_free(Bins *bins)
{
    g_ptr_array_unref(bins->series);
    g_free(bins);
}

int64_t *bins_add_series(Bins *bins)
{
    int64_t *series = g_new0(int64_t, bins->capacity);
    g_ptr_array_add(bins->series, series);
    return series;
}

static void merge_neighbours(Bins *bins)
{
    for (unsigned i = 0; i < bins->series->len; i++) {
        int64_t *series = bins->series->pdata[i];
        for (uint32_t bin = 1; bin < bins->count; bin++) {
            series[bin / 2] += series[bin];
            series[bin] = 0;
        }
    }
    bins->count = (bins->count + 1) / 2;
    bins->width_ns *= 2;
}

uint32_t bins_reach(Bins *bins, int64_t time_ns)
{
    while ((time_ns - bins->origin_ns) / bins->width_ns >= bins->capacity)
        merge_neighbours(bins);
    uint32_t bin = bins_index(bins, time_ns);
    bins->count = MAX(bins->count, bin + 1);
    return bin;
}

void bins_spread(Bins *bins, int64_t *series, TimeRange range, int64_t amount)
{
    uint32_t last = bins_reach(bins, range.end_ns - 1);
    for (uint32_t bin = bins_index(bins, range.start_ns); bin <= last; bin++)
        series[bin] += range_portion(range, amount, bins_range(bins, bin));
}

static int64_t portion_before(TimeRange range, int64_t amount, int64_t time_ns)
{
    if (time_ns <= range.start_ns)
        return 0;
    if (time_ns >= range.end_ns)
        return amount;
    return (int64_t)((__int128)amount * (time_ns - range.start_ns) /
                     (range.end_ns - range.start_ns));
}

int64_t range_portion(TimeRange range, int64_t amount, TimeRange part)
{
    return portion_before(range, amount, part.end_ns) -
           portion_before(range, amount, part.start_ns);
}
