#include "analysis/locks/queues.h"

/* A futex that counts has moved on from 2 after so many wakes. A lock's comes back to it. */
#define LEAST_WAKES_OF_A_LOCK 4

typedef struct {
    int64_t process_id;
    uint64_t address;
    uint32_t site; /* only where there is no address */
    Step *step;
} Use;

static int compare_places(const Use *a, const Use *b)
{
    return ORDER(a->process_id, b->process_id)
               ?: ORDER(a->address, b->address) ?: ORDER(a->site, b->site);
}

static int compare_uses(const void *left, const void *right)
{
    const Use *a = left, *b = right;
    return compare_places(a, b) ?: ORDER(a->step->start_ns, b->step->start_ns);
}

/* In sorted uses: how many from `first` on are of its futex. */
static unsigned count_alike(GArray *uses, unsigned first)
{
    const Use *all = (Use *)uses->data;
    unsigned end = first + 1;
    while (end < uses->len && !compare_places(&all[first], &all[end]))
        end++;
    return end - first;
}

static GArray *list_uses(Steps *steps)
{
    GArray *uses = g_array_new(false, false, sizeof(Use));
    for (unsigned i = 0; i < steps->steps->len; i++) {
        Step *step = &g_array_index(steps->steps, Step, i);
        Use use = {step_thread(steps, step)->names->process_id, .step = step};
        if (step->futex)
            use.address = step->futex->call.address;
        else if (step->state == STATE_BLOCKED && wait_is_for_lock(step->kind))
            use.site = steps->sites[step->stack].own;
        else
            continue;
        g_array_append_val(uses, use);
    }
    g_array_sort(uses, compare_uses);
    return uses;
}

static bool behaves_as_lock(const Use *uses, unsigned count)
{
    unsigned wakes = 0;
    for (const Use *use = uses; use < uses + count; use++) {
        const Step *step = use->step;
        if (step->state == STATE_WAKING)
            wakes++;
        else if (step->kind != WAIT_FUTEX || !futex_expects_contention(&step->futex->call))
            return false;
    }
    return wakes >= LEAST_WAKES_OF_A_LOCK;
}

/* Appends the uses of one futex that are a lock's, with the address of that lock. */
static void keep_lock_uses(const Use *uses, unsigned count, GArray *kept)
{
    bool is_unnamed_lock = behaves_as_lock(uses, count);
    bool has_lock = false;
    uint64_t address = 0;
    for (const Use *use = uses; use < uses + count; use++) {
        Step *step = use->step;
        if (step->state == STATE_BLOCKED && is_unnamed_lock)
            step->kind = step[step->sequel].kind = WAIT_LOCK;
        bool waits = step->state == STATE_BLOCKED && wait_is_for_lock(step->kind);
        if (waits && step->futex)
            address = futex_lock_address(&step->futex->call, step->kind);
        has_lock |= waits;
        if (waits || (has_lock && step->state == STATE_WAKING))
            g_array_append_vals(kept, &(Use){use->process_id, address, use->site, step}, 1);
    }
}

static void queue_free(void *pointer)
{
    Queue *queue = pointer;
    g_ptr_array_unref(queue->waits);
    g_ptr_array_unref(queue->wakes);
    g_free(queue);
}

static void add_queue(const Use *uses, unsigned count, GPtrArray *queues)
{
    Queue *queue = g_new(Queue, 1);
    *queue = (Queue){uses->address, g_ptr_array_new(), g_ptr_array_new(), .is_thinned = false};
    for (const Use *use = uses; use < uses + count; use++) {
        g_ptr_array_add(use->step->state == STATE_WAKING ? queue->wakes : queue->waits, use->step);
        queue->is_thinned |= step_stands_for(use->step) > 1;
    }
    g_ptr_array_add(queues, queue);
}

GPtrArray *queues_find(Steps *steps)
{
    g_autoptr(GArray) uses = list_uses(steps);
    g_autoptr(GArray) kept = g_array_new(false, false, sizeof(Use));
    for (unsigned i = 0, count = 0; i < uses->len; i += count) {
        count = count_alike(uses, i);
        keep_lock_uses(&g_array_index(uses, Use, i), count, kept);
    }
    g_array_sort(kept, compare_uses);
    GPtrArray *queues = g_ptr_array_new_with_free_func(queue_free);
    for (unsigned i = 0, count = 0; i < kept->len; i += count) {
        count = count_alike(kept, i);
        add_queue(&g_array_index(kept, Use, i), count, queues);
    }
    return queues;
}
