/* A timer that runs the BPF program on a target's CPU time, a little off the asked-for beat, or on
 * its events. */
#pragma once

#include "bpf/records.h"
#include "daemon/target.h"

typedef struct {
    const Target *target; /* outlives the timer */
    uint32_t frequency_hz;
    uid_t only_uid; /* if not 0, other users' tasks are passed over */
    const SampledEvent *event;
    bool off_cpu; /* the target's waits are recorded beside it */
} TimerPlan;

/* A timer at a round rate locks onto work that runs at a round rate, and sees one phase of it. This
 * period is off by a factor that no small ratio comes near. */
int64_t timer_period_ns(uint32_t frequency_hz, uint32_t limit_hz);

/* One page fault in this many is a sample. */
uint32_t timer_fault_period(uint32_t frequency_hz);

typedef struct Timer Timer;

/* Runs at once. Its samples carry `id`. */
Timer *timer_new(const TimerPlan *plan, uint32_t id, int program_fd, GError **error);
void timer_free(Timer *timer);

void timer_stop(Timer *timer);
void timer_add_cpu(Timer *timer, int cpu);

/* What most samples weigh; 1 for a hardware counter, whose samples all differ. */
int64_t timer_period(const Timer *timer);

/* False for a sample of a thread that another of the timer's events covers too. */
bool timer_accepts(Timer *timer, const SampleRecord *sample);

/* Once it is stopped: the kernel's own count of the target's CPU time, or 0 if it has none. */
int64_t timer_kernel_cpu_ns(const Timer *timer);
