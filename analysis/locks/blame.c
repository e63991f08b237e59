#include "analysis/locks/blame.h"

#include "analysis/locks/backlog.h"

#include <math.h>

/* Fewer samples than this do not speak for the time between them. */
#define LEAST_SAMPLES 10

typedef struct {
    Lock *lock;
    const Steps *steps;
    const Backlog *backlog;
    GArray *samples;   /* of WaitLine: the holders' on the CPU */
    bool has_readers;  /* so a holder may have come later than it seems */
    double running_ns; /* the waiting while a holder was on the CPU */
} Blame;

static void follow_holder(Blame *blame, const Hold *hold)
{
    /* One that never let go may have ended. */
    int64_t end_ns = MIN(hold->end_ns, step_end_ns(hold->thread->end - 1));
    int64_t reached_ns = hold->start_ns;
    for (const Step *step = step_at(hold->thread, hold->start_ns);
         step < hold->thread->end && step->start_ns < end_ns; step++) {
        if (step->state == STATE_CPU && step->start_ns >= hold->start_ns) {
            double waiters = backlog_waiters_at(blame->backlog, step->start_ns);
            WaitLine line = wait_line_of(blame->steps, step, llround(waiters * step->weight_ns));
            g_array_append_val(blame->samples, line);
        } else if (STATES_OFF_CPU >> step->state & 1 && step_end_ns(step) > reached_ns) {
            int64_t from_ns = MAX(reached_ns, step->start_ns);
            blame->running_ns += backlog_between_ns(blame->backlog, reached_ns, from_ns);
            reached_ns = MIN(end_ns, step_end_ns(step));
            double caused_ns = backlog_between_ns(blame->backlog, from_ns, reached_ns);
            WaitLine line = wait_line_of(blame->steps, step, llround(caused_ns));
            g_array_append_val(blame->lock->meanwhile, line);
        }
    }
    blame->running_ns += backlog_between_ns(blame->backlog, reached_ns, end_ns);
}

static void append_scaled(GArray *to, GArray *lines, double scale)
{
    for (unsigned i = 0; i < lines->len; i++) {
        WaitLine line = *wait_line(lines, i);
        line.weight_ns *= scale;
        g_array_append_val(to, line);
    }
}

/* The time on the CPU is known exactly, and the samples divide it. */
static void add_samples(Blame *blame)
{
    double sampled_ns = wait_lines_weigh(blame->samples);
    double scale = sampled_ns ? blame->running_ns / sampled_ns : 0;
    if (blame->samples->len < LEAST_SAMPLES || blame->has_readers)
        scale = MIN(scale, 1);
    append_scaled(blame->lock->meanwhile, blame->samples, scale);
    WaitLine rest = {.state = STATE_CPU, .weight_ns = blame->running_ns - scale * sampled_ns};
    g_array_append_val(blame->lock->meanwhile, rest);
}

static unsigned count_waiters(const Queue *queue)
{
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < queue->waits->len; i++)
        g_hash_table_add(threads, GUINT_TO_POINTER(((Step *)queue->waits->pdata[i])->thread));
    return g_hash_table_size(threads);
}

/* Short holds were sampled apart from the waits that they caused. So they share what is left by
 * their lengths, as far as all the waiters together can have waited for them. */
static void add_thinned(Lock *lock, const Queue *queue, GArray *lengths)
{
    double left_ns = lock_unknown_ns(lock), held_ns = wait_lines_weigh(lengths);
    if (held_ns)
        append_scaled(lock->holders, lengths, MIN(left_ns / held_ns, count_waiters(queue)));
}

void blame_holders(Lock *lock, const Steps *steps, const Unlocks *unlocks, const Queue *queue,
                   GArray *holds)
{
    g_autoptr(Backlog) backlog = backlog_new(queue);
    g_autoptr(GArray) samples = wait_lines_new();
    g_autoptr(GArray) thinned = wait_lines_new();
    Blame blame = {.lock = lock,
                   .steps = steps,
                   .backlog = backlog,
                   .samples = samples,
                   .has_readers = wait_is_for_rwlock(lock->kind)};
    double handover_ns = backlog_handover_ns(backlog, 0, INT64_MAX);
    for (unsigned i = 0; i < holds->len; i++) {
        const Hold *hold = &g_array_index(holds, Hold, i);
        WaitLine line = unlocks_find(unlocks, hold);
        if (hold->wake && step_stands_for(hold->wake) > 1) {
            line.weight_ns = (hold->end_ns - hold->start_ns) * step_stands_for(hold->wake);
            g_array_append_val(thinned, line);
            continue;
        }
        line.weight_ns = backlog_between_ns(backlog, hold->start_ns, hold->end_ns);
        g_array_append_val(lock->holders, line);
        handover_ns -= backlog_handover_ns(backlog, hold->start_ns, hold->end_ns);
        follow_holder(&blame, hold);
    }
    lock->handover_ns = MAX(handover_ns, 0);
    add_samples(&blame);
    add_thinned(lock, queue, thinned);
}
