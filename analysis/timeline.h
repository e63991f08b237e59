/* How busy a selection was, when, and doing what.
 *
 * Time is split across bins, and an execution counts in the bin where it ends. Building is linear
 * in the samples and spans, and only the entries that are kept take a series of bins.
 */
#pragma once

#include "analysis/selection.h"
#include "analysis/timeline/bins.h"

#define TIMED_STATES (STATE_RUNNABLE + 1)

/* Time, or events, by ThreadState. A state that was not read has no bins. */
typedef struct {
    int64_t total_ns[TIMED_STATES];
    int64_t *bins[TIMED_STATES];
} Activity;

typedef enum {
    BY_HOST,
    BY_UNIT,
    BY_PROCESS,
    BY_THREAD,   /* a renamed thread is one entry, under its newest name */
    BY_FUNCTION, /* the innermost of the user's, or else the innermost of all */
    BY_SPAN,
    BY_PHASE,
    BY_MARK,
    BY_COUNT
} TimelineBy;

#define BY_PROBES (1 << BY_SPAN | 1 << BY_PHASE | 1 << BY_MARK)

typedef struct {
    char *name;
    const ProfileThread *thread; /* of a group of threads: its newest */
    const char *module;          /* this and `function` are a function's */
    const char *function;
    Activity activity; /* of a span, its threads' while inside; of a phase, its processes' */
    int64_t count;     /* calls or executions, or NOT_COUNTED */
    /* The rest is of spans, phases and marks. */
    int64_t open_ns; /* the sum of their durations */
    int64_t longest_ns;
    TimeRange seen; /* from the first start to the last end */
    int64_t *open_bins;
    int64_t *execution_bins;
    /* Events that it needs were not stored, so its figures and bins are of the rest. */
    bool is_incomplete;
    int64_t hits; /* of its mark or its start, stored or not; NOT_COUNTED under a filter */
} TimelineEntry;

typedef struct {
    /* Of TimelineEntry, or NULL if not asked for. Phases and marks are in the order in which they
     * first came, and all else is largest first. */
    GArray *entries;
    uint32_t left_out; /* if not 0, one more entry at the end holds so many together */
} TimelineGroup;

typedef struct {
    uint32_t most_bins;
    unsigned groups;       /* a set of TimelineBy */
    uint32_t most_entries; /* in each group of threads or functions */
    double least_share;    /* that such an entry has, of the busy time or of all time */
} TimelineRequest;

typedef struct {
    const Selection *selection;
    TimeRange range;  /* the first and the last bin may reach outside it */
    ThreadState busy; /* what utilization is of: the CPU, unless only another state was read */
    bool counts_time; /* see recording_counts_time() */
    Bins *bins;
    Activity whole;
    TimelineGroup groups[BY_COUNT];
    /* Of TimeRange, in order: where the always-on profile has no sample, whatever the filters. The
     * store does not say whether the machine was idle or profd was not running. */
    GArray *silences;
} Timeline;

/* Spans, phases, marks, functions, and threads or, in the always-on profile, processes. */
unsigned timeline_usual_groups(const Selection *selection);

/* `selection` is timed, has its events, and outlives the timeline. */
Timeline *timeline_new(const Selection *selection, TimelineRequest request);
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)

/* Fills `silences`, from the store. */
bool timeline_read_silences(Timeline *timeline, GError **error);

static inline const TimelineEntry *timeline_entry(const Timeline *timeline, TimelineBy by,
                                                  uint32_t index)
{
    return &g_array_index(timeline->groups[by].entries, TimelineEntry, index);
}

/* Whether `hits` is the true count, where `count` lacks what was not stored. A span's start may
 * have had no end. */
static inline bool timeline_hits_replace_count(const TimelineEntry *entry)
{
    return entry->is_incomplete && !entry->open_bins && entry->hits != NOT_COUNTED;
}

static inline int64_t timeline_best_count(const TimelineEntry *entry)
{
    return timeline_hits_replace_count(entry) ? entry->hits : entry->count;
}

static inline uint32_t timeline_entry_count(const Timeline *timeline, TimelineBy by)
{
    return timeline->groups[by].entries ? timeline->groups[by].entries->len : 0;
}

/* The part of a bin that lies in the timeline's range. */
static inline TimeRange timeline_bin(const Timeline *timeline, uint32_t bin)
{
    return range_overlap(bins_range(timeline->bins, bin), timeline->range);
}

/* A series' sum over any part of the range, as if each bin were even. */
double timeline_sum(const Timeline *timeline, const int64_t *series, TimeRange part);

int64_t timeline_silent_ns(const Timeline *timeline, TimeRange part);
