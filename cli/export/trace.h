/* Writes slices as Trace Event JSON, in the small part of that format that Perfetto shows.
 *
 * Only threads have named tracks there, and a track's slices must nest. So each Track of a thread
 * is a thread of its own, whose id is the real one plus a multiple of 10,000,000, and a slice that
 * would cross another moves to a further one. Slices are pairs of "B" and "E" events: a length
 * would be rounded apart from its start, and Perfetto drops a slice that then sticks out.
 */
#pragma once

#include "cli/table.h"
#include "store/read/profile.h"

typedef enum {
    TRACK_STACKS,
    TRACK_WAITS,
    TRACK_PHASES, /* one for each process */
    TRACK_SPANS,  /* the last, as only these may cross */
} Track;

typedef struct {
    const ProfileThread *thread;
    Track track;
    uint32_t depth;  /* orders those with the same range */
    TimeRange range; /* an instant if it is empty */
    const char *name;
} TraceSlice;

typedef struct Trace Trace;

/* Times are written from `origin_ns`: a double cannot hold nanoseconds since the epoch. */
Trace *trace_new(int64_t origin_ns);
void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

/* In any order. `values` is an object, which is taken; or NULL. */
void trace_add(Trace *trace, TraceSlice slice, json_t *values);

/* `about` becomes the file's "otherData". */
void trace_write(Trace *trace, const json_t *about, FILE *stream);
