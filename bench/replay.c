/* profd, with a stand-in for the kernel that replays a small machine's samples as a large one's.
 *
 * The linker sends some of the daemon's calls here. At first they pass through, and the records and
 * the process changes are captured; the daemon sees only those that load its tables. On SIGUSR1 the
 * timer stops, and the capture is played in real time as that of REPLAY_COPIES machines, each with
 * its own pids and sampled at 99 Hz. A sample that waits longer than the ring could hold it is
 * lost.
 */
#include "common/clock.h"
#include "common/files.h"
#include "daemon/collector.h"
#include "daemon/sampler.h"
#include "daemon/side_band.h"

#include <sys/mman.h>

enum {
    REPLAYED_HZ = 99,
    RING_BYTES = 32 << 20,
    PIDS_A_COPY = 1 << 16,
    READ_EVERY_MS = 50,
};
static const size_t capture_bytes = 4UL << 30;

/* A place in the capture, and how many copies of what lies there have been played. */
typedef struct {
    size_t index;
    uint32_t copies;
} Position;

static struct {
    Collector *collector;
    Timer *timer;
    sd_event_source *tick;
    RecordHandler handler;

    char *records; /* each after its size; in shared memory, so that it counts apart */
    size_t size_bytes;
    size_t samples;
    GArray *changes;
    int64_t first_ns, last_ns;

    uint32_t copies; /* 0 until it plays */
    int64_t shift_ns;
    Position next_record, next_change;
    double samples_owed;
    uint32_t turn;
    uint64_t lost;
} replay;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap fixes these names
__typeof__(collector_new) __real_collector_new, __wrap_collector_new;
__typeof__(timer_new) __real_timer_new, __wrap_timer_new;
__typeof__(sampler_read) __real_sampler_read, __wrap_sampler_read;
__typeof__(sampler_take_lost) __wrap_sampler_take_lost;
__typeof__(side_band_next) __real_side_band_next, __wrap_side_band_next;

static void capture(const RecordHeader *record, size_t size_bytes, void *context)
{
    if (record->kind == RECORD_SAMPLE && ((const SampleRecord *)record)->end == WALK_COPIED) {
        replay.handler(record, size_bytes, context);
        return;
    }
    uint64_t padded_bytes = (size_bytes + 7) & ~7UL;
    memcpy(replay.records + replay.size_bytes, &padded_bytes, sizeof padded_bytes);
    memcpy(replay.records + replay.size_bytes + sizeof padded_bytes, record, size_bytes);
    replay.size_bytes += sizeof padded_bytes + padded_bytes;
    replay.samples += record->kind == RECORD_SAMPLE;
    replay.first_ns = replay.first_ns ? replay.first_ns : (int64_t)record->time_ns;
    replay.last_ns = record->time_ns;
}

static uint32_t copied_pid(uint32_t pid, uint32_t copy)
{
    return pid ? pid + (copy + 1) * PIDS_A_COPY : 0;
}

static void play_sample(SampleRecord *sample, size_t size_bytes, int64_t late_ns, void *context)
{
    double share = (double)timer_period(replay.timer) * REPLAYED_HZ / NS_PER_SECOND * replay.copies;
    double ring_ns = RING_BYTES / (share * replay.size_bytes) * (replay.last_ns - replay.first_ns);
    const SampleRecord original = *sample;
    for (replay.samples_owed += share; replay.samples_owed >= 1; replay.samples_owed--) {
        uint32_t copy = replay.turn++ % replay.copies;
        sample->header.time_ns = original.header.time_ns + replay.shift_ns;
        sample->header.pid = copied_pid(original.header.pid, copy);
        sample->tid = copied_pid(original.tid, copy);
        if (late_ns > ring_ns)
            replay.lost++;
        else
            replay.handler(&sample->header, size_bytes, context);
    }
}

static void play_process(ProcessRecord process, void *context)
{
    uint32_t pid = process.header.pid;
    process.header.time_ns += replay.shift_ns;
    for (uint32_t copy = 0; copy < replay.copies; copy++) {
        process.header.pid = copied_pid(pid, copy);
        replay.handler(&process.header, sizeof process, context);
    }
}

RingState __wrap_sampler_read(Sampler *sampler, uint64_t head, RecordHandler handler, void *context)
{
    replay.handler = handler;
    if (!replay.copies)
        return __real_sampler_read(sampler, head, capture, context);

    int64_t until_ns = clock_now_ns(CLOCK_MONOTONIC) - replay.shift_ns;
    while (replay.next_record.index < replay.size_bytes) {
        uint64_t *size_bytes = (uint64_t *)(replay.records + replay.next_record.index);
        RecordHeader *record = (RecordHeader *)(size_bytes + 1);
        if ((int64_t)record->time_ns > until_ns)
            return RING_HAS_NEWER;
        int64_t late_ns = clock_now_ns(CLOCK_MONOTONIC) - replay.shift_ns - record->time_ns;
        if (record->kind == RECORD_SAMPLE)
            play_sample((SampleRecord *)record, *size_bytes, late_ns, context);
        else
            play_process(*(ProcessRecord *)record, context);
        replay.next_record.index += sizeof *size_bytes + *size_bytes;
    }
    return RING_EMPTY;
}

uint64_t __wrap_sampler_take_lost(Sampler *sampler G_GNUC_UNUSED, uint32_t timer G_GNUC_UNUSED)
{
    uint64_t lost = replay.lost;
    replay.lost = 0;
    return lost;
}

static const Change *play_change(int64_t until_ns)
{
    static Change change;
    Position *next = &replay.next_change;
    if (next->index == replay.changes->len)
        return NULL;
    change = g_array_index(replay.changes, Change, next->index);
    change.time_ns += replay.shift_ns;
    if (change.time_ns > until_ns)
        return NULL;
    change.pid = copied_pid(change.pid, next->copies);
    change.tid = copied_pid(change.tid, next->copies);
    if (change.kind == CHANGE_FORK)
        change.parent_pid = copied_pid(change.parent_pid, next->copies);
    if (++next->copies == replay.copies)
        *next = (Position){next->index + 1, 0};
    return &change;
}

const Change *__wrap_side_band_next(SideBand *side_band, int64_t until_ns)
{
    if (replay.copies) {
        while (__real_side_band_next(side_band, until_ns))
            ;
        return play_change(until_ns);
    }
    const Change *change = __real_side_band_next(side_band, until_ns);
    if (change && change->kind == CHANGE_MAP && change->mapping.binary)
        binary_ref(change->mapping.binary);
    if (change)
        g_array_append_val(replay.changes, *change);
    return change;
}

static int on_tick(sd_event_source *tick, uint64_t now G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
    collector_drain(replay.collector);
    if (replay.next_record.index < replay.size_bytes)
        loop_timer_set(tick, READ_EVERY_MS * NS_PER_MS);
    else
        g_print("played\n");
    return 0;
}

static int on_play(sd_event_source *source G_GNUC_UNUSED,
                   const struct signalfd_siginfo *signal G_GNUC_UNUSED, void *context G_GNUC_UNUSED)
{
    timer_stop(replay.timer);
    collector_drain(replay.collector);
    replay.copies = text_field_number(g_getenv("REPLAY_COPIES"), "", 1);
    replay.shift_ns = clock_now_ns(CLOCK_MONOTONIC) - replay.first_ns;
    loop_timer_set(replay.tick, 0);
    return 0;
}

Collector *__wrap_collector_new(sd_event *loop, const Target *scope, GError **error)
{
    replay.records = mmap(NULL, capture_bytes, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    replay.changes = g_array_new(false, false, sizeof(Change));
    replay.tick = loop_timer(loop, on_tick, NULL);
    sd_event_add_signal(loop, NULL, SIGUSR1 | SD_EVENT_SIGNAL_PROCMASK, on_play, NULL);
    return replay.collector = __real_collector_new(loop, scope, error);
}

Timer *__wrap_timer_new(const TimerPlan *plan, uint32_t id, int program_fd, GError **error)
{
    return replay.timer = __real_timer_new(plan, id, program_fd, error);
}
// NOLINTEND(bugprone-reserved-identifier)
