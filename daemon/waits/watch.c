#include "daemon/waits/watch.h"

#include "common/clock.h"
#include "common/error.h"
#include "daemon/timed_read.h"

#include <bpf/bpf.h>
#include <stdio.h>
#include <sys/stat.h>
#include <waits.skel.h>

enum {
    FIRST_STACK = 1,
    /* For the stacks of threads that were already waiting. The event loop stands still meanwhile.
     */
    MOST_READING_NS = 2000000000,
};

struct WaitWatch {
    struct waits_bpf *bpf;
    GHashTable *first_owners; /* by the waiter's tid */
    int64_t stopped_ns;
    int64_t reading_ns;
    bool is_finished;
};

typedef struct {
    SampleRecord sample;
    char rest[HELD_FRAMES * sizeof(uint64_t) + sizeof(CopyRecord) + MAX_STACK_COPY_BYTES];
} CopiedStack;

static bool describe_target(WaitTarget *described, const Target *target, GError **error)
{
    struct stat status = {0};
    if (target->kind == TARGET_CGROUP && fstat(target->cgroup_fd, &status) < 0)
        return fail_errno(error, "cannot look at the cgroup");
    described->cgroup_id = status.st_ino;
    if (target->kind != TARGET_PROCESSES)
        return true;
    G_STATIC_ASSERT((int)MAX_WAIT_TARGETS >= (int)MESSAGE_MAX_FDS);
    described->pid_count = target->pids->len;
    memcpy(described->pids, target->pids->data, target->pids->len * sizeof(pid_t));
    return true;
}

WaitWatch *wait_watch_new(const Sampler *sampler, const TimerPlan *plan, uint32_t id,
                          GError **error)
{
    struct waits_bpf *bpf = waits_bpf__open();
    if (!bpf) {
        fail_errno(error, "cannot open the BPF program");
        return NULL;
    }
    WaitTarget *target = &bpf->rodata->target;
    *target = (WaitTarget){.timer = id, .only_uid = plan->only_uid};
    if (!describe_target(target, plan->target, error) ||
        !sampler_load_beside(sampler, bpf->skeleton, error)) {
        g_prefix_error(error, "--off-cpu: ");
        waits_bpf__destroy(bpf);
        return NULL;
    }
    WaitWatch *watch = g_new(WaitWatch, 1);
    *watch = (WaitWatch){.bpf = bpf, .first_owners = g_hash_table_new(NULL, NULL)};
    return watch;
}

void wait_watch_free(WaitWatch *watch)
{
    waits_bpf__destroy(watch->bpf);
    g_hash_table_unref(watch->first_owners);
    g_free(watch);
}

static bool read_waiter(const WaitWatch *watch, uint64_t key, Waiter *waiter)
{
    return bpf_map_lookup_elem(bpf_map__fd(watch->bpf->maps.waiters), &key, waiter) == 0;
}

static bool is_in_first_wait(const WaitWatch *watch, uint64_t key, Waiter *waiter)
{
    return read_waiter(watch, key, waiter) && waiter->phase == WAITER_HOLDS_STACK &&
           waiter->wait.stack == FIRST_STACK;
}

/* Gives how much it read. */
static size_t read_in_thread(WaitWatch *watch, uint32_t tid, const char *name, void *buffer,
                             size_t size_bytes, uint64_t offset)
{
    int64_t start_ns = clock_now_ns(CLOCK_MONOTONIC);
    if (watch->reading_ns >= MOST_READING_NS)
        return 0;
    g_autofree char *path = g_strdup_printf("/proc/%u/%s", tid, name);
    ssize_t result =
        timed_read(path, buffer, size_bytes, (off_t)offset, MOST_READING_NS - watch->reading_ns);
    watch->reading_ns += clock_now_ns(CLOCK_MONOTONIC) - start_ns;
    return MAX(result, 0);
}

/* False if the thread ran meanwhile, and its stack may have changed. */
static bool copy_stack(WaitWatch *watch, const WaiterSighting *sighting, Waiter *waiter,
                       CopiedStack *stack)
{
    uint32_t tid = waiter->sample.tid;
    size_t frame_bytes = waiter->sample.kernel_frames * sizeof waiter->frames[0];
    stack->sample = waiter->sample;
    stack->sample.end = WALK_COPIED;
    CopyRecord *copy = mempcpy(stack->rest, waiter->frames, frame_bytes);
    *copy = sighting->copy;
    copy->stack_bytes =
        read_in_thread(watch, tid, "mem", copy + 1, copy->stack_bytes, copy->stack_address);

    const FutexUse *futex = &waiter->wait.futex;
    uint32_t owner = 0;
    if (futex->owner_offset != ~0U && read_in_thread(watch, tid, "mem", &owner, sizeof owner,
                                                     futex->address + futex->owner_offset) > 0)
        g_hash_table_insert(watch->first_owners, GUINT_TO_POINTER(tid), GUINT_TO_POINTER(owner));
    return is_in_first_wait(watch, sighting->key, waiter);
}

static bool find_waiters(WaitWatch *watch, RecordHandler handler, void *context, GError **error)
{
    FILE *sightings = fdopen(bpf_iter_create(bpf_link__fd(watch->bpf->links.find_waiters)), "r");
    if (!sightings)
        return fail_errno(error, "cannot list the target's threads");
    /* All waits are open before the first stack is read. */
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(WaiterSighting));
    for (WaiterSighting sighting; fread(&sighting, sizeof sighting, 1, sightings) == 1;)
        g_array_append_val(all, sighting);
    fclose(sightings);

    g_autofree CopiedStack *stack = g_new(CopiedStack, 1);
    for (guint i = 0; i < all->len; i++) {
        WaiterSighting *sighting = &g_array_index(all, WaiterSighting, i);
        Waiter waiter;
        if (!is_in_first_wait(watch, sighting->key, &waiter))
            continue;
        ProcessRecord *process = &sighting->process;
        process->argv_bytes = read_in_thread(watch, waiter.sample.tid, "cmdline", process->argv,
                                             sizeof process->argv, 0);
        handler(&process->header, sizeof *process, context);
        if (sighting->copy.stack_bytes > 0 && copy_stack(watch, sighting, &waiter, stack))
            handler(&stack->sample.header, sizeof *stack, context);
    }
    return true;
}

bool wait_watch_start(WaitWatch *watch, RecordHandler handler, void *context, GError **error)
{
    if (waits_bpf__attach(watch->bpf) < 0)
        return fail_errno(error, "--off-cpu: cannot attach to the scheduler's tracepoints");
    return find_waiters(watch, handler, context, error);
}

void wait_watch_stop(WaitWatch *watch)
{
    if (watch->stopped_ns)
        return;
    watch->bpf->bss->is_stopped = true;
    watch->stopped_ns = clock_now_ns(CLOCK_MONOTONIC);
    waits_bpf__detach(watch->bpf);
}

static void end_wait(Waiter *waiter, uint64_t end_ns, RecordHandler handler, void *context)
{
    WaitRecord *wait = &waiter->wait;
    if ((waiter->phase != WAITER_HOLDS_STACK && waiter->phase != WAITER_SENT_STACK) ||
        wait->start_ns >= end_ns)
        return;
    uint64_t woken_ns = waiter->woken_ns ? CLAMP(waiter->woken_ns, wait->start_ns, end_ns) : end_ns;
    wait->header.time_ns = end_ns;
    wait->blocked_ns = woken_ns - wait->start_ns;
    wait->runnable_ns = end_ns - woken_ns;
    wait->stands_for = 1;
    if (waiter->phase == WAITER_HOLDS_STACK)
        handler(&waiter->sample.header, sizeof waiter->sample + sizeof waiter->frames, context);
    handler(&wait->header, sizeof *wait, context);
}

void wait_watch_finish(WaitWatch *watch, RecordHandler handler, void *context)
{
    if (watch->is_finished)
        return;
    watch->is_finished = true;
    int fd = bpf_map__fd(watch->bpf->maps.waiters);
    Waiter waiter;
    for (uint64_t key = 0; bpf_map_get_next_key(fd, key ? &key : NULL, &key) == 0;)
        if (read_waiter(watch, key, &waiter))
            end_wait(&waiter, watch->stopped_ns, handler, context);
}

uint32_t wait_watch_owner(const WaitWatch *watch, const WaitRecord *wait)
{
    if (wait->stack != FIRST_STACK || wait->futex.owner_tid || wait->futex.owner_offset == ~0U)
        return wait->futex.owner_tid;
    return GPOINTER_TO_UINT(g_hash_table_lookup(watch->first_owners, GUINT_TO_POINTER(wait->tid)));
}

int64_t wait_watch_take_lost_ns(WaitWatch *watch)
{
    return (int64_t)__atomic_exchange_n(&watch->bpf->bss->losses.lost_wait_ns, 0, __ATOMIC_RELAXED);
}

bool wait_watch_missed_threads(const WaitWatch *watch)
{
    return watch->bpf->bss->losses.unwatched > 0;
}
