/* A recording's probes, and their events, spans and phases.
 *
 * Rows refer to each other by index, and to threads by their index in the Profile. A thread that
 * was renamed has several of those: its `process_id` and `tid` say which are one. Equal strings of
 * one Probes are the same pointer; they are valid UTF-8, and NULL if unknown.
 */
#pragma once

#include "common/probe_site.h"
#include "store/read/profile.h"

/* One probed instruction. A name may have many. */
typedef struct {
    ProbeRole role;
    const char *name;
    const char *module;
    uint64_t offset;
    const char *function;
    const char *file;
    uint32_t line;
    const char *caveat;
    uint32_t value_count;
    const char *value_names[MAX_PROBE_VALUES];
    /* These are of the whole recording, whatever the filters. */
    int64_t hits;
    int64_t stored;  /* the hits that are events; the rest were only counted */
    int64_t cost_ns; /* about what all hits cost the target */
    bool adds_calls; /* it is a count, and the first of its function on its instruction */
} Probe;

/* Calls from one place. */
typedef struct {
    uint32_t probe; /* one that adds calls */
    uint32_t frame; /* the caller's, in the Profile */
    int64_t calls;
} CountedCalls;

typedef struct {
    enum {
        NUMBER_UNKNOWN,
        NUMBER_INTEGER,
        NUMBER_HUGE, /* unsigned, and above INT64_MAX */
        NUMBER_REAL, /* need not be finite */
    } kind;
    union {
        int64_t integer;
        uint64_t huge;
        double real;
    };
} EventValue;

typedef struct {
    int64_t time_ns;
    uint32_t probe;
    uint32_t thread;
    uint32_t cpu : 31;
    bool is_paired : 1; /* it is the start or the end of a span that has both */
    uint32_t values;    /* the first of its probe's value_count */
} Event;

/* A span, or a phase. A phase lasts until its process's next, or the process's or recording's end;
 * it is of the whole process, though `thread` is the one that began it. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t thread;
    uint32_t probe; /* this and `values` are its start's */
    uint32_t values;
    uint32_t end_probe; /* this and `end_values` are 0 in a phase */
    uint32_t end_values;
} Span;

typedef struct {
    GArray *probes;  /* of Probe; index 0 is a blank */
    GArray *events;  /* of Event, by time; starts, ends and phases too */
    GArray *spans;   /* of Span, by start, and then the longest first */
    GArray *phases;  /* of Span, by start */
    GArray *values;  /* of EventValue */
    GArray *callers; /* of CountedCalls; those whose caller is unknown are left out */
    GHashTable *calls;
    GStringChunk *strings;
} Probes;

/* The first step, which is cheap: only `probes` is filled. The always-on profile has none. */
Probes *probes_read(Store *store, const Recording *recording, GError **error);
void probes_free(Probes *probes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Probes, probes_free)

/* Fills `callers`. `profile` has the names of that recording. */
bool probes_read_callers(Probes *probes, Store *store, const Recording *recording,
                         const Profile *profile, GError **error);

/* The second step: all else. `profile` has the names of that recording. */
bool probes_read_events(Probes *probes, Store *store, const Recording *recording,
                        const Profile *profile, GError **error);

#define NOT_COUNTED (-1)

/* In the whole recording, by all threads; or NOT_COUNTED. O(1). See also selection_calls(). */
int64_t probes_calls(const Probes *probes, const char *module, const char *function);

static inline const Probe *probes_probe(const Probes *probes, uint32_t index)
{
    return &g_array_index(probes->probes, Probe, index);
}

static inline const EventValue *probes_value(const Probes *probes, uint32_t index)
{
    return &g_array_index(probes->values, EventValue, index);
}

/* The hits that should have been events, and were only counted. */
static inline int64_t probe_unstored(const Probe *probe)
{
    return probe->role == PROBE_COUNT ? 0 : probe->hits - probe->stored;
}
