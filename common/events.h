/* What a recording can sample on. A sample's weight is nanoseconds for the clock, and for every
 * other event the number of events that it stands for. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define CLOCK_EVENT_NAME "cpu-clock"

typedef struct {
    const char *name;     /* as --event, the store and perf have it: "page-faults" */
    const char *singular; /* "page fault" */
    const char *plural;
    const char *heading; /* of a column: "FAULTS" */
    uint32_t perf_type;
    uint64_t perf_config;
} SampledEvent;

/* Each lasts for the program's life. The clock is first, and a NULL name ends them. */
extern const SampledEvent sampled_events[];
#define CLOCK_EVENT (&sampled_events[0])

/* An unknown name is a wrong call, whose message lists the known ones. */
const SampledEvent *sampled_event_find(const char *name, GError **error);

/* Whether the CPU's performance counters (its PMU) count it. */
bool sampled_event_needs_pmu(const SampledEvent *event);

/* Whether a sample is at the very instruction that caused it, and not some way after. */
bool sampled_event_is_exact(const SampledEvent *event);
