/* One recording as profctl sees it: asks the daemon, shows progress, and waits for the end. */
#pragma once

#include "cli/record/quarry.h"

typedef struct {
    int connection;
    pid_t private_pid; /* of a daemon that was started for this recording, or 0 */
    int signals;       /* a signalfd for those that end a recording */
    int64_t recording_id;
    char *store_path;
} RecordSession;

void record_session_clear(RecordSession *session);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordSession, record_session_clear)

/* Blocks the signals that end a recording, and gives the mask as it was. */
RecordSession record_session_prepare(sigset_t *previous_mask);

/* Once `connection` is set. Sampling is under way when this returns. */
bool record_session_start(RecordSession *session, const Request *request, const Quarry *quarry,
                          GError **error);

/* Until the quarry ends, `duration_ns` has passed (unless it is 0), or a signal comes. When this
 * returns, every sample can be queried. */
bool record_session_run(RecordSession *session, Quarry *quarry, int64_t duration_ns,
                        GError **error);

/* Ends it at once, and waits in the same way. */
bool record_session_finish(RecordSession *session, GError **error);

/* Waits for a command that outlasts its recording, and passes signals on to it meanwhile. */
int record_session_await_command(const RecordSession *session, Command *command);
