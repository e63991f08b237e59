#include "daemon/history.h"

#include "common/clock.h"
#include "common/error.h"
#include "common/kernel_check.h"
#include "common/log.h"
#include "store/upkeep.h"

/* Between slices of work on the store, for samples and for other writers. */
static const int64_t slice_pause_ns = 20 * NS_PER_MS;

struct History {
    Daemon *daemon;
    struct stat store_file;
    Retention *retention;
    sd_event_source *tick;
    bool is_tidy;
    bool is_full;
    GError *retention_error;

    Recorder *recorder; /* NULL while the always-on profile is off */
    uint32_t frequency_hz;
    GError *start_error;
    uint64_t earlier_samples; /* of the recorders before this one */
    uint64_t earlier_copied;
    uint64_t earlier_lost;
    uint64_t logged_lost;
};

static uint64_t lost(const History *history)
{
    return history->earlier_lost + (history->recorder ? recorder_lost(history->recorder) : 0);
}

static void on_flush(void *context)
{
    History *history = context;
    if (lost(history) > history->logged_lost)
        log_limited("%" G_GUINT64_FORMAT " samples lost; see profctl status",
                    lost(history) - history->logged_lost);
    history->logged_lost = lost(history);
    loop_timer_set(history->tick, 0);
}

static void on_end(const GError *error, void *context)
{
    History *history = context;
    if (error)
        log_limited("%s", error->message);
    history->earlier_samples += recorder_samples(history->recorder);
    history->earlier_copied += recorder_copied(history->recorder);
    history->earlier_lost = lost(history);
    daemon_release(history->daemon, g_steal_pointer(&history->recorder));
    loop_timer_set(history->tick, 0);
}

static bool start_sampling(History *history, GError **error)
{
    history->frequency_hz = history->daemon->config.frequency_hz;
    if (history->frequency_hz == 0 || history->daemon->is_stopping)
        return true;
    const RecordingPlan plan = {
        .timer = {&target_everything, history->frequency_hz, 0, CLOCK_EVENT, false},
        .continuous = true,
    };
    history->recorder = daemon_record(history->daemon, &plan,
                                      &(RecorderHandlers){on_flush, on_end, NULL, history}, error);
    return history->recorder != NULL;
}

static void check_size(History *history)
{
    StoreStatus status;
    int64_t limit_bytes = history->daemon->config.limits.max_size_bytes;
    history->is_full = limit_bytes && store_read_status(history->daemon->store, &status, NULL) &&
                       status.size_bytes - status.free_bytes > limit_bytes;
}

bool history_check_store(const History *history, GError **error)
{
    const char *path = history->daemon->config.db;
    struct stat now;
    bool is_gone =
        stat(path, &now) == 0 ? now.st_ino != history->store_file.st_ino : errno == ENOENT;
    return !is_gone ||
           fail(error, "%s was removed or replaced while in use; start profd again", path);
}

static int on_tick(sd_event_source *timer, uint64_t now G_GNUC_UNUSED, void *context)
{
    History *history = context;
    if (!history_check_store(history, NULL)) {
        daemon_stop(history->daemon);
        return 0;
    }
    if (!history->recorder) {
        g_clear_error(&history->start_error);
        if (!start_sampling(history, &history->start_error))
            log_limited("the always-on profile is off: %s", history->start_error->message);
    }

    bool more = false;
    g_clear_error(&history->retention_error);
    if (!retention_step(history->retention, clock_now_ns(CLOCK_REALTIME), &more,
                        &history->retention_error))
        log_limited("cannot tidy the store: %s", history->retention_error->message);
    history->is_tidy = !more || history->retention_error;
    if (history->is_tidy)
        check_size(history);
    /* A flush comes sooner, if there is an always-on profile. */
    loop_timer_set(timer,
                   history->is_tidy ? CONTINUOUS_BIN_NS + 2 * NS_PER_SECOND : slice_pause_ns);
    return 0;
}

History *history_new(Daemon *daemon, GError **error)
{
    g_autoptr(History) history = g_new0(History, 1);
    history->daemon = daemon;
    stat(daemon->config.db, &history->store_file);
    history->tick = loop_timer(daemon->loop, on_tick, history);
    history->retention = retention_new(daemon->store, &daemon->config.limits, error);
    if (!history->retention)
        return NULL;

    /* A full disk may mend, and the daemon is what makes room. A kernel's refusal will not. */
    if (!start_sampling(history, &history->start_error) && !daemon->store_refused) {
        g_propagate_error(error, g_steal_pointer(&history->start_error));
        return NULL;
    }
    loop_timer_set(history->tick, 0);
    return g_steal_pointer(&history);
}

void history_free(History *history)
{
    loop_source_clear(&history->tick);
    g_clear_pointer(&history->retention, retention_free);
    g_clear_error(&history->retention_error);
    g_clear_error(&history->start_error);
    g_free(history);
}

void history_reconfigure(History *history)
{
    retention_set_limits(history->retention, &history->daemon->config.limits);
    if (history->recorder && history->frequency_hz != history->daemon->config.frequency_hz)
        recorder_stop(history->recorder);
    loop_timer_set(history->tick, 0);
}

void history_vacuum(History *history)
{
    retention_request_vacuum(history->retention);
    history->is_tidy = false;
    loop_timer_set(history->tick, 0);
}

bool history_is_tidy(const History *history)
{
    return history->is_tidy;
}

bool history_check_room(const History *history, GError **error)
{
    return !history->is_full ||
           fail(error, "recordings that are named or still running fill the store past max-size; "
                       "delete some with profctl delete, or raise max-size");
}

void history_report(const History *history, DaemonFigures *figures, GPtrArray *problems)
{
    const Recorder *recorder = history->recorder;
    figures->frequency_hz = recorder ? history->frequency_hz : 0;
    figures->samples = history->earlier_samples + (recorder ? recorder_samples(recorder) : 0);
    figures->copied = history->earlier_copied + (recorder ? recorder_copied(recorder) : 0);
    figures->lost = lost(history);
    figures->recordings = history->daemon->recorders->len - (recorder != NULL);

    g_autoptr(GError) full = NULL;
    if (!history_check_room(history, &full))
        g_ptr_array_add(problems, g_strdup(full->message));
    if (history->start_error)
        g_ptr_array_add(problems, g_strconcat("the always-on profile is off: ",
                                              history->start_error->message, NULL));
    if (recorder && recorder_write_problem(recorder))
        g_ptr_array_add(problems, g_strdup(recorder_write_problem(recorder)));
    else if (history->retention_error)
        g_ptr_array_add(problems, g_strdup(history->retention_error->message));
    if (recorder && history->frequency_hz > kernel_max_frequency_hz())
        g_ptr_array_add(problems, g_strdup(THROTTLING_MESSAGE));
}
