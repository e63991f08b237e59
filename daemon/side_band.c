#include "daemon/side_band.h"

#include "common/clock.h"
#include "common/error.h"
#include "common/fd.h"
#include "daemon/event_set.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>

enum {
    RING_BYTES = 256 << 10,
    MAX_RECORD_BYTES = PATH_MAX + 256,
};

/* The records of perf_event_open(2) that are asked for. Each ends in its time. */
typedef struct {
    struct perf_event_header header;
    uint32_t pid;
    union {
        struct {
            uint32_t parent_pid, tid, parent_tid;
        } task;
        struct {
            uint32_t tid;
            char name[COMM_BYTES];
        } comm;
        struct __attribute__((packed)) {
            uint32_t tid;
            uint64_t address, size_bytes, file_offset;
            uint32_t major, minor;
            uint64_t inode, generation;
            uint32_t protection, flags;
            char path[MAX_RECORD_BYTES];
        } map;
    };
} Record;

/* Owned by an idle event of the daemon's own, so that it outlasts any thread, and its CPU too. */
typedef struct {
    int fd;
    struct perf_event_mmap_page *header;
    sd_event_source *source;
    int64_t last_time_ns;
} Ring;

struct SideBand {
    sd_event *loop;
    sd_event_io_handler_t on_filling;
    void *context;
    Binaries *binaries;
    GHashTable *rings; /* by CPU */
    EventSet *events;
    bool covers_everything;
    GArray *changes;
    size_t taken; /* changes before this index have been handed out */
};

static void ring_free(void *pointer)
{
    Ring *ring = pointer;
    loop_source_clear(&ring->source);
    munmap(ring->header, getpagesize() + RING_BYTES);
    fd_clear(&ring->fd);
    g_free(ring);
}

static Ring *ring_new(const SideBand *side_band, int cpu)
{
    struct perf_event_attr attributes = event_attributes(PERF_COUNT_SW_DUMMY);
    attributes.watermark = true;
    attributes.wakeup_watermark = RING_BYTES / 8;
    /* Pid 0 could be the opener, and the event of a process that has ended never stops polling. */
    auto_fd fd = event_open(&attributes, getpid(), cpu, 0);
    if (fd < 0)
        return NULL;
    void *header =
        mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (header == MAP_FAILED)
        return NULL;

    Ring *ring = g_new0(Ring, 1);
    ring->header = header;
    ring->source = loop_watch(side_band->loop, fd, side_band->on_filling, side_band->context);
    ring->fd = g_steal_fd(&fd);
    return ring;
}

static bool connect_to_ring(int fd, int cpu, void *context)
{
    SideBand *side_band = context;
    Ring *ring = g_hash_table_lookup(side_band->rings, GINT_TO_POINTER(cpu));
    if (!ring) {
        ring = ring_new(side_band, cpu);
        if (!ring)
            return false;
        g_hash_table_insert(side_band->rings, GINT_TO_POINTER(cpu), ring);
    }
    return ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) == 0;
}

static void change_clear(void *pointer)
{
    Change *change = pointer;
    if (change->kind == CHANGE_MAP)
        g_clear_pointer(&change->mapping.binary, binary_unref);
}

bool side_band_follow(SideBand *side_band, const Target *target, GError **error)
{
    if (side_band->covers_everything)
        return true;
    EventPlan plan = {.attributes = event_attributes(PERF_COUNT_SW_DUMMY),
                      .needs_cpu = true,
                      .prepare = connect_to_ring,
                      .context = side_band};
    plan.attributes.mmap = plan.attributes.mmap2 = true;
    plan.attributes.comm = plan.attributes.comm_exec = plan.attributes.task = true;
    plan.attributes.sample_id_all = true;
    plan.attributes.sample_type = PERF_SAMPLE_TIME;
    EventSet *events = event_set_new(target, &plan, error);
    if (!events)
        return false;
    g_clear_pointer(&side_band->events, event_set_free);
    side_band->events = events;
    side_band->covers_everything = target->kind == TARGET_EVERYTHING;
    return true;
}

SideBand *side_band_new(sd_event *loop, const Target *target, Binaries *binaries,
                        sd_event_io_handler_t on_filling, void *context, GError **error)
{
    SideBand *side_band = g_new(SideBand, 1);
    *side_band = (SideBand){
        .loop = loop,
        .on_filling = on_filling,
        .context = context,
        .binaries = binaries,
        .rings = g_hash_table_new_full(NULL, NULL, NULL, ring_free),
        .changes = g_array_new(false, false, sizeof(Change)),
    };
    g_array_set_clear_func(side_band->changes, change_clear);
    if (side_band_follow(side_band, target, error))
        return side_band;
    side_band_free(side_band);
    return NULL;
}

void side_band_free(SideBand *side_band)
{
    g_clear_pointer(&side_band->events, event_set_free);
    g_hash_table_unref(side_band->rings);
    g_array_unref(side_band->changes);
    g_free(side_band);
}

static void add_loss(SideBand *side_band, int64_t from_ns)
{
    Change loss = {CHANGE_LOST, from_ns, .lost_until_ns = clock_now_ns(CLOCK_MONOTONIC)};
    g_array_append_val(side_band->changes, loss);
}

void side_band_add_cpu(SideBand *side_band, int cpu)
{
    event_set_add_cpu(side_band->events, cpu);
    add_loss(side_band, 0);
}

static Mapping open_mapping(SideBand *side_band, const Record *record, int64_t time_ns)
{
    MappedFile file = {
        .pid = record->pid,
        .tid = record->map.tid,
        .start = record->map.address,
        .end = record->map.address + record->map.size_bytes,
        .device = makedev(record->map.major, record->map.minor),
        .inode = record->map.inode,
        .generation = record->map.generation,
        .path = record->map.path,
        .mapped_ns = time_ns + clock_epoch_offset_ns(),
    };
    return (Mapping){file.start, file.end, record->map.file_offset,
                     binaries_for_mapping(side_band->binaries, &file)};
}

static void add_change(SideBand *side_band, const Record *record, int64_t time_ns)
{
    uint32_t type = record->header.type;
    Change change = {.time_ns = time_ns, .pid = record->pid};
    if (change.pid <= 0) /* outside this PID namespace */
        return;

    if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) {
        change.kind = type == PERF_RECORD_FORK ? CHANGE_FORK : CHANGE_EXIT;
        change.tid = record->task.tid;
        change.parent_pid = record->task.parent_pid;
    } else if (type == PERF_RECORD_COMM && record->header.misc & PERF_RECORD_MISC_COMM_EXEC) {
        change.kind = CHANGE_EXEC;
        g_strlcpy(change.comm, record->comm.name, sizeof change.comm);
    } else if (type == PERF_RECORD_MMAP2) {
        change.kind = CHANGE_MAP;
        change.mapping = open_mapping(side_band, record, time_ns);
    } else {
        return;
    }
    g_array_append_val(side_band->changes, change);
}

static void ring_copy(const Ring *ring, uint64_t position, void *to, size_t size)
{
    const char *data = (const char *)ring->header + getpagesize();
    size_t offset = position % RING_BYTES;
    size_t before_wrap = MIN(size, RING_BYTES - offset);
    memcpy(to, data + offset, before_wrap);
    memcpy((char *)to + before_wrap, data, size - before_wrap);
}

static void read_ring(void *cpu G_GNUC_UNUSED, void *value, void *context)
{
    Ring *ring = value;
    uint64_t head = __atomic_load_n(&ring->header->data_head, __ATOMIC_ACQUIRE);
    uint64_t first = ring->header->data_tail;
    Record record;
    for (uint64_t at = first; at < head; at += record.header.size) {
        ring_copy(ring, at, &record.header, sizeof record.header);
        ring_copy(ring, at, &record, MIN(record.header.size, sizeof record));
        ring_copy(ring, at + record.header.size - sizeof(int64_t), &ring->last_time_ns,
                  sizeof(int64_t));
        add_change(context, &record, ring->last_time_ns);
    }
    __atomic_store_n(&ring->header->data_tail, head, __ATOMIC_SEQ_CST);

    /* The kernel reports a loss only with its next record, which is too late for the samples that
     * were taken meanwhile. */
    head = __atomic_load_n(&ring->header->data_head, __ATOMIC_ACQUIRE);
    if (head - first > RING_BYTES - MAX_RECORD_BYTES)
        add_loss(context, ring->last_time_ns);
}

static int compare_changes(const void *left, const void *right)
{
    const Change *a = left, *b = right;
    return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

void side_band_read(SideBand *side_band)
{
    if (side_band->taken > 0)
        g_array_remove_range(side_band->changes, 0, side_band->taken);
    side_band->taken = 0;
    g_hash_table_foreach(side_band->rings, read_ring, side_band);
    g_array_sort(side_band->changes, compare_changes);
}

const Change *side_band_next(SideBand *side_band, int64_t until_ns)
{
    if (side_band->taken == side_band->changes->len ||
        g_array_index(side_band->changes, Change, side_band->taken).time_ns > until_ns)
        return NULL;
    return &g_array_index(side_band->changes, Change, side_band->taken++);
}

bool side_band_will_replace(SideBand *side_band, pid_t pid)
{
    side_band_read(side_band);
    for (size_t i = 0; i < side_band->changes->len; i++) {
        const Change *change = &g_array_index(side_band->changes, Change, i);
        if (change->pid == pid && (change->kind == CHANGE_EXEC ||
                                   (change->kind == CHANGE_FORK && change->parent_pid != pid)))
            return true;
    }
    return false;
}
