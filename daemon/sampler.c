#include "daemon/sampler.h"

#include "common/clock.h"
#include "common/error.h"

#include <sampler.skel.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    RING_BYTES_PER_CPU = 2 << 20,
    MIN_RING_BYTES = 16 << 20,
    MAX_RING_BYTES = 32 << 20,
};

struct Sampler {
    struct sampler_bpf *bpf;
    KernelTables *tables;
    /* libbpf's reader cannot stop at a position, which merging by time needs. */
    size_t ring_bytes;
    uint64_t *tail;
    uint64_t *head; /* its page is followed by the data, mapped twice over so that none wraps */
};

/* 0 for the machine's first namespace, whose inode number is fixed. */
static uint32_t own_pid_namespace(void)
{
    const ino_t first = 0xeffffffc;
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != first ? status.st_ino : 0;
}

static size_t choose_ring_bytes(void)
{
    size_t wanted = sysconf(_SC_NPROCESSORS_ONLN) * RING_BYTES_PER_CPU;
    return (size_t)1 << g_bit_storage(CLAMP(wanted, MIN_RING_BYTES, MAX_RING_BYTES) - 1);
}

static bool load_skeleton(struct bpf_object_skeleton *skeleton, GError **error)
{
    int result = bpf_object__load_skeleton(skeleton);
    if (result == -EPERM)
        return fail(error, "the kernel forbids BPF here; run as root on the host, or give the "
                           "container CAP_BPF and CAP_PERFMON");
    return result == 0 ||
           fail(error, "the kernel refused the BPF program (%s); set PROFD_BPF_LOG=1 to see why",
                g_strerror(-result));
}

static bool load(Sampler *sampler, GError **error)
{
    if (!g_getenv("PROFD_BPF_LOG"))
        libbpf_set_print(NULL);
    struct sampler_bpf *bpf = sampler->bpf = sampler_bpf__open();
    if (!bpf)
        return fail_errno(error, "cannot open the BPF program");

    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    bpf->rodata->tick_ns = timespec_ns(tick);
    bpf->data_shared->shared.pid_namespace = own_pid_namespace();
    bpf->data_shared->shared.ring_bytes = sampler->ring_bytes;
    bpf_map__set_max_entries(bpf->maps.ring, sampler->ring_bytes);
    if (!load_skeleton(bpf->skeleton, error))
        return false;

    sampler->tables = kernel_tables_new(bpf_map__fd(bpf->maps.tables), bpf_map__fd(bpf->maps.arena),
                                        &bpf->data_shared->shared.tables_epoch, error);
    return sampler->tables != NULL;
}

static bool map_ring(Sampler *sampler, GError **error)
{
    size_t page = getpagesize();
    int fd = sampler_ring_fd(sampler);
    sampler->tail = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    sampler->head = mmap(NULL, page + 2 * sampler->ring_bytes, PROT_READ, MAP_SHARED, fd, page);
    return (sampler->tail != MAP_FAILED && sampler->head != MAP_FAILED) ||
           fail_errno(error, "cannot map the sample buffer");
}

Sampler *sampler_new(GError **error)
{
    Sampler *sampler = g_new(Sampler, 1);
    *sampler = (Sampler){.ring_bytes = choose_ring_bytes(), .tail = MAP_FAILED, .head = MAP_FAILED};
    if (load(sampler, error) && map_ring(sampler, error))
        return sampler;
    sampler_free(sampler);
    return NULL;
}

void sampler_free(Sampler *sampler)
{
    if (sampler->tail != MAP_FAILED)
        munmap(sampler->tail, getpagesize());
    if (sampler->head != MAP_FAILED)
        munmap(sampler->head, getpagesize() + 2 * sampler->ring_bytes);
    g_clear_pointer(&sampler->tables, kernel_tables_free);
    sampler_bpf__destroy(sampler->bpf);
    g_free(sampler);
}

bool sampler_load_beside(const Sampler *sampler, struct bpf_object_skeleton *skeleton,
                         GError **error)
{
    const struct sampler_bpf *bpf = sampler->bpf;
    const struct bpf_map *shared[] = {bpf->maps.ring, bpf->maps.tables, bpf->maps.arena,
                                      bpf->maps.announced, bpf->maps.data_shared};
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++) {
        struct bpf_map *map =
            bpf_object__find_map_by_name(*skeleton->obj, bpf_map__name(shared[i]));
        if (map && bpf_map__reuse_fd(map, bpf_map__fd(shared[i])) < 0)
            return fail_errno(error, "cannot share the sampler's maps");
    }
    return load_skeleton(skeleton, error);
}

int sampler_program_fd(const Sampler *sampler)
{
    return bpf_program__fd(sampler->bpf->progs.take_sample);
}

int sampler_kernel_names_fd(const Sampler *sampler)
{
    return bpf_program__fd(sampler->bpf->progs.name_address);
}

KernelTables *sampler_tables(Sampler *sampler)
{
    return sampler->tables;
}

int sampler_ring_fd(const Sampler *sampler)
{
    return bpf_map__fd(sampler->bpf->maps.ring);
}

uint64_t sampler_head(const Sampler *sampler)
{
    return __atomic_load_n(sampler->head, __ATOMIC_ACQUIRE);
}

RingState sampler_read(Sampler *sampler, uint64_t head, RecordHandler handler, void *context)
{
    const char *data = (const char *)sampler->head + getpagesize();
    uint64_t tail = *sampler->tail;
    while (tail < head) {
        const char *record = data + (tail & (sampler->ring_bytes - 1));
        uint32_t length = __atomic_load_n((const uint32_t *)record, __ATOMIC_ACQUIRE);
        if (length & BPF_RINGBUF_BUSY_BIT)
            return RING_BUSY;
        uint32_t size = length & ~BPF_RINGBUF_DISCARD_BIT;
        if (size == length)
            handler((const RecordHeader *)(record + BPF_RINGBUF_HDR_SZ), size, context);
        tail += (BPF_RINGBUF_HDR_SZ + size + 7) & ~7U;
        __atomic_store_n(sampler->tail, tail, __ATOMIC_RELEASE);
    }
    return tail == sampler_head(sampler) ? RING_EMPTY : RING_HAS_NEWER;
}

uint64_t sampler_take_lost(Sampler *sampler, uint32_t timer)
{
    return __atomic_exchange_n(&sampler->bpf->data_shared->shared.lost_samples[timer % MAX_TIMERS],
                               0, __ATOMIC_RELAXED);
}
