/* Writes a `record`'s probes and their events, and pairs those into spans as they come.
 *
 * It is part of a RecordingWriter, and is committed with it. Instants count from the Unix epoch.
 */
#pragma once

#include "common/probe_site.h"
#include "store/recording_writer.h"

typedef struct {
    int64_t time_ns;
    uint32_t probe; /* from recording_writer_add_probe() */
    const ProcessInfo *process;
    uint32_t tid;
    const char *comm;
    uint32_t cpu;
    uint64_t stack_pointer;            /* pairs the sites that bound a frame; is not stored */
    bool follows_gap;                  /* its name may lack events since its last in this thread */
    uint32_t known_values;             /* a bit for each */
    uint64_t values[MAX_PROBE_VALUES]; /* extended to 64 bits; a real is its own bits */
} ProbeEvent;

/* Gives its number, from 1. `module` is its binary's path. */
uint32_t recording_writer_add_probe(RecordingWriter *writer, const ProbeSite *site,
                                    const char *module);

/* The hits of a count that came from one place. */
typedef struct {
    uint32_t probe;
    uint32_t number;     /* any that tells it from the probe's others */
    int64_t location_id; /* a return address, or the probe's own where it may be inlined */
    uint64_t hits;
} ProbeCaller;

/* Gives its id. The writer's handler hears of a new one. */
int64_t recording_writer_locate(RecordingWriter *writer, const StackEntry *entry);
void recording_writer_set_caller(RecordingWriter *writer, const ProbeCaller *caller);

/* One thread's come in order of time. */
void recording_writer_add_event(RecordingWriter *writer, const ProbeEvent *event);

/* All hits so far, stored or not, and about what each cost the target. */
void recording_writer_set_hits(RecordingWriter *writer, uint32_t probe, uint64_t hits,
                               int64_t cost_each_ns);
