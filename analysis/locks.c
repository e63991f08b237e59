#include "analysis/locks.h"

#include "analysis/locks/blame.h"
#include "analysis/locks/deadlocks.h"
#include "analysis/names.h"

#include <inttypes.h>

/* More locks than this with one name and one line are shown as one. */
#define MOST_APART 3
/* A thread that is woken in vain blocks again within this time. */
#define MOST_RETRY_NS 50000

static void lock_free(void *pointer)
{
    Lock *lock = pointer;
    g_free(lock->name);
    g_array_unref(lock->waiters);
    g_array_unref(lock->holders);
    g_array_unref(lock->meanwhile);
    g_free(lock);
}

static void merge_lines(Lock *lock, const Profile *profile)
{
    wait_lines_merge(lock->waiters, profile);
    wait_lines_merge(lock->holders, profile);
    wait_lines_merge(lock->meanwhile, profile);
}

/* Whether `wait` goes on with `before`, which lost the lock to a thread that had not slept. */
static bool is_retry(const Step *before, const Step *wait)
{
    if (before->thread != wait->thread || before->stack != wait->stack ||
        wait->start_ns - step_resumed_ns(before) > MOST_RETRY_NS ||
        step_stands_for(before) + step_stands_for(wait) > 2)
        return false;
    for (const Step *step = before; step < wait; step++)
        if (step->state == STATE_WAKING)
            return false;
    return true;
}

static int compare_pointers(const void *left, const void *right)
{
    return ORDER(*(const Step *const *)left, *(const Step *const *)right);
}

static void add_waits(Lock *lock, const Steps *steps, const Queue *queue)
{
    g_autoptr(GPtrArray) by_thread = g_ptr_array_copy(queue->waits, NULL, NULL);
    g_ptr_array_sort(by_thread, compare_pointers);
    int64_t length_ns = 0;
    for (unsigned i = 0; i < by_thread->len; i++) {
        const Step *wait = by_thread->pdata[i];
        WaitLine line = wait_line_of(steps, wait, step_waited_ns(wait));
        g_array_append_val(lock->waiters, line);
        if (i > 0 && !is_retry(by_thread->pdata[i - 1], wait))
            length_ns = 0;
        lock->waits += line.weight_ns && !length_ns ? step_stands_for(wait) : 0;
        length_ns += line.weight_ns / step_stands_for(wait);
        lock->longest_ns = MAX(lock->longest_ns, length_ns);
    }
    lock->waited_ns = lock->busiest_ns = wait_lines_weigh(lock->waiters);
}

/* The profile has "variable" or "variable+0x28", for a futex that may lie inside its lock. */
static void set_name(Lock *lock, const Profile *profile, const ProfileFutex *futex)
{
    if (!futex || futex->variable >= profile->locations->len)
        return;
    uint32_t frame = profile_location(profile, futex->variable)->outermost;
    lock->name = g_strdup(profile_frame(profile, frame)->function);
    char *plus = lock->name ? g_strrstr(lock->name, "+0x") : NULL;
    if (!plus)
        return;
    uint64_t offset = g_ascii_strtoull(plus, NULL, 16), inner = futex->call.address - lock->address;
    lock->offset = offset - MIN(offset, inner);
    *plus = '\0';
}

static Lock *lock_new(const Steps *steps, const Queue *queue)
{
    const Step *first = queue->waits->pdata[0];
    Lock *lock = g_new(Lock, 1);
    *lock = (Lock){
        .kind = first->kind,
        .count = 1,
        .pid = step_thread(steps, first)->names->pid,
        .address = queue->address,
        .is_thinned = queue->is_thinned,
        .waiters = wait_lines_new(),
        .holders = wait_lines_new(),
        .meanwhile = wait_lines_new(),
    };
    set_name(lock, steps->names, first->futex);
    add_waits(lock, steps, queue);
    return lock;
}

static void find_locks(Locks *locks)
{
    const Steps *steps = locks->steps;
    g_autoptr(GPtrArray) queues = queues_find(locks->steps);
    g_autoptr(Unlocks) unlocks = unlocks_new(steps);
    g_autoptr(DeadlockSearch) search = deadlock_search_new(steps);
    for (unsigned i = 0; i < queues->len; i++) {
        const Queue *queue = queues->pdata[i];
        g_autoptr(GArray) holds = holds_find(steps, queue);
        Lock *lock = lock_new(steps, queue);
        if (lock->waited_ns)
            blame_holders(lock, steps, unlocks, queue, holds);
        merge_lines(lock, steps->names);
        deadlock_search_add(search, lock, queue, holds);
        g_ptr_array_add(lock->waited_ns ? locks->locks : locks->unpicked, lock);
        locks->waited_ns += lock->waited_ns;
    }
    locks->deadlocks = deadlock_search_finish(search);
}

static void drop_unpicked_deadlocks(GPtrArray *deadlocks)
{
    for (unsigned i = deadlocks->len; i-- > 0;) {
        GArray *circle = deadlocks->pdata[i];
        bool is_picked = false;
        for (unsigned j = 0; j < circle->len; j++)
            is_picked |= g_array_index(circle, StuckThread, j).lock->waited_ns > 0;
        if (!is_picked)
            g_ptr_array_remove_index(deadlocks, i);
    }
}

static int compare_waited(const void *left, const void *right)
{
    return ORDER((*(Lock *const *)right)->waited_ns, (*(Lock *const *)left)->waited_ns);
}

static int compare_uses(const void *left, const void *right, void *profile)
{
    const Lock *a = *(Lock *const *)left, *b = *(Lock *const *)right;
    int order = a->is_deadlocked - b->is_deadlocked ?: ORDER(a->kind, b->kind);
    order = order ?: g_strcmp0(a->name, b->name);
    return order
               ?: wait_lines_compare_frames(profile, wait_line(a->waiters, 0)->frame,
                                            wait_line(b->waiters, 0)->frame);
}

static void absorb(Lock *group, const Lock *lock)
{
    group->count++;
    group->waited_ns += lock->waited_ns;
    group->waits += lock->waits;
    group->longest_ns = MAX(group->longest_ns, lock->longest_ns);
    group->handover_ns += lock->handover_ns;
    group->is_thinned |= lock->is_thinned;
    g_array_append_vals(group->waiters, lock->waiters->data, lock->waiters->len);
    g_array_append_vals(group->holders, lock->holders->data, lock->holders->len);
    g_array_append_vals(group->meanwhile, lock->meanwhile->data, lock->meanwhile->len);
}

/* The sorts are stable, so the busiest of a group comes first. */
static void group_locks(Locks *locks)
{
    void *profile = (void *)locks->steps->names;
    g_ptr_array_sort(locks->locks, compare_waited);
    g_ptr_array_sort_with_data(locks->locks, compare_uses, profile);
    gsize count = 0;
    g_autofree Lock **all = (Lock **)g_ptr_array_steal(locks->locks, &count);
    for (gsize first = 0, end = 0; first < count; first = end) {
        while (end < count && !compare_uses(&all[first], &all[end], profile))
            end++;
        bool is_group = end - first > MOST_APART && !all[first]->is_deadlocked;
        g_ptr_array_add(locks->locks, all[first]);
        for (gsize i = first + 1; i < end; i++) {
            if (is_group) {
                absorb(all[first], all[i]);
                lock_free(all[i]);
            } else {
                g_ptr_array_add(locks->locks, all[i]);
            }
        }
        merge_lines(all[first], profile);
    }
    g_ptr_array_sort(locks->locks, compare_waited);
}

static void find_idle(Locks *locks)
{
    for (unsigned i = 0; i < locks->steps->steps->len; i++) {
        const Step *step = &g_array_index(locks->steps->steps, Step, i);
        if (step->state != STATE_BLOCKED || step->kind < WAIT_CONDITION || step->kind > WAIT_FUTEX)
            continue;
        WaitLine line = wait_line_of(locks->steps, step, step->picked_ns);
        g_array_append_val(locks->idle, line);
    }
    wait_lines_merge(locks->idle, locks->steps->names);
}

Locks *locks_new(const Selection *selection, GError **error)
{
    Steps *steps = steps_read(selection, error);
    if (!steps)
        return NULL;
    Locks *locks = g_new(Locks, 1);
    *locks = (Locks){
        .steps = steps,
        .locks = g_ptr_array_new_with_free_func(lock_free),
        .unpicked = g_ptr_array_new_with_free_func(lock_free),
        .idle = wait_lines_new(),
    };
    find_locks(locks);
    drop_unpicked_deadlocks(locks->deadlocks);
    group_locks(locks);
    find_idle(locks);
    return locks;
}

void locks_free(Locks *locks)
{
    g_ptr_array_unref(locks->deadlocks);
    g_ptr_array_unref(locks->locks);
    g_ptr_array_unref(locks->unpicked);
    g_array_unref(locks->idle);
    steps_free(locks->steps);
    g_free(locks);
}

int64_t lock_unknown_ns(const Lock *lock)
{
    return MAX(lock->waited_ns - lock->handover_ns - wait_lines_weigh(lock->holders), 0);
}

int64_t lock_asleep_ns(const Lock *lock)
{
    int64_t asleep_ns = 0;
    for (unsigned i = 0; i < lock->meanwhile->len; i++)
        if (wait_line_is_asleep(wait_line(lock->meanwhile, i)))
            asleep_ns += wait_line(lock->meanwhile, i)->weight_ns;
    return asleep_ns;
}

char *lock_label(const Lock *lock)
{
    g_autofree char *name = lock->name ? name_short(lock->name) : NULL;
    if (lock->count > 1)
        return name ? g_strdup_printf("%u locks in %s", lock->count, name)
                    : g_strdup_printf("%u locks", lock->count);
    if (name && lock->offset)
        return g_strdup_printf("%s+0x%" PRIx64, name, lock->offset);
    if (name)
        return g_steal_pointer(&name);
    return lock->address
               ? g_strdup_printf("the %s at 0x%" PRIx64, wait_kind_words(lock->kind), lock->address)
               : g_strdup_printf("a %s", wait_kind_words(lock->kind));
}
