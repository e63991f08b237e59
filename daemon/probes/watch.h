/* The probes of one recording, through all its runs: arms them, and writes their events and hits.
 *
 * Hits are counted in the kernel, and are exact. Events come through the sampler's ring, up to the
 * rates in bpf/probe_records.h.
 */
#pragma once

#include "bpf/probe_records.h"
#include "daemon/probes/order.h"
#include "daemon/sampler.h"
#include "store/recording_writer.h"

typedef struct ProbeWatch ProbeWatch;

/* `order` has a site, and outlives them. They are in no process yet. */
ProbeWatch *probe_watch_new(const ProbeOrder *order, const Sampler *sampler, uid_t client,
                            GError **error);
void probe_watch_free(ProbeWatch *watch);

/* Once, before any record is taken. */
void probe_watch_set_writer(ProbeWatch *watch, RecordingWriter *writer);

/* While they are stopped: moves the breakpoints into `target`. */
bool probe_watch_cover(ProbeWatch *watch, const Target *target, GError **error);

/* Hits count from now, or from the exec of `launcher_pid` if that is not 0. Records carry `timer`.
 */
void probe_watch_start(ProbeWatch *watch, uint32_t timer, pid_t launcher_pid);
void probe_watch_stop(ProbeWatch *watch);
/* Stops them for good, and has the breakpoints removed in the background. */
void probe_watch_disarm(ProbeWatch *watch);

void probe_watch_take_event(ProbeWatch *watch, const EventRecord *record,
                            const ProcessInfo *process, int64_t epoch_offset_ns);
/* `place` is the frame of a RECORD_CALLER. */
void probe_watch_take_caller(ProbeWatch *watch, const SampleRecord *record,
                             const StackEntry *place);
/* RECORD_HEIR or RECORD_HEIR_EXIT. */
void probe_watch_take_heir(ProbeWatch *watch, const TaskRecord *record);

void probe_watch_write_hits(const ProbeWatch *watch);

/* Whether the kernel has taken the breakpoints from a process: see breakpoints.h. */
bool probe_watch_may_have_missed(const ProbeWatch *watch);
