/* One recording as profctl sees it: asks the daemon, shows progress, and waits for the end.
 *
 * A daemon that is alive says something five times a second. Every wait for one that has fallen
 * silent can be ended with a signal.
 */
#pragma once

#include "cli/record/quarry.h"

typedef struct {
    int connection;    /* -1 once the recording has ended */
    pid_t private_pid; /* of a daemon that was started for this recording, or 0 */
    int signals;       /* a signalfd for those that end a recording */
    CallersSignals callers_signals;
    int64_t recording_id;
    char *store_path;
} RecordSession;

void record_session_clear(RecordSession *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordSession, record_session_clear)

/* Blocks the signals that end a recording. */
RecordSession record_session_prepare(void);

/* Once `connection` is set, asks for the recording or its next run. Sampling is under way if this
 * gives true. False without an error means that the daemon has ended the recording, and kept it. */
bool record_session_start(RecordSession *session, const Request *request, const Quarry *quarry,
                          GError **error);

/* Until the quarry ends, `end_ns` on CLOCK_MONOTONIC has come, a signal comes, or the daemon ends
 * the recording. Gives true for the first of these alone. */
bool record_session_watch(RecordSession *session, Quarry *quarry, int64_t end_ns, GError **error);

/* Ends the recording with CONTROL_STOP or CONTROL_LAST_RUN, unless it has ended. When this gives
 * true, every sample can be queried. */
bool record_session_finish(RecordSession *session, ControlMessage how, GError **error);

/* Waits for a command that outlasts its recording, and passes signals on to it meanwhile. */
int record_session_await_command(const RecordSession *session, Command *command);
