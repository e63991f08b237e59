/* All that each thread of a recording with --off-cpu did, in order.
 *
 * A selection's filters pick among the steps and hide none, since a lock's holder may be any
 * thread. So the recording is read again, unless the selection has all of it. Frames are those of
 * the selection's profile. O(n log n).
 */
#pragma once

#include "analysis/locks/sites.h"
#include "analysis/locks/wait_kinds.h"
#include "analysis/selection.h"

/* For comparison functions. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* A sample, a wait or a wake. */
typedef struct {
    int64_t start_ns;
    int64_t weight_ns; /* of a wait, its length; or that of all that it stands for */
    int64_t picked_ns; /* the part of that which is in the selection */
    /* Of a wait or a wake, or NULL. */
    const ProfileFutex *futex;
    uint32_t stack;
    uint32_t thread;
    uint32_t sequel; /* of a blocked step: how many steps later its runnable one comes, or 0 */
    uint8_t state;   /* ThreadState */
    uint8_t kind;    /* WaitKind: of a blocked step, and of the runnable one that follows it */
    bool was_woken;  /* it is that runnable one */
} Step;

typedef struct {
    const ProfileThread *names;
    Step *first;
    Step *end;
    const Step *last_blocked; /* or NULL */
} StepThread;

typedef struct {
    const Profile *names; /* the selection's */
    const Recording *recording;
    GArray *stacks;  /* of ProfileStack */
    Site *sites;     /* by stack */
    GArray *steps;   /* of Step, by thread and time */
    GArray *threads; /* of StepThread, by process and tid */
    Selection *whole;
} Steps;

/* Whether the selection has waits, and says enough to find them among the recording's. */
bool steps_can_be_read(const Selection *selection);

/* `selection` outlives the result. */
Steps *steps_read(const Selection *selection, GError **error);
void steps_free(Steps *steps);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Steps, steps_free)

/* NULL if it has no steps. */
const StepThread *steps_find_thread(const Steps *steps, int64_t process_id, uint32_t tid);

/* The thread's last step that began by that time, or else its first. */
Step *step_at(const StepThread *thread, int64_t time_ns);

static inline const StepThread *step_thread(const Steps *steps, const Step *step)
{
    return &g_array_index(steps->threads, StepThread, step->thread);
}

static inline int64_t step_end_ns(const Step *step)
{
    return step->start_ns + step->weight_ns;
}

/* When the thread of a blocked step ran again. */
static inline int64_t step_resumed_ns(const Step *step)
{
    return step_end_ns(step) + (step->sequel ? step[step->sequel].weight_ns : 0);
}

/* Of a blocked step and its sequel. */
static inline int64_t step_waited_ns(const Step *step)
{
    return step->picked_ns + (step->sequel ? step[step->sequel].picked_ns : 0);
}

static inline uint32_t step_stands_for(const Step *step)
{
    return step->futex ? MAX(step->futex->call.stands_for, 1) : 1;
}
