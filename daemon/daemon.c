#include "daemon/daemon.h"

#include "common/clock.h"
#include "common/error.h"
#include "common/kernel_check.h"
#include "daemon/probes/closer.h"

#include <malloc.h>

static const int64_t stop_patience_ns = 5 * NS_PER_SECOND;
static const int64_t cancel_interval_ns = 10 * NS_PER_MS;

static int on_deadline(sd_event_source *timer, uint64_t now G_GNUC_UNUSED, void *context)
{
    const Daemon *daemon = context;
    if (daemon->collector) {
        worker_cancel_all(collector_readers(daemon->collector)->tables);
        worker_cancel_all(collector_readers(daemon->collector)->symbols);
        loop_timer_set(timer, cancel_interval_ns);
    }
    return 0;
}

Daemon *daemon_new(Config *config, bool is_private)
{
    Daemon *daemon = g_new0(Daemon, 1);
    daemon->loop = loop_new();
    daemon->config = *config;
    *config = (Config){0};
    daemon->is_private = is_private;
    daemon->started_ns = clock_now_ns(CLOCK_MONOTONIC);
    daemon->recorders = g_ptr_array_new();
    daemon->deadline = loop_timer(daemon->loop, on_deadline, daemon);
    return daemon;
}

void daemon_free(Daemon *daemon)
{
    g_clear_pointer(&daemon->store, store_close);
    closer_finish();
    g_ptr_array_unref(daemon->recorders);
    loop_source_clear(&daemon->deadline);
    sd_event_unref(daemon->loop);
    config_clear(&daemon->config);
    g_free(daemon);
}

static void rest_if_idle(Daemon *daemon)
{
    if (daemon->recorders->len > 0)
        return;
    g_clear_pointer(&daemon->collector, collector_free);
    if (daemon->is_stopping)
        sd_event_exit(daemon->loop, 0);
}

static Recorder *start_recorder(Daemon *daemon, const RecordingPlan *plan,
                                const RecorderHandlers *handlers, GError **error)
{
    if (!daemon->collector) {
        const Target *scope = daemon->is_private ? plan->timer.target : &target_everything;
        if (!kernel_check(daemon->config.allow_unsafe_kernel, error) ||
            !(daemon->collector = collector_new(daemon->loop, scope, error)))
            return NULL;
    }
    Recorder *recorder = recorder_new(daemon->loop, daemon->collector, plan, handlers, error);
    if (recorder && !daemon->store)
        daemon->store = store_open(daemon->config.db, STORE_CREATE, error);
    daemon->store_refused =
        recorder && !(daemon->store && recorder_begin(recorder, daemon->store, plan, error));
    if (daemon->store_refused)
        g_clear_pointer(&recorder, recorder_free);
    return recorder;
}

Recorder *daemon_record(Daemon *daemon, const RecordingPlan *plan, const RecorderHandlers *handlers,
                        GError **error)
{
    daemon->store_refused = false;
    if (daemon->is_stopping) {
        fail(error, "profd is stopping; try again in a moment");
        return NULL;
    }
    if (!kernel_check_frequency(plan->timer.frequency_hz, error))
        return NULL;
    Recorder *recorder = start_recorder(daemon, plan, handlers, error);
    if (recorder)
        g_ptr_array_add(daemon->recorders, recorder);
    rest_if_idle(daemon);
    return recorder;
}

void daemon_release(Daemon *daemon, Recorder *recorder)
{
    g_ptr_array_remove(daemon->recorders, recorder);
    recorder_free(recorder);
    rest_if_idle(daemon);
    malloc_trim(0);
}

void daemon_stop(Daemon *daemon)
{
    if (daemon->is_stopping)
        return;
    daemon->is_stopping = true;
    for (size_t i = 0; i < daemon->recorders->len; i++)
        recorder_stop(daemon->recorders->pdata[i]);
    loop_timer_set(daemon->deadline, stop_patience_ns);
    rest_if_idle(daemon);
}
