#include "common/events.h"

#include "common/error.h"

#include <linux/perf_event.h>

const SampledEvent sampled_events[] = {
    {CLOCK_EVENT_NAME, "time", "time", "CPU", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
    {"page-faults", "page fault", "page faults", "FAULTS", PERF_TYPE_SOFTWARE,
     PERF_COUNT_SW_PAGE_FAULTS},
    {"minor-faults", "minor fault", "minor faults", "FAULTS", PERF_TYPE_SOFTWARE,
     PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"major-faults", "major fault", "major faults", "FAULTS", PERF_TYPE_SOFTWARE,
     PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {"cycles", "cycle", "cycles", "CYCLES", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"instructions", "instruction", "instructions", "INSTRUCTIONS", PERF_TYPE_HARDWARE,
     PERF_COUNT_HW_INSTRUCTIONS},
    {"cache-misses", "cache miss", "cache misses", "MISSES", PERF_TYPE_HARDWARE,
     PERF_COUNT_HW_CACHE_MISSES},
    {"branch-misses", "branch miss", "branch misses", "MISSES", PERF_TYPE_HARDWARE,
     PERF_COUNT_HW_BRANCH_MISSES},
    {0},
};

const SampledEvent *sampled_event_find(const char *name, GError **error)
{
    for (const SampledEvent *event = sampled_events; event->name; event++)
        if (g_strcmp0(event->name, name) == 0)
            return event;
    g_autoptr(GString) known = g_string_new(CLOCK_EVENT_NAME);
    for (const SampledEvent *event = CLOCK_EVENT + 1; event->name; event++)
        g_string_append_printf(known, "%s%s", event[1].name ? ", " : " or ", event->name);
    (void)fail_usage(error, "there is no event '%s'; --event takes %s", name, known->str);
    return NULL;
}

bool sampled_event_needs_pmu(const SampledEvent *event)
{
    return event->perf_type == PERF_TYPE_HARDWARE;
}

bool sampled_event_is_exact(const SampledEvent *event)
{
    return event != CLOCK_EVENT && !sampled_event_needs_pmu(event);
}
