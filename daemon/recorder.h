/* Makes one recording, or the always-on profile, from its first sample to its last commit.
 *
 * A store that cannot be written stops nothing: the recording goes on and tries again.
 */
#pragma once

#include "daemon/collector.h"

typedef struct {
    TimerPlan timer;
    const ProbeOrder *probes; /* outlives the recorder; NULL for none */
    bool has_private_store;   /* and not the one that the group can read */
    bool continuous;
    const char *name;
    const char *command;
    uid_t owner_uid;
    pid_t launcher_pid;
} RecordingPlan;

typedef struct {
    /* After each attempt to commit. May be NULL. */
    void (*on_flush)(void *context);
    /* Once, after recorder_stop(): all is committed, or `error` is set. May free the recorder. */
    void (*on_end)(const GError *error, void *context);
    /* After recorder_next_run(), unless it is stopped first: sampling goes on, or `error` is set.
     */
    void (*on_run)(const GError *error, void *context);
    void *context;
} RecorderHandlers;

typedef struct Recorder Recorder;

/* Starts the timer. The caller goes on to recorder_begin() before the event loop next runs. The
 * two are apart so that a target that cannot be sampled leaves no store behind. */
Recorder *recorder_new(sd_event *loop, Collector *collector, const RecordingPlan *plan,
                       const RecorderHandlers *handlers, GError **error);
bool recorder_begin(Recorder *recorder, Store *store, const RecordingPlan *plan, GError **error);

/* Only before it has begun, or once it has ended. */
void recorder_free(Recorder *recorder);

/* Counts the present run of a repeated command as whole, and stops sampling it. */
void recorder_complete_run(Recorder *recorder);
/* The same, and then samples `target`. The target before must last until `on_run`. */
void recorder_next_run(Recorder *recorder, const Target *target, pid_t launcher_pid);

/* Stops sampling at once. It ends when its last samples have their names. */
void recorder_stop(Recorder *recorder);

int64_t recorder_id(const Recorder *recorder);
uint64_t recorder_samples(const Recorder *recorder);
uint64_t recorder_copied(const Recorder *recorder);
/* In the kernel, in the daemon, and for want of a store to write to. */
uint64_t recorder_lost(const Recorder *recorder);
bool recorder_was_throttled(const Recorder *recorder);
/* Whether the target had more threads than --off-cpu can follow. */
bool recorder_missed_threads(const Recorder *recorder);
/* See probe_watch_may_have_missed(). */
bool recorder_missed_hits(const Recorder *recorder);

/* Why the last commit failed, or NULL. */
const char *recorder_write_problem(const Recorder *recorder);
