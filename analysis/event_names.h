/* The probes of a recording by name. `roles` is a set of ProbeRole. */
#pragma once

#include "store/read/probes.h"

#define EVENT_ROLES (~(1U << PROBE_COUNT))

/* Of the whole recording. */
typedef struct {
    uint32_t sites;
    int64_t hits;
    int64_t unstored;
    int64_t cost_ns;
} EventHits;

/* A `name` of NULL stands for all. */
EventHits event_hits(const Probes *probes, const char *name, unsigned roles);

/* The CPU time of which the probes' cost is a part, or 0 if it is unknown. */
int64_t probed_cpu_ns(const Recording *recording);

/* Scales the probes' costs, which are estimates, so that their sum is at most that time. */
void probe_costs_bound(Probes *probes, const Recording *recording);

/* Says that there is no such probe, and what there is instead. `name` may be NULL. Gives false. */
bool event_name_fail(const Probes *probes, const char *name, unsigned roles, const char *where,
                     GError **error);

/* "count", "mark", "start", "end" or "phase". */
const char *probe_role_name(ProbeRole role);
