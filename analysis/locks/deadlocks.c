#include "analysis/locks/deadlocks.h"

/* A thread's last wait, if that has no time limit and the holder never lets go. */
typedef struct Arrow {
    Lock *lock;
    const Step *wait;
    struct Arrow *holder;
    TimeRange stretch; /* in which both are so */
    unsigned visit;
} Arrow;

struct DeadlockSearch {
    const Steps *steps;
    Arrow *arrows; /* by thread */
};

DeadlockSearch *deadlock_search_new(const Steps *steps)
{
    return g_memdup2(&(DeadlockSearch){steps, g_new0(Arrow, steps->threads->len)},
                     sizeof(DeadlockSearch));
}

void deadlock_search_free(DeadlockSearch *search)
{
    g_free(search->arrows);
    g_free(search);
}

static TimeRange overlap(TimeRange a, TimeRange b)
{
    return (TimeRange){MAX(a.start_ns, b.start_ns), MIN(a.end_ns, b.end_ns)};
}

void deadlock_search_add(DeadlockSearch *search, Lock *lock, const Queue *queue, GArray *holds)
{
    const Hold *hold = holds->len ? &g_array_index(holds, Hold, holds->len - 1) : NULL;
    if (!hold || hold->wake)
        return;
    const StepThread *threads = (StepThread *)search->steps->threads->data;
    for (unsigned i = 0; i < queue->waits->len; i++) {
        const Step *wait = queue->waits->pdata[i];
        if (wait == threads[wait->thread].last_blocked && futex_is_patient(&wait->futex->call))
            search->arrows[wait->thread] = (Arrow){
                .lock = lock,
                .wait = wait,
                .holder = &search->arrows[hold->thread - threads],
                .stretch = overlap((TimeRange){hold->start_ns, hold->end_ns},
                                   (TimeRange){wait->start_ns, step_end_ns(wait)}),
            };
    }
}

static bool is_at_one_time(const Arrow *first)
{
    TimeRange common = first->stretch;
    for (const Arrow *arrow = first->holder; arrow != first; arrow = arrow->holder)
        common = overlap(common, arrow->stretch);
    return common.start_ns < common.end_ns;
}

static GArray *list_circle(const Steps *steps, const Arrow *first)
{
    GArray *circle = g_array_new(false, false, sizeof(StuckThread));
    const Arrow *arrow = first;
    do {
        StuckThread stuck = {
            .thread = step_thread(steps, arrow->wait)->names,
            .lock = arrow->lock,
            .line = wait_line_of(steps, arrow->wait, step_waited_ns(arrow->wait)),
        };
        arrow->lock->is_deadlocked = true;
        g_array_append_val(circle, stuck);
        arrow = arrow->holder;
    } while (arrow != first);
    return circle;
}

GPtrArray *deadlock_search_finish(DeadlockSearch *search)
{
    GPtrArray *circles = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (unsigned visit = 1; visit <= search->steps->threads->len; visit++) {
        Arrow *arrow = &search->arrows[visit - 1];
        for (; arrow->holder && !arrow->visit; arrow = arrow->holder)
            arrow->visit = visit;
        if (arrow->holder && arrow->visit == visit && is_at_one_time(arrow))
            g_ptr_array_add(circles, list_circle(search->steps, arrow));
    }
    return circles;
}
