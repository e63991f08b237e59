#include "cli/record/series.h"

#include "common/clock.h"
#include "common/log.h"

#include <unistd.h>

void series_clear(Series *series)
{
    g_clear_pointer(&series->quarry, quarry_free);
}

Request series_request(const Series *series, ControlMessage kind)
{
    const Quarry *quarry = series->quarry;
    Request request = series->request;
    request.kind = kind;
    request.target = quarry->kind;
    request.launcher_pid = quarry->command ? command_pid(quarry->command) : 0;
    request.command = quarry->description;
    return request;
}

/* The cgroup of the run before is kept until the daemon has read its CPU time. */
static bool start_next_run(Series *series, RecordSession *session, GError **error)
{
    Quarry *next = quarry_new(series->options, &session->callers_signals, error);
    if (!next) {
        record_session_finish(session, CONTROL_LAST_RUN, NULL);
        return false;
    }
    if (series->input_start >= 0)
        lseek(STDIN_FILENO, series->input_start, SEEK_SET);
    Quarry *before = series->quarry;
    series->quarry = next;
    const Request request = series_request(series, CONTROL_NEXT_RUN);
    bool started = record_session_start(session, &request, next, error) &&
                   command_release(next->command, error);
    series->quarry = started ? next : before;
    quarry_free(started ? before : next);
    return started;
}

/* Gives how many were whole. */
static uint32_t make_runs(Series *series, RecordSession *session, GError **error)
{
    int64_t end_ns =
        series->duration_ns ? clock_now_ns(CLOCK_MONOTONIC) + series->duration_ns : INT64_MAX;
    uint32_t whole = 0;
    while (record_session_watch(session, series->quarry, end_ns, error)) {
        int status = series->runs > 1 ? command_wait(series->quarry->command) : 0;
        if (status != 0) {
            log_message("run %u of %u exited with status %d, which ends the series", whole + 1,
                        series->runs, status);
            break;
        }
        if (++whole == series->runs || !start_next_run(series, session, error))
            break;
    }
    return whole;
}

bool series_run(Series *series, RecordSession *session, GError **error)
{
    g_autoptr(GError) failure = NULL;
    bool all_whole = make_runs(series, session, &failure) == series->runs;
    if (!failure)
        return record_session_finish(session, all_whole ? CONTROL_LAST_RUN : CONTROL_STOP, error);
    record_session_finish(session, CONTROL_STOP, NULL);
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}
