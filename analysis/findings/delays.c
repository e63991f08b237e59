#include "analysis/findings/delays.h"

/* A shorter wait for a CPU is the price of waking up, however many CPUs there are. */
#define LEAST_CPU_WAIT_NS 500000
/* A read that blocks less often is likely a wait for the end. */
#define LEAST_READS 5

/* A worker has one place where it waits for its next job, and that may be a read. */
static bool reads_hold_up(const StepThread *thread)
{
    unsigned reads = 0;
    bool idles_elsewhere = false;
    for (const Step *step = thread->first; step < thread->end; step++) {
        if (step->state != STATE_BLOCKED)
            continue;
        reads += step->kind == WAIT_READ;
        idles_elsewhere |= step->kind == WAIT_CONDITION || step->kind == WAIT_SEMAPHORE ||
                           step->kind == WAIT_FUTEX || step->kind == WAIT_EVENTS;
    }
    return reads >= LEAST_READS && (idles_elsewhere || thread->names->tid == thread->names->pid);
}

/* DELAY_COUNT if it is none. */
static Delay delay_of(const StepThread *thread, const Step *step, bool reads_count)
{
    if (step->state == STATE_RUNNABLE)
        return step->weight_ns >= LEAST_CPU_WAIT_NS && !wait_is_for_lock(step->kind) ? DELAY_CPU
                                                                                     : DELAY_COUNT;
    switch (step->kind) {
    case WAIT_DISK:
        return DELAY_DISK;
    case WAIT_WRITE:
        return DELAY_WRITE;
    case WAIT_READ:
        return reads_count && step != thread->first && step + 1 != thread->end ? DELAY_READ
                                                                               : DELAY_COUNT;
    default:
        return DELAY_COUNT;
    }
}

void delays_find(const Steps *steps, GArray *lines[DELAY_COUNT])
{
    for (Delay delay = 0; delay < DELAY_COUNT; delay++)
        lines[delay] = wait_lines_new();
    for (unsigned i = 0; i < steps->threads->len; i++) {
        const StepThread *thread = &g_array_index(steps->threads, StepThread, i);
        bool reads_count = reads_hold_up(thread);
        for (const Step *step = thread->first; step < thread->end; step++) {
            Delay delay = delay_of(thread, step, reads_count);
            WaitLine line = wait_line_of(steps, step, step->picked_ns);
            if (delay != DELAY_COUNT)
                g_array_append_val(lines[delay], line);
        }
    }
    for (Delay delay = 0; delay < DELAY_COUNT; delay++)
        wait_lines_merge(lines[delay], steps->names);
}
