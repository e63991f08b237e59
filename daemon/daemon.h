/* What a running profd holds: its store, its collector and its recorders.
 *
 * The system's daemon follows every process, for as long as anything is being recorded. A private
 * one, which profctl starts for one recording, follows only that recording's target.
 */
#pragma once

#include "daemon/config.h"
#include "daemon/recorder.h"

typedef struct {
    sd_event *loop;
    Config config;
    bool is_private;
    int64_t started_ns;
    Store *store;         /* a private daemon's opens with its recording */
    Collector *collector; /* NULL while nothing is recorded */
    GPtrArray *recorders;
    bool store_refused; /* the last daemon_record() failed only because of the store */
    bool is_stopping;
    sd_event_source *deadline;
} Daemon;

/* Takes over `config`'s contents. */
Daemon *daemon_new(Config *config, bool is_private);
void daemon_free(Daemon *daemon);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Daemon, daemon_free)

/* Once it has ended, it goes to daemon_release(). */
Recorder *daemon_record(Daemon *daemon, const RecordingPlan *plan, const RecorderHandlers *handlers,
                        GError **error);
void daemon_release(Daemon *daemon, Recorder *recorder);

/* Ends every recording, and then the event loop. Names that take long are given up. */
void daemon_stop(Daemon *daemon);
