#include "analysis/locks/holds.h"

#include "common/clock.h"

#include <linux/futex.h>

/* A wait ends this soon after the wake that was for it. */
#define MOST_WAKE_DELAY_NS NS_PER_MS

static const Step *nth(GPtrArray *steps, unsigned index)
{
    return steps->pdata[index];
}

static void add_hold(GArray *holds, Hold hold)
{
    if (hold.start_ns < hold.end_ns)
        g_array_append_val(holds, hold);
}

/* The physical frame at the end of a stack. */
static const ProfileFrame *frame_at(const Steps *steps, uint32_t node)
{
    uint32_t location = g_array_index(steps->stacks, ProfileStack, node).location;
    return profile_frame(steps->names, profile_location(steps->names, location)->outermost);
}

/* Whether the step is in the function that unlocks, and not below the line at which it does. */
static bool leads_to(const Steps *steps, const Step *step, const Step *wake)
{
    const ProfileFrame *unlock = frame_at(steps, steps->sites[wake->stack].node);
    for (uint32_t node = steps->sites[step->stack].node; node;
         node = steps->sites[g_array_index(steps->stacks, ProfileStack, node).callers].node) {
        const ProfileFrame *frame = frame_at(steps, node);
        if (profile_location(steps->names, frame->location)->function_start ==
            profile_location(steps->names, unlock->location)->function_start)
            return frame->line <= unlock->line;
    }
    return false;
}

/* Only the last reader to leave wakes a writer, and it may have come at any time. */
static int64_t reader_came_ns(const Steps *steps, const Step *wake, int64_t since_ns)
{
    for (const Step *step = wake;
         step-- > step_thread(steps, wake)->first && step_end_ns(step) > since_ns;)
        if (step->kind == WAIT_OTHER_RWLOCK || !leads_to(steps, step, wake))
            return MAX(since_ns, step->state == STATE_CPU ? step->start_ns : step_end_ns(step));
    return since_ns;
}

static void add_released(const Steps *steps, const Queue *queue, GArray *holds)
{
    g_autoptr(GHashTable) last_waits = g_hash_table_new(NULL, NULL);
    int64_t previous_ns = INT64_MIN, readers_awaited_ns = INT64_MIN;
    for (unsigned i = 0, seen = 0; i < queue->wakes->len; i++) {
        const Step *wake = nth(queue->wakes, i);
        int64_t marked_ns = wake->start_ns;
        for (; seen < queue->waits->len && nth(queue->waits, seen)->start_ns <= wake->start_ns;
             seen++) {
            Step *wait = queue->waits->pdata[seen];
            marked_ns = MIN(marked_ns, wait->start_ns);
            if (wait->futex && futex_may_await_readers(&wait->futex->call, wait->kind))
                readers_awaited_ns = MAX(readers_awaited_ns, step_resumed_ns(wait));
            g_hash_table_insert(last_waits, GUINT_TO_POINTER(wait->thread), wait);
        }
        const Step *own = g_hash_table_lookup(last_waits, GUINT_TO_POINTER(wake->thread));
        if (own && step_resumed_ns(own) >= previous_ns)
            marked_ns = step_resumed_ns(own);
        /* The wait that marked it may have been left out. */
        if (step_stands_for(wake) > 1 || (queue->is_thinned && marked_ns >= wake->start_ns))
            marked_ns = previous_ns;
        marked_ns = MAX(marked_ns, wake->futex->call.since_ns);
        if (readers_awaited_ns >= wake->start_ns)
            marked_ns = reader_came_ns(steps, wake, marked_ns);
        add_hold(holds, (Hold){marked_ns, wake->start_ns, step_thread(steps, wake), wake});
        previous_ns = wake->start_ns;
    }
}

/* Whether a wake during the wait would be known. One from another process would not, and a wait
 * that stands for several is no real stretch of time. */
static bool would_show_wakes(const Steps *steps, const Queue *queue, const Step *wait)
{
    return wait->futex && step_stands_for(wait) == 1 &&
           (wait == step_thread(steps, wait)->last_blocked ||
            (!queue->is_thinned && wait->futex->call.operation & FUTEX_PRIVATE_FLAG));
}

static const StepThread *find_owner(const Steps *steps, const Step *wait)
{
    if (!wait->futex || wait->kind != WAIT_MUTEX)
        return NULL;
    /* A robust mutex has its owner in the futex itself. */
    const FutexCall *call = &wait->futex->call;
    uint32_t tid = call->expected & FUTEX_WAITERS ? call->expected : call->owner_tid;
    int64_t process_id = step_thread(steps, wait)->names->process_id;
    return tid ? steps_find_thread(steps, process_id, tid & FUTEX_TID_MASK) : NULL;
}

/* A wait without a wake timed out, or outlasted the recording. */
static void add_owners(const Steps *steps, const Queue *queue, GArray *holds)
{
    for (unsigned i = 0, next = 0; i < queue->waits->len; i++) {
        const Step *wait = nth(queue->waits, i);
        while (next < queue->wakes->len && nth(queue->wakes, next)->start_ns < wait->start_ns)
            next++;
        if (next < queue->wakes->len && nth(queue->wakes, next)->start_ns <= step_resumed_ns(wait))
            continue;
        const StepThread *owner = find_owner(steps, wait);
        if (owner && would_show_wakes(steps, queue, wait))
            add_hold(holds, (Hold){wait->start_ns, step_end_ns(wait), owner, NULL});
    }
}

/* The thread that the last wake was for, if it did not block again, has had the lock since. */
static void add_heir(const Steps *steps, const Queue *queue, GArray *holds)
{
    int64_t wake_ns = nth(queue->wakes, queue->wakes->len - 1)->start_ns, end_ns = wake_ns;
    const Step *heir = NULL;
    unsigned i = 0;
    for (; i < queue->waits->len && nth(queue->waits, i)->start_ns <= wake_ns; i++) {
        const Step *wait = nth(queue->waits, i);
        if (would_show_wakes(steps, queue, wait))
            end_ns = MAX(end_ns, step_end_ns(wait));
        if (step_end_ns(wait) >= wake_ns && (!heir || step_end_ns(wait) < step_end_ns(heir)))
            heir = wait;
    }
    if (!heir || wait_is_for_rwlock(heir->kind) || heir->kind == WAIT_ONCE ||
        step_end_ns(heir) > wake_ns + MOST_WAKE_DELAY_NS)
        return;
    for (; i < queue->waits->len; i++)
        if (nth(queue->waits, i)->thread == heir->thread)
            end_ns = MIN(end_ns, nth(queue->waits, i)->start_ns);
    add_hold(holds, (Hold){step_resumed_ns(heir), end_ns, step_thread(steps, heir), NULL});
}

static int compare_holds(const void *left, const void *right)
{
    return ORDER(((const Hold *)left)->start_ns, ((const Hold *)right)->start_ns);
}

/* Several waits may tell of one hold. Where they disagree, the later knows better. */
static void keep_apart(GArray *holds)
{
    g_array_sort(holds, compare_holds);
    Hold *all = (Hold *)holds->data;
    unsigned kept = MIN(holds->len, 1);
    for (unsigned i = 1; i < holds->len; i++) {
        Hold *last = &all[kept - 1];
        if (all[i].start_ns >= last->end_ns || all[i].thread != last->thread) {
            last->end_ns = MIN(last->end_ns, all[i].start_ns);
            all[kept++] = all[i];
        } else if (all[i].end_ns > last->end_ns) {
            last->end_ns = all[i].end_ns;
            last->wake = all[i].wake;
        }
    }
    g_array_set_size(holds, kept);
}

GArray *holds_find(const Steps *steps, const Queue *queue)
{
    GArray *holds = g_array_new(false, false, sizeof(Hold));
    add_released(steps, queue, holds);
    add_owners(steps, queue, holds);
    if (queue->wakes->len && !queue->is_thinned)
        add_heir(steps, queue, holds);
    keep_apart(holds);
    return holds;
}
