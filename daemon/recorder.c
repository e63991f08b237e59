#include "daemon/recorder.h"

#include "common/clock.h"
#include "common/log.h"
#include "daemon/symbol_queue.h"

typedef struct {
    int64_t tick_ns;
    int64_t flush_ns;
} Pace;

static const Pace record_pace = {100 * NS_PER_MS, NS_PER_SECOND};
static const Pace continuous_pace = {NS_PER_SECOND, CONTINUOUS_BIN_NS};
static const int64_t names_patience_ns = NS_PER_SECOND;
static const int64_t names_tick_ns = 20 * NS_PER_MS;
static const int64_t ending_tick_ns = NS_PER_MS;

struct Recorder {
    Collector *collector;
    RecorderHandlers handlers;
    bool continuous;
    TimerPlan timer;
    Stream *stream;     /* each run has its own, which takes over the counts */
    bool awaits_run;    /* of `timer.target` */
    pid_t launcher_pid; /* of that run */
    int64_t earlier_runs_cpu_ns;
    ProbeWatch *probes; /* may be NULL */
    SymbolQueue *symbols;
    sd_event_source *tick;
    int64_t flush_at_ns;
    bool awaits_names;  /* a flush is due */
    int64_t stopped_ns; /* from the epoch; 0 while it runs */
    GError *write_error;
    uint64_t logged_folded;
};

static const Pace *pace(const Recorder *recorder)
{
    return recorder->continuous ? &continuous_pace : &record_pace;
}

static int64_t now_from_epoch_ns(const Recorder *recorder)
{
    return clock_now_ns(CLOCK_MONOTONIC) + recorder->stream->epoch_offset_ns;
}

static void flush(Recorder *recorder)
{
    bool was_failing = recorder->write_error != NULL;
    g_clear_error(&recorder->write_error);
    if (recorder->probes)
        probe_watch_write_hits(recorder->probes);
    if (!recording_writer_flush(recorder->stream->writer, now_from_epoch_ns(recorder),
                                &recorder->write_error))
        log_limited("%s", recorder->write_error->message);
    else if (was_failing)
        log_limited("the store can be written again; %" G_GUINT64_FORMAT " samples dropped so far",
                    recording_writer_dropped(recorder->stream->writer));
    uint64_t folded = recording_writer_folded(recorder->stream->writer);
    if (folded > recorder->logged_folded)
        log_limited("no room for the stacks of %" G_GUINT64_FORMAT " samples so far, which count "
                    "as [other]; raise max-size, or lower freq",
                    folded);
    recorder->logged_folded = folded;
    if (recorder->handlers.on_flush)
        recorder->handlers.on_flush(recorder->handlers.context);
}

static void run(Recorder *recorder)
{
    int64_t overdue_ns = clock_now_ns(CLOCK_MONOTONIC) - recorder->flush_at_ns;
    /* A `record` keeps its samples in order whatever the wall clock does. The always-on profile is
     * asked about times of day, and follows it. */
    if (recorder->continuous)
        recorder->stream->epoch_offset_ns = clock_epoch_offset_ns();
    if (!recorder->awaits_names)
        collector_drain(recorder->collector);
    bool is_laden = !recorder->write_error && recording_writer_is_laden(recorder->stream->writer);
    /* Each request has a cost of its own, and nobody waits for the always-on profile to end. */
    if (!recorder->continuous || overdue_ns >= 0 || is_laden ||
        symbol_queue_is_urgent(recorder->symbols))
        symbol_queue_send(recorder->symbols, recorder->stream->writer, false);
    if (recorder->stream->hot_code)
        hot_code_keep(recorder->stream->hot_code, recorder->stream->writer, false);

    /* An address that is committed without its name would read as unknown until the next flush. */
    recorder->awaits_names = !is_laden && overdue_ns >= 0 && overdue_ns < names_patience_ns &&
                             symbol_queue_awaits_answers(recorder->symbols);
    loop_timer_set(recorder->tick,
                   recorder->awaits_names ? names_tick_ns : pace(recorder)->tick_ns);
    if (is_laden || (overdue_ns >= 0 && !recorder->awaits_names)) {
        recorder->flush_at_ns += overdue_ns + pace(recorder)->flush_ns;
        flush(recorder);
    }
}

static Stream *open_stream(const Recorder *recorder, GError **error)
{
    if (recorder->probes && !probe_watch_cover(recorder->probes, recorder->timer.target, error))
        return NULL;
    Stream *stream = collector_open_stream(recorder->collector, &recorder->timer, error);
    if (!stream)
        return NULL;
    stream->launcher_pid = recorder->launcher_pid;
    stream->is_exact = sampled_event_is_exact(recorder->timer.event);
    stream->probes = recorder->probes;
    if (stream->probes)
        probe_watch_start(stream->probes, stream->id, stream->launcher_pid);
    return stream;
}

static bool begin_run(Recorder *recorder, GError **error)
{
    Stream *before = recorder->stream;
    /* Opening a stream drains the ring, and no sample may be left waiting for this one. */
    before->is_over = true;
    Stream *stream = collector_follow(recorder->collector, recorder->timer.target, error)
                         ? open_stream(recorder, error)
                         : NULL;
    if (!stream)
        return false;
    stream->writer = before->writer;
    stream->hot_code = before->hot_code;
    stream->epoch_offset_ns = before->epoch_offset_ns;
    stream->samples = before->samples;
    stream->lost = before->lost;
    stream->was_throttled = before->was_throttled;
    recorder->earlier_runs_cpu_ns += timer_kernel_cpu_ns(before->timer);
    collector_close_stream(recorder->collector, before);
    recorder->stream = stream;
    recording_writer_begin_run(stream->writer);
    return true;
}

static void try_to_begin_run(Recorder *recorder)
{
    if (!collector_finish_stream(recorder->collector, recorder->stream)) {
        loop_timer_set(recorder->tick, ending_tick_ns);
        return;
    }
    g_autoptr(GError) error = NULL;
    recorder->awaits_run = false;
    begin_run(recorder, &error);
    loop_timer_set(recorder->tick, 0);
    recorder->handlers.on_run(error, recorder->handlers.context);
}

/* False until that is done. */
static bool keep_last_code(const Stream *stream)
{
    if (!stream->hot_code)
        return true;
    hot_code_keep(stream->hot_code, stream->writer, true);
    return hot_code_is_idle(stream->hot_code);
}

static void try_to_end(Recorder *recorder)
{
    Stream *stream = recorder->stream;
    bool has_all_samples = collector_finish_stream(recorder->collector, stream);
    symbol_queue_send(recorder->symbols, stream->writer, true);
    if (!has_all_samples || !symbol_queue_is_idle(recorder->symbols) || !keep_last_code(stream)) {
        loop_timer_set(recorder->tick, ending_tick_ns);
        return;
    }
    if (recorder->probes)
        probe_watch_write_hits(recorder->probes);
    g_autoptr(GError) error = NULL;
    recording_writer_finish(stream->writer, recorder->stopped_ns,
                            recorder->earlier_runs_cpu_ns + timer_kernel_cpu_ns(stream->timer),
                            &error);
    recorder->handlers.on_end(error, recorder->handlers.context);
}

static int on_tick(sd_event_source *source G_GNUC_UNUSED, uint64_t now G_GNUC_UNUSED, void *context)
{
    Recorder *recorder = context;
    if (recorder->stopped_ns)
        try_to_end(recorder);
    else if (recorder->awaits_run)
        try_to_begin_run(recorder);
    else
        run(recorder);
    return 0;
}

Recorder *recorder_new(sd_event *loop, Collector *collector, const RecordingPlan *plan,
                       const RecorderHandlers *handlers, GError **error)
{
    g_autofree Recorder *recorder = g_new0(Recorder, 1);
    recorder->collector = collector;
    recorder->timer = plan->timer;
    recorder->launcher_pid = plan->launcher_pid;
    if (plan->probes &&
        !(recorder->probes = probe_watch_new(plan->probes, collector_sampler(collector),
                                             plan->timer.only_uid, error)))
        return NULL;
    Stream *stream = open_stream(recorder, error);
    if (!stream) {
        g_clear_pointer(&recorder->probes, probe_watch_free);
        return NULL;
    }
    stream->epoch_offset_ns = clock_epoch_offset_ns();
    stream->hot_code = plan->continuous ? NULL : hot_code_new(!plan->has_private_store);

    recorder->handlers = *handlers;
    recorder->continuous = plan->continuous;
    recorder->stream = stream;
    recorder->symbols = symbol_queue_new(plan->continuous);
    recorder->tick = loop_timer(loop, on_tick, recorder);
    recorder->flush_at_ns = stream->opened_ns + pace(recorder)->flush_ns;
    return g_steal_pointer(&recorder);
}

bool recorder_begin(Recorder *recorder, Store *store, const RecordingPlan *plan, GError **error)
{
    Stream *stream = recorder->stream;
    const RecordingInfo info = {
        .name = plan->name,
        .host = g_get_host_name(),
        .command = plan->command,
        .event = plan->timer.event->name,
        .owner_uid = plan->owner_uid,
        .frequency_hz = plan->timer.frequency_hz,
        .period_ns = timer_period(stream->timer),
        .start_ns = stream->opened_ns + stream->epoch_offset_ns,
        .off_cpu = plan->timer.off_cpu,
    };
    stream->writer = (plan->continuous ? recording_writer_new_continuous : recording_writer_new)(
        store, &info, symbol_queue_add, recorder->symbols, error);
    if (!stream->writer)
        return false;
    if (recorder->probes)
        probe_watch_set_writer(recorder->probes, stream->writer);
    loop_timer_set(recorder->tick, pace(recorder)->tick_ns);
    return true;
}

void recorder_free(Recorder *recorder)
{
    loop_source_clear(&recorder->tick);
    g_clear_pointer(&recorder->stream->writer, recording_writer_free);
    g_clear_pointer(&recorder->stream->hot_code, hot_code_free);
    collector_close_stream(recorder->collector, recorder->stream);
    g_clear_pointer(&recorder->probes, probe_watch_free);
    symbol_queue_free(recorder->symbols);
    g_clear_error(&recorder->write_error);
    g_free(recorder);
}

void recorder_complete_run(Recorder *recorder)
{
    if (recorder->stopped_ns)
        return;
    collector_stop_stream(recorder->stream);
    recording_writer_complete_run(recorder->stream->writer);
}

void recorder_next_run(Recorder *recorder, const Target *target, pid_t launcher_pid)
{
    recorder_complete_run(recorder);
    recorder->timer.target = target;
    recorder->launcher_pid = launcher_pid;
    recorder->awaits_run = true;
    loop_timer_set(recorder->tick, 0);
}

void recorder_stop(Recorder *recorder)
{
    if (recorder->stopped_ns)
        return;
    collector_stop_stream(recorder->stream);
    recorder->stopped_ns = now_from_epoch_ns(recorder);
    if (recorder->probes)
        probe_watch_disarm(recorder->probes);
    loop_timer_set(recorder->tick, 0);
}

int64_t recorder_id(const Recorder *recorder)
{
    return recording_writer_id(recorder->stream->writer);
}

uint64_t recorder_samples(const Recorder *recorder)
{
    return recorder->stream->samples;
}

uint64_t recorder_copied(const Recorder *recorder)
{
    return recorder->stream->copied;
}

uint64_t recorder_lost(const Recorder *recorder)
{
    return recorder->stream->lost + recording_writer_dropped(recorder->stream->writer);
}

bool recorder_was_throttled(const Recorder *recorder)
{
    return recorder->stream->was_throttled;
}

bool recorder_missed_threads(const Recorder *recorder)
{
    return recorder->stream->waits && wait_watch_missed_threads(recorder->stream->waits);
}

bool recorder_missed_hits(const Recorder *recorder)
{
    return recorder->probes && probe_watch_may_have_missed(recorder->probes);
}

const char *recorder_write_problem(const Recorder *recorder)
{
    return recorder->write_error ? recorder->write_error->message : NULL;
}
