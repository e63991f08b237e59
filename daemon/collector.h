/* The one sampling path: timers in, stacks out to a writer for each timer.
 *
 * Samples and the side band are merged by time. A sample that needs a binary to be read first waits
 * with its mappings while later ones go ahead. Memory for that is bounded: past the bound a sample
 * loses its stack copy, and then is counted as lost.
 */
#pragma once

#include "common/loop.h"
#include "daemon/binary.h"
#include "daemon/hot_code.h"
#include "daemon/probes/watch.h"
#include "daemon/timer.h"
#include "daemon/waits/stacks.h"
#include "daemon/waits/watch.h"

/* The samples of one timer. The caller sets the first group and reads the second. */
typedef struct {
    RecordingWriter *writer; /* must be set before the event loop next runs */
    HotCode *hot_code;       /* NULL if no code is kept */
    ProbeWatch *probes;      /* NULL if there are none */
    int64_t epoch_offset_ns;
    pid_t launcher_pid; /* a process that is about to exec the target, and is no part of it */
    bool is_exact;      /* its samples are at the instructions that caused them */
    bool is_over;       /* a sample that still comes is passed over */

    Timer *timer;
    WaitWatch *waits; /* this and the next are NULL without --off-cpu */
    WaitStacks *wait_stacks;
    uint32_t id;
    int64_t opened_ns;
    uint64_t samples;
    uint64_t copied; /* samples whose walk the kernel left to the daemon */
    uint64_t lost;
    size_t waiting; /* samples taken and not yet written */
    bool was_throttled;
} Stream;

typedef struct Collector Collector;

/* Follows the processes in `scope`, which outlives it and holds every stream's target. */
Collector *collector_new(sd_event *loop, const Target *scope, GError **error);
void collector_free(Collector *collector);

/* Follows `scope` in place of the one before, unless that was everything. */
bool collector_follow(Collector *collector, const Target *scope, GError **error);

Stream *collector_open_stream(Collector *collector, const TimerPlan *plan, GError **error);
void collector_stop_stream(Stream *stream);
/* Once it is stopped, takes in its last samples. False until all of them are written. */
bool collector_finish_stream(Collector *collector, Stream *stream);
/* None of its samples may be waiting. */
void collector_close_stream(Collector *collector, Stream *stream);

/* Takes in what the kernel has sent. Gives whether that includes every sample taken before the
 * call. To be called at least once a second. */
bool collector_drain(Collector *collector);

const Sampler *collector_sampler(const Collector *collector);
const Readers *collector_readers(const Collector *collector);
