/* Binary segmentation: a stretch is cut where the means of its two sides explain the most. */
#include "analysis/timeline/levels.h"

#include <math.h>

#define MOST_LEVELS 10
#define LEAST_STEP 0.2 /* between neighbours, as a share of the highest level */
#define LEAST_DEVIATIONS 3

typedef struct {
    const Timeline *timeline;
    int64_t *before_ns; /* the busy time before each bin, and before the end */
    GArray *levels;
} Search;

static Level level_between(const Search *search, uint32_t first, uint32_t end)
{
    TimeRange range = {timeline_bin(search->timeline, first).start_ns,
                       timeline_bin(search->timeline, end - 1).end_ns};
    return (Level){range, search->before_ns[end] - search->before_ns[first]};
}

static double rate_of(Level level)
{
    return (double)level.busy_ns / range_length_ns(level.range);
}

/* 0 if the stretch is too short to cut. */
static uint32_t best_cut(const Search *search, uint32_t first, uint32_t end)
{
    int64_t least_ns = range_length_ns(search->timeline->range) / MOST_LEVELS + 1;
    uint32_t best = 0;
    double most = 0;
    for (uint32_t cut = first + 1; cut < end; cut++) {
        Level left = level_between(search, first, cut), right = level_between(search, cut, end);
        double left_ns = range_length_ns(left.range), right_ns = range_length_ns(right.range);
        double gain = pow(rate_of(left) - rate_of(right), 2) * left_ns * right_ns;
        if (MIN(left_ns, right_ns) >= least_ns && gain > most) {
            most = gain;
            best = cut;
        }
    }
    return best;
}

static void add_level(Search *search, uint32_t first, uint32_t end)
{
    if (first == end)
        return;
    Level level = level_between(search, first, end);
    g_array_append_val(search->levels, level);
}

static void cut_all(Search *search, uint32_t first, uint32_t end)
{
    uint32_t ends[MOST_LEVELS] = {end};
    for (uint32_t waiting = 1; waiting;) {
        uint32_t cut = best_cut(search, first, ends[waiting - 1]);
        if (cut) {
            ends[waiting++] = cut;
            continue;
        }
        add_level(search, first, ends[--waiting]);
        first = ends[waiting];
    }
}

/* The standard deviation that sampling alone gives to the step between two levels. */
static double noise_between(const Timeline *timeline, Level left, Level right)
{
    if (timeline->busy != STATE_CPU)
        return 0;
    double left_ns = range_length_ns(left.range), right_ns = range_length_ns(right.range);
    double rate = (left.busy_ns + right.busy_ns) / (left_ns + right_ns);
    return sqrt(rate * selection_recording(timeline->selection)->period_ns *
                (1 / left_ns + 1 / right_ns));
}

static bool join_most_alike(const Timeline *timeline, GArray *list)
{
    Level *levels = (Level *)list->data;
    double highest = 0, least_clearness = 1;
    for (unsigned i = 0; i < list->len; i++)
        highest = fmax(highest, rate_of(levels[i]));
    unsigned second = 0;
    for (unsigned i = 1; i < list->len; i++) {
        double noise = noise_between(timeline, levels[i - 1], levels[i]);
        double clearness = fabs(rate_of(levels[i]) - rate_of(levels[i - 1])) /
                           fmax(LEAST_STEP * highest, LEAST_DEVIATIONS * noise);
        second = clearness < least_clearness ? i : second;
        least_clearness = fmin(least_clearness, clearness);
    }
    if (!second)
        return false;
    levels[second - 1].range.end_ns = levels[second].range.end_ns;
    levels[second - 1].busy_ns += levels[second].busy_ns;
    g_array_remove_index(list, second);
    return true;
}

GArray *levels_find(const Timeline *timeline)
{
    const int64_t *busy_ns = timeline->whole.bins[timeline->busy];
    uint32_t count = timeline->bins->count, first = 0, end = count;
    g_autofree int64_t *before_ns = g_new0(int64_t, count + 1);
    for (uint32_t bin = 0; bin < count; bin++)
        before_ns[bin + 1] = before_ns[bin] + busy_ns[bin];

    /* A recording begins a moment before its target, and ends after it. */
    while (first < end && !busy_ns[first])
        first++;
    while (first < end && !busy_ns[end - 1])
        end--;
    Search search = {timeline, before_ns, g_array_new(false, false, sizeof(Level))};
    add_level(&search, 0, first);
    cut_all(&search, first, end);
    add_level(&search, end, count);
    while (join_most_alike(timeline, search.levels))
        continue;
    return search.levels;
}
