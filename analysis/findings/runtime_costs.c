/* The kinds that are all the time of one cause. */
#include "analysis/findings/finder.h"

typedef struct {
    const char *kind;
    Cause cause;
    bool lists_culprits; /* after the evidence */
    const char *title;
    const char *evidence;
    const char *remedy;
} RuntimeCost;

static const RuntimeCost costs[] = {
    {"allocation", CAUSE_ALLOCATION, true, "Allocating and freeing memory", "The time is in",
     "Allocate less often: use a reference in place of a copy, reuse buffers, and reserve room in "
     "containers."},
    {"page_faults", CAUSE_PAGE_FAULT, false, "Page faults",
     "The kernel takes this time to supply each page of memory at its first use.",
     "Touch less fresh memory: reuse it in place of freeing or unmapping it. Huge pages "
     "(MADV_HUGEPAGE) or MAP_POPULATE take fewer faults."},
    {"locking", CAUSE_LOCKING, true, "Locking, and handing over between threads", "The time is in",
     "Lock and hand over less often: do more work each time, or give each thread its own data."},
    {"flushing", CAUSE_FLUSHING, true, "Flushing output", "The time is in",
     "Flush less often, so that writes gather in the buffer. In C++, write '\\n' in place of "
     "std::endl."},
    {"concatenation", CAUSE_CONCATENATION, false, "Joining strings with +",
     "The time is in std::operator+, which builds a new string.",
     "Append to one string: s += x in place of s = s + x."},
    {"shifting", CAUSE_SHIFTING, false, "Shifting the elements of a vector",
     "Each erase or insert moves all the elements after it.",
     "Erase and insert at the end, or many at once. For a queue, use std::deque."},
    {"exceptions", CAUSE_EXCEPTION, true, "Throwing exceptions", "The time is in",
     "Each throw searches the unwind tables of every frame that it leaves. Return a value for "
     "outcomes that are common."},
    {"gprof_overhead", CAUSE_GPROF, true, "Counting calls for gprof",
     "Code built with -pg counts every call, which takes the time in",
     "Rebuild without -pg. profd does not need it."},
    {"dynamic_linking", CAUSE_LINKING, false, "Dynamic linking at start-up",
     "The loader takes this time to map libraries and to bind their symbols.",
     "Do more work in each process, link fewer libraries (-Wl,--as-needed), or link statically."},
    {"unoptimized", CAUSE_UNOPTIMIZED, true, "Code that was built without optimization",
     "Variables stay in memory, as they do at -O0, in",
     "Rebuild with -O2 -g, and record again before you change the source."},
};

void find_runtime_costs(Inquiry *inquiry)
{
    for (const RuntimeCost *cost = costs; cost < costs + G_N_ELEMENTS(costs); cost++) {
        GPtrArray *charges = inquiry->charges[cost->cause];
        Finding *finding = inquiry_add_charges(inquiry, cost->kind, charges, LEAST_COST_SHARE);
        if (!finding)
            continue;
        g_autofree char *culprits =
            cost->lists_culprits ? inquiry_list_culprits(inquiry, charges) : NULL;
        finding->title = g_strdup(cost->title);
        finding->evidence = culprits ? g_strdup_printf("%s %s.", cost->evidence, culprits)
                                     : g_strdup(cost->evidence);
        finding->remedy = g_strdup(cost->remedy);
    }
}
