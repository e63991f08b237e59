#include "analysis/locks/backlog.h"

/* An instant at which a wait begins or ends. Until they are summed, the counts are changes. */
typedef struct {
    int64_t time_ns;
    double waiters; /* from here on */
    int woken;
    double waited_ns; /* up to here */
    double handover_ns;
} Turn;

struct Backlog {
    GArray *turns; /* of Turn, by time; the first is before all waits */
};

static void add_turns(GArray *turns, const Step *step)
{
    if (step->weight_ns <= 0)
        return;
    double part = (double)step->picked_ns / step->weight_ns;
    Turn pair[] = {
        {.time_ns = step->start_ns, .waiters = part, .woken = step->was_woken},
        {.time_ns = step_end_ns(step), .waiters = -part, .woken = -step->was_woken},
    };
    g_array_append_vals(turns, pair, G_N_ELEMENTS(pair));
}

static int compare_turns(const void *left, const void *right)
{
    return ORDER(((const Turn *)left)->time_ns, ((const Turn *)right)->time_ns);
}

static Turn advance(Turn turn, int64_t time_ns)
{
    double waited_ns = turn.waiters * (time_ns - turn.time_ns);
    turn.time_ns = time_ns;
    turn.waited_ns += waited_ns;
    turn.handover_ns += turn.woken ? waited_ns : 0;
    return turn;
}

Backlog *backlog_new(const Queue *queue)
{
    GArray *turns = g_array_new(false, true, sizeof(Turn));
    g_array_set_size(turns, 1);
    for (unsigned i = 0; i < queue->waits->len; i++) {
        const Step *wait = queue->waits->pdata[i];
        add_turns(turns, wait);
        if (wait->sequel)
            add_turns(turns, wait + wait->sequel);
    }
    g_array_sort(turns, compare_turns);
    for (unsigned i = 1; i < turns->len; i++) {
        Turn *turn = &g_array_index(turns, Turn, i), sum = advance(turn[-1], turn->time_ns);
        sum.waiters += turn->waiters;
        sum.woken += turn->woken;
        *turn = sum;
    }
    return g_memdup2(&(Backlog){turns}, sizeof(Backlog));
}

void backlog_free(Backlog *backlog)
{
    g_array_unref(backlog->turns);
    g_free(backlog);
}

static Turn turn_at(const Backlog *backlog, int64_t time_ns)
{
    const Turn *turns = (Turn *)backlog->turns->data;
    unsigned low = 0, high = backlog->turns->len;
    while (high - low > 1) {
        unsigned middle = low + (high - low) / 2;
        *(turns[middle].time_ns <= time_ns ? &low : &high) = middle;
    }
    /* After the last, what rounding has left of the count must not grow. */
    return high == backlog->turns->len ? turns[low] : advance(turns[low], time_ns);
}

double backlog_between_ns(const Backlog *backlog, int64_t start_ns, int64_t end_ns)
{
    return start_ns < end_ns
               ? turn_at(backlog, end_ns).waited_ns - turn_at(backlog, start_ns).waited_ns
               : 0;
}

double backlog_waiters_at(const Backlog *backlog, int64_t time_ns)
{
    return turn_at(backlog, time_ns).waiters;
}

double backlog_handover_ns(const Backlog *backlog, int64_t start_ns, int64_t end_ns)
{
    return turn_at(backlog, end_ns).handover_ns - turn_at(backlog, start_ns).handover_ns;
}
