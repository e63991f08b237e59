/* The perf events that together cover one target.
 *
 * A cgroup, or everything, gets one event for each online CPU. Processes get one for each thread,
 * which their new threads and children inherit.
 */
#pragma once

#include "daemon/target.h"

#include <linux/perf_event.h>

/* A disabled software event on CLOCK_MONOTONIC. */
struct perf_event_attr event_attributes(enum perf_sw_ids config);

/* perf_event_open(2). */
int event_open(const struct perf_event_attr *attributes, pid_t pid, int cpu, unsigned long flags);

typedef struct {
    struct perf_event_attr attributes;
    /* An inherited event can write to a ring only if it is bound to that ring's CPU. */
    bool needs_cpu;
    /* Called for each event before it is enabled. Sets errno if it fails. May be NULL. */
    bool (*prepare)(int fd, int cpu, void *context);
    /* A thread for which it gives false gets no event. May be NULL. */
    bool (*admits)(pid_t tid, void *context);
    void *context;
} EventPlan;

typedef struct EventSet EventSet;

/* The events run at once. Each thread's has another TimerTag.source. `target` outlives the set. */
EventSet *event_set_new(const Target *target, const EventPlan *plan, GError **error);
void event_set_free(EventSet *set);

void event_set_add_cpu(EventSet *set, int cpu);

/* Whether threads were started while the set was made. Those may have inherited an event as well as
 * been given one. */
bool event_set_may_overlap(const EventSet *set);

/* The sum over all events and their heirs. Needs PERF_FORMAT_TOTAL_TIME_RUNNING alone. */
int64_t event_set_running_ns(const EventSet *set);
