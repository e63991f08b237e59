/* The scheduler's programs for one recording with --off-cpu.
 *
 * Waits that begin and end while it runs come through the sampler's ring. It hands over the others
 * itself, as the same records.
 */
#pragma once

#include "bpf/wait_records.h"
#include "daemon/sampler.h"
#include "daemon/timer.h"

typedef struct WaitWatch WaitWatch;

/* Its records carry `id`. */
WaitWatch *wait_watch_new(const Sampler *sampler, const TimerPlan *plan, uint32_t id,
                          GError **error);
void wait_watch_free(WaitWatch *watch);

/* Gives the processes and stacks of the threads that are waiting already. */
bool wait_watch_start(WaitWatch *watch, RecordHandler handler, void *context, GError **error);
void wait_watch_stop(WaitWatch *watch);

/* Once it is stopped and the ring has been read: gives the waits that were still open, as far as
 * the stop. Does nothing a second time. */
void wait_watch_finish(WaitWatch *watch, RecordHandler handler, void *context);

/* The owner that a mutex had when the recording began, if this is such a wait; else the record's.
 */
uint32_t wait_watch_owner(const WaitWatch *watch, const WaitRecord *wait);

/* Of the waits that found the ring full, since the last call. */
int64_t wait_watch_take_lost_ns(WaitWatch *watch);

/* Whether the target has had more than MAX_WAITERS threads at once. */
bool wait_watch_missed_threads(const WaitWatch *watch);
