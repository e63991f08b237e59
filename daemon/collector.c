#include "daemon/collector.h"

#include "common/clock.h"
#include "common/error.h"
#include "daemon/cpus.h"
#include "daemon/processes.h"
#include "daemon/sampler.h"
#include "daemon/waits/samples.h"

#include <linux/futex.h>

static const size_t max_waiting_with_copy_bytes = 160 << 20;
static const size_t max_waiting_bytes = 192 << 20;
static const int64_t upkeep_interval_ns = 2 * NS_PER_SECOND;

typedef struct {
    Stream *stream;
    KeptSample *kept;
    WaitRecord *wait; /* NULL for a timer's sample */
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
    size_t wait_stack_bytes;
    Stack stack;
};

static void count_lost(Stream *stream, uint64_t count)
{
    stream->lost += count;
    if (count > 0)
        recording_writer_add_lost(stream->writer, count);
}

/* NULL when it is written; otherwise a binary that has to be read first. `wait` may be NULL. */
static Binary *write_sample(Collector *collector, Stream *stream, const RawSample *raw,
                            const WaitRecord *wait)
{
    Stack *stack = &collector->stack;
    if (!stack_build(stack, raw, collector->binaries, sampler_tables(collector->sampler)))
        return stack->waits_for;

    const SampleRecord *record = raw->record;
    if (record->header.kind == RECORD_CALLER) {
        probe_watch_take_caller(stream->probes, record, stack->entries);
        return NULL;
    }
    if (stream->is_exact)
        stack->entries[0].role = ROLE_INTERRUPTED;
    if (wait && record->kernel_frames > 0)
        stack->entries[0].role = ROLE_CALLER;
    raw->process->was_sampled = true;
    const Sample sample = {
        .time_ns = record->header.time_ns + stream->epoch_offset_ns,
        .weight_ns = record->weight_ns,
        .process = &raw->process->info,
        .tid = record->tid,
        .comm = record->comm,
        .entries = stack->entries,
        .entry_count = stack->count,
        .end = stack->end,
    };
    if (stream->hot_code && (!wait || wait->header.kind == RECORD_WAIT))
        hot_code_count(stream->hot_code, stack->entries, stack->count);
    if (wait)
        return wait_write(stream->writer, wait, raw, sample, stream->epoch_offset_ns);
    stream->samples++;
    stream->copied += record->end == WALK_COPIED;
    recording_writer_add_sample(stream->writer, &sample);
    return NULL;
}

static void queue_for_binary(Collector *collector, Binary *binary, Waiting *waiting)
{
    GPtrArray *queue = g_hash_table_lookup(collector->waiting, binary);
    if (!queue) {
        queue = g_ptr_array_new();
        g_hash_table_insert(collector->waiting, binary, queue);
    }
    g_ptr_array_add(queue, waiting);
}

static void count_lost_wait(const Stream *stream, const WaitRecord *wait)
{
    recording_writer_add_lost_wait(stream->writer, wait->blocked_ns + wait->runnable_ns);
}

static void write_or_set_aside(Collector *collector, Stream *stream, const RawSample *sample,
                               const WaitRecord *wait)
{
    Binary *unread = write_sample(collector, stream, sample, wait);
    if (!unread)
        return;
    if (collector->waiting_bytes > max_waiting_bytes) {
        if (wait)
            count_lost_wait(stream, wait);
        else
            count_lost(stream, 1);
        return;
    }
    Waiting *waiting = g_new(Waiting, 1);
    *waiting = (Waiting){
        stream,
        kept_sample_new(sample, collector->waiting_bytes <= max_waiting_with_copy_bytes),
        g_memdup2(wait, sizeof *wait),
    };
    collector->waiting_bytes += waiting->kept->size_bytes;
    stream->waiting++;
    queue_for_binary(collector, unread, waiting);
}

static void on_binary_ready(Binary *binary, void *context)
{
    Collector *collector = context;
    g_autoptr(GPtrArray) queue = NULL;
    g_hash_table_steal_extended(collector->waiting, binary, NULL, (void **)&queue);
    for (size_t i = 0; queue && i < queue->len; i++) {
        Waiting *waiting = queue->pdata[i];
        Binary *unread =
            write_sample(collector, waiting->stream, &waiting->kept->sample, waiting->wait);
        if (unread) {
            queue_for_binary(collector, unread, waiting);
            continue;
        }
        collector->waiting_bytes -= waiting->kept->size_bytes;
        waiting->stream->waiting--;
        kept_sample_free(waiting->kept);
        g_free(waiting->wait);
        g_free(waiting);
    }
}

/* NULL unless it still takes records. */
static Stream *find_stream(const Collector *collector, uint32_t id)
{
    Stream *stream = collector->streams[id % MAX_TIMERS];
    return stream && stream->id == id && !stream->is_over ? stream : NULL;
}

static bool is_launcher(const Stream *stream, const Process *process)
{
    return (pid_t)process->info.pid == stream->launcher_pid &&
           process->began_ns < stream->opened_ns;
}

static void take_sample(Collector *collector, const SampleRecord *record)
{
    Stream *stream = find_stream(collector, record->timer);
    bool is_of_wait = record->header.kind == RECORD_WAIT_STACK;
    if (!stream || (record->header.kind == RECORD_SAMPLE && !timer_accepts(stream->timer, record)))
        return;
    stream->was_throttled = stream->was_throttled || record->throttled;

    RawSample sample = {record, processes_get(collector->processes, record->header.pid), NULL};
    if (!is_of_wait && is_launcher(stream, sample.process))
        return;
    if (record->end != WALK_NO_USER_STACK) {
        processes_need_space(collector->processes, sample.process);
        sample.space = sample.process->space;
    }
    if (is_of_wait)
        wait_stacks_put(stream->wait_stacks, &sample);
    else
        write_or_set_aside(collector, stream, &sample, NULL);
}

static void take_wait(Collector *collector, const WaitRecord *record)
{
    Stream *stream = find_stream(collector, record->timer);
    if (!stream)
        return;
    g_autoptr(KeptSample) kept = wait_stacks_take(stream->wait_stacks, record);
    if (!kept) {
        count_lost_wait(stream, record);
        return;
    }
    if (is_launcher(stream, kept->sample.process))
        return;
    /* Any other number there is the program's data, and none of the store's business. */
    WaitRecord wait = *record;
    uint32_t owner = wait_watch_owner(stream->waits, record) & FUTEX_TID_MASK;
    wait.futex.owner_tid = process_has_thread(kept->sample.process, owner) ? owner : 0;
    write_or_set_aside(collector, stream, &kept->sample, &wait);
}

static void take_from_probes(Collector *collector, const TaskRecord *record)
{
    const Stream *stream = find_stream(collector, record->timer);
    if (!stream)
        return;
    if (record->header.kind != RECORD_EVENT) {
        probe_watch_take_heir(stream->probes, record);
        return;
    }
    Process *process = processes_get(collector->processes, record->header.pid);
    process->was_sampled = true;
    probe_watch_take_event(stream->probes, (const EventRecord *)record, &process->info,
                           stream->epoch_offset_ns);
}

static void take_record(const RecordHeader *record, size_t size_bytes G_GNUC_UNUSED, void *context)
{
    Collector *collector = context;
    if (record->kind == RECORD_PROCESS)
        processes_describe(collector->processes, (const ProcessRecord *)record);
    else if (record->kind == RECORD_WAIT || record->kind == RECORD_WAKE)
        take_wait(collector, (const WaitRecord *)record);
    else if (record->kind >= RECORD_EVENT)
        take_from_probes(collector, (const TaskRecord *)record);
    else
        take_sample(collector, (const SampleRecord *)record);
}

/* The ring is not quite in order of time, but a thread does nothing between taking a sample and
 * sending it. So no change that is applied here comes after a sample of its thread still unread. */
static void on_record(const RecordHeader *record, size_t size_bytes, void *context)
{
    Collector *collector = context;
    processes_catch_up(collector->processes, record->time_ns);
    take_record(record, size_bytes, collector);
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

    for (size_t slot = 0; slot < MAX_TIMERS; slot++) {
        Stream *stream = collector->streams[slot];
        if (stream)
            count_lost(stream, sampler_take_lost(collector->sampler, slot));
        if (stream && stream->waits)
            recording_writer_add_lost_wait(stream->writer, wait_watch_take_lost_ns(stream->waits));
        if (stream && stream->waits && now_ns >= collector->upkeep_ns)
            wait_stacks_forget_ended(stream->wait_stacks);
    }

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

/* What is slow comes before the stream's time begins. */
static bool start_stream(Collector *collector, Stream *stream, const TimerPlan *plan,
                         GError **error)
{
    if (plan->off_cpu) {
        stream->wait_stacks = wait_stacks_new(sampler_kernel_names_fd(collector->sampler),
                                              &collector->wait_stack_bytes);
        stream->waits = wait_watch_new(collector->sampler, plan, stream->id, error);
        if (!stream->waits)
            return false;
    }
    stream->opened_ns = clock_now_ns(CLOCK_MONOTONIC);
    sampler_take_lost(collector->sampler, stream->id);
    stream->timer = timer_new(plan, stream->id, sampler_program_fd(collector->sampler), error);
    return stream->timer &&
           (!stream->waits || wait_watch_start(stream->waits, take_record, collector, error));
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

    Stream *stream = collector->streams[id % MAX_TIMERS] = g_new0(Stream, 1);
    stream->id = id;
    if (start_stream(collector, stream, plan, error))
        return stream;
    collector_close_stream(collector, stream);
    return NULL;
}

void collector_stop_stream(Stream *stream)
{
    if (stream->probes)
        probe_watch_stop(stream->probes);
    if (stream->waits)
        wait_watch_stop(stream->waits);
    timer_stop(stream->timer);
}

bool collector_finish_stream(Collector *collector, Stream *stream)
{
    if (!collector_drain(collector))
        return false;
    if (stream->waits)
        wait_watch_finish(stream->waits, take_record, collector);
    return stream->waiting == 0;
}

void collector_close_stream(Collector *collector, Stream *stream)
{
    g_assert(stream->waiting == 0);
    collector->streams[stream->id % MAX_TIMERS] = NULL;
    g_clear_pointer(&stream->timer, timer_free);
    g_clear_pointer(&stream->waits, wait_watch_free);
    g_clear_pointer(&stream->wait_stacks, wait_stacks_free);
    g_free(stream);
}

const Sampler *collector_sampler(const Collector *collector)
{
    return collector->sampler;
}

const Readers *collector_readers(const Collector *collector)
{
    return binaries_readers(collector->binaries);
}
