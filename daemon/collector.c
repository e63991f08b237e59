#include "daemon/collector.h"

#include "common/clock.h"
#include "common/error.h"
#include "daemon/cpus.h"
#include "daemon/processes.h"
#include "daemon/sampler.h"
#include "daemon/stack.h"

static const size_t max_waiting_with_copy_bytes = 160 << 20;
static const size_t max_waiting_bytes = 192 << 20;
static const int64_t upkeep_interval_ns = 2 * NS_PER_SECOND;

/* Owns its references, and the record that follows it. */
typedef struct {
    Stream *stream;
    RawSample sample;
    size_t size_bytes;
} Waiting;

struct Collector {
    Binaries *binaries;
    Sampler *sampler;
    sd_event_source *ring_source;
    SideBand *side_band;
    Processes *processes;
    CpuWatch *cpus; /* NULL where events follow threads */
    int64_t upkeep_ns;

    Stream *streams[MAX_TIMERS];
    uint32_t last_stream_id;
    GHashTable *waiting; /* a GPtrArray of Waiting for each Binary */
    size_t waiting_bytes;
    Stack stack;
};

static void count_lost(Stream *stream, uint64_t count)
{
    stream->lost += count;
    if (count > 0)
        recording_writer_add_lost(stream->writer, count);
}

/* False if it has to wait for collector->stack.waits_for. */
static bool write_sample(Collector *collector, Stream *stream, const RawSample *raw)
{
    Stack *stack = &collector->stack;
    if (!stack_build(stack, raw, collector->binaries, sampler_tables(collector->sampler)))
        return false;

    const SampleRecord *record = raw->record;
    if (stream->is_exact)
        stack->entries[0].role = ROLE_INTERRUPTED;
    raw->process->was_sampled = true;
    stream->samples++;
    if (stream->hot_code)
        hot_code_count(stream->hot_code, stack->entries, stack->count);
    stream->copied += record->end == WALK_COPIED;
    recording_writer_add_sample(stream->writer,
                                &(Sample){
                                    .time_ns = record->header.time_ns + stream->epoch_offset_ns,
                                    .weight_ns = record->weight_ns,
                                    .process = &raw->process->info,
                                    .tid = record->tid,
                                    .comm = record->comm,
                                    .entries = stack->entries,
                                    .entry_count = stack->count,
                                    .end = stack->end,
                                });
    return true;
}

static void queue_for_binary(Collector *collector, Waiting *waiting)
{
    GPtrArray *queue = g_hash_table_lookup(collector->waiting, collector->stack.waits_for);
    if (!queue) {
        queue = g_ptr_array_new();
        g_hash_table_insert(collector->waiting, collector->stack.waits_for, queue);
    }
    g_ptr_array_add(queue, waiting);
}

static void set_aside(Collector *collector, Stream *stream, RawSample sample, size_t size_bytes)
{
    const SampleRecord *record = sample.record;
    if (collector->waiting_bytes > max_waiting_bytes) {
        count_lost(stream, 1);
        return;
    }
    bool drop_copy =
        record->end == WALK_COPIED && collector->waiting_bytes > max_waiting_with_copy_bytes;
    if (drop_copy)
        size_bytes = sizeof *record + (record->kernel_frames + record->user_frames) * sizeof(__u64);

    Waiting *waiting = g_malloc(sizeof *waiting + size_bytes);
    SampleRecord *kept = memcpy(waiting + 1, record, size_bytes);
    if (drop_copy)
        kept->end = WALK_TRUNCATED;
    *waiting = (Waiting){
        stream,
        {kept, process_ref(sample.process), sample.space ? address_space_ref(sample.space) : NULL},
        sizeof *waiting + size_bytes,
    };
    collector->waiting_bytes += waiting->size_bytes;
    stream->waiting++;
    queue_for_binary(collector, waiting);
}

static void on_binary_ready(Binary *binary, void *context)
{
    Collector *collector = context;
    g_autoptr(GPtrArray) queue = NULL;
    g_hash_table_steal_extended(collector->waiting, binary, NULL, (void **)&queue);
    for (size_t i = 0; queue && i < queue->len; i++) {
        Waiting *waiting = queue->pdata[i];
        if (!write_sample(collector, waiting->stream, &waiting->sample)) {
            queue_for_binary(collector, waiting);
            continue;
        }
        collector->waiting_bytes -= waiting->size_bytes;
        waiting->stream->waiting--;
        process_unref(waiting->sample.process);
        g_clear_pointer(&waiting->sample.space, address_space_unref);
        g_free(waiting);
    }
}

static void take_sample(Collector *collector, const SampleRecord *record, size_t size_bytes)
{
    Stream *stream = collector->streams[record->timer % MAX_TIMERS];
    if (!stream || stream->id != record->timer || stream->is_over ||
        !timer_accepts(stream->timer, record))
        return;
    stream->was_throttled = stream->was_throttled || record->throttled;

    RawSample sample = {record, processes_get(collector->processes, record->header.pid), NULL};
    if ((pid_t)record->header.pid == stream->launcher_pid &&
        sample.process->began_ns < stream->opened_ns)
        return;
    if (record->end != WALK_NO_USER_STACK) {
        processes_need_space(collector->processes, sample.process);
        sample.space = sample.process->space;
    }
    if (!write_sample(collector, stream, &sample))
        set_aside(collector, stream, sample, size_bytes);
}

/* The ring is not quite in order of time, but a thread does nothing between taking a sample and
 * sending it. So no change that is applied here comes after a sample of its thread still unread. */
static void on_record(const RecordHeader *record, size_t size_bytes, void *context)
{
    Collector *collector = context;
    processes_catch_up(collector->processes, record->time_ns);
    if (record->kind == RECORD_PROCESS)
        processes_describe(collector->processes, (const ProcessRecord *)record);
    else
        take_sample(collector, (const SampleRecord *)record, size_bytes);
}

static void cover_new_cpus(Collector *collector)
{
    g_autoptr(GArray) arrivals = cpu_watch_take_arrivals(collector->cpus);
    for (size_t i = 0; i < arrivals->len; i++) {
        int cpu = g_array_index(arrivals, int, i);
        side_band_add_cpu(collector->side_band, cpu);
        for (size_t slot = 0; slot < MAX_TIMERS; slot++)
            if (collector->streams[slot])
                timer_add_cpu(collector->streams[slot]->timer, cpu);
    }
}

bool collector_drain(Collector *collector)
{
    /* In this order: the side band then holds every change that precedes a sample before `head`. */
    uint64_t head = sampler_head(collector->sampler);
    int64_t now_ns = clock_now_ns(CLOCK_MONOTONIC);
    side_band_read(collector->side_band);
    RingState state = sampler_read(collector->sampler, head, on_record, collector);
    if (state == RING_EMPTY)
        processes_catch_up(collector->processes, now_ns);

    for (size_t slot = 0; slot < MAX_TIMERS; slot++)
        if (collector->streams[slot])
            count_lost(collector->streams[slot], sampler_take_lost(collector->sampler, slot));

    if (now_ns >= collector->upkeep_ns) {
        collector->upkeep_ns = now_ns + upkeep_interval_ns;
        processes_forget_ended(collector->processes);
        binaries_forget_unused(collector->binaries);
        if (collector->cpus)
            cover_new_cpus(collector);
    }
    return state != RING_BUSY;
}

static int on_readable(sd_event_source *source G_GNUC_UNUSED, int fd G_GNUC_UNUSED,
                       uint32_t events G_GNUC_UNUSED, void *context)
{
    collector_drain(context);
    return 0;
}

static void on_process_change(const ProcessInfo *info, void *context)
{
    const Collector *collector = context;
    for (size_t slot = 0; slot < MAX_TIMERS; slot++)
        if (collector->streams[slot] && collector->streams[slot]->writer)
            recording_writer_update_process(collector->streams[slot]->writer, info);
}

static bool start(Collector *collector, sd_event *loop, const Target *scope, GError **error)
{
    collector->sampler = sampler_new(error);
    if (collector->sampler)
        collector->binaries = binaries_new(loop, sampler_kernel_names_fd(collector->sampler),
                                           on_binary_ready, collector, error);
    if (!collector->binaries)
        return false;
    collector->ring_source =
        loop_watch(loop, sampler_ring_fd(collector->sampler), on_readable, collector);
    sd_event_source_set_io_events(collector->ring_source, EPOLLIN | EPOLLET);

    if (scope->kind != TARGET_PROCESSES)
        collector->cpus = cpu_watch_new();
    collector->side_band =
        side_band_new(loop, scope, collector->binaries, on_readable, collector, error);
    if (!collector->side_band)
        return false;
    collector->processes =
        processes_new(collector->binaries, collector->side_band, on_process_change, collector);
    return true;
}

Collector *collector_new(sd_event *loop, const Target *scope, GError **error)
{
    Collector *collector = g_new0(Collector, 1);
    collector->waiting = g_hash_table_new(NULL, NULL);
    if (start(collector, loop, scope, error))
        return collector;
    collector_free(collector);
    return NULL;
}

void collector_free(Collector *collector)
{
    g_clear_pointer(&collector->processes, processes_free);
    g_clear_pointer(&collector->side_band, side_band_free);
    g_clear_pointer(&collector->cpus, cpu_watch_free);
    g_clear_pointer(&collector->binaries, binaries_free);
    loop_source_clear(&collector->ring_source);
    g_clear_pointer(&collector->sampler, sampler_free);
    g_hash_table_unref(collector->waiting);
    g_free(collector);
}

bool collector_follow(Collector *collector, const Target *scope, GError **error)
{
    return side_band_follow(collector->side_band, scope, error);
}

Stream *collector_open_stream(Collector *collector, const TimerPlan *plan, GError **error)
{
    uint32_t id = collector->last_stream_id + 1;
    while (collector->streams[id % MAX_TIMERS] && id - collector->last_stream_id < MAX_TIMERS)
        id++;
    if (collector->streams[id % MAX_TIMERS]) {
        fail(error, "%d recordings are running already; wait for one to end", MAX_TIMERS);
        return NULL;
    }
    collector->last_stream_id = id;

    /* A process that ends just after its first samples is gone by the time they are read. */
    collector_drain(collector);
    for (size_t i = 0; plan->target->kind == TARGET_PROCESSES && i < plan->target->pids->len; i++)
        processes_need_space(
            collector->processes,
            processes_get(collector->processes, g_array_index(plan->target->pids, pid_t, i)));

    Stream stream = {.id = id, .opened_ns = clock_now_ns(CLOCK_MONOTONIC)};
    sampler_take_lost(collector->sampler, id);
    stream.timer = timer_new(plan, id, sampler_program_fd(collector->sampler), error);
    if (!stream.timer)
        return NULL;
    return collector->streams[id % MAX_TIMERS] = g_memdup2(&stream, sizeof stream);
}

void collector_close_stream(Collector *collector, Stream *stream)
{
    g_assert(stream->waiting == 0);
    collector->streams[stream->id % MAX_TIMERS] = NULL;
    timer_free(stream->timer);
    g_free(stream);
}

const Readers *collector_readers(const Collector *collector)
{
    return binaries_readers(collector->binaries);
}
