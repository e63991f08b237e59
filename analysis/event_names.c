#include "analysis/event_names.h"

#include "analysis/names.h"
#include "common/error.h"

EventHits event_hits(const Probes *probes, const char *name, unsigned roles)
{
    EventHits sum = {0};
    for (uint32_t i = 1; i < probes->probes->len; i++) {
        const Probe *probe = probes_probe(probes, i);
        if (!(roles >> probe->role & 1) || (name && !g_str_equal(name, probe->name)))
            continue;
        sum.sites++;
        sum.hits += probe->hits;
        sum.unstored += probe_unstored(probe);
        sum.cost_ns += probe->cost_ns;
    }
    return sum;
}

int64_t probed_cpu_ns(const Recording *recording)
{
    return MAX(recording->kernel_cpu_ns, recording_counts_time(recording) ? recording->cpu_ns : 0);
}

void probe_costs_bound(Probes *probes, const Recording *recording)
{
    int64_t cpu_ns = probed_cpu_ns(recording);
    int64_t cost_ns = event_hits(probes, NULL, ~0U).cost_ns;
    if (cpu_ns <= 0 || cost_ns <= cpu_ns)
        return;
    for (uint32_t i = 1; i < probes->probes->len; i++) {
        Probe *probe = &g_array_index(probes->probes, Probe, i);
        probe->cost_ns = (int64_t)((__int128)probe->cost_ns * cpu_ns / cost_ns);
    }
}

bool event_name_fail(const Probes *probes, const char *name, unsigned roles, const char *where,
                     GError **error)
{
    bool of_marks = roles >> PROBE_MARK & 1;
    const char *things = of_marks ? "events" : "spans";
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (uint32_t i = 1; i < probes->probes->len; i++)
        if (roles >> probes_probe(probes, i)->role & 1)
            g_ptr_array_add(names, (void *)probes_probe(probes, i)->name);

    if (!of_marks && event_hits(probes, name, 1U << PROBE_MARK).sites)
        return fail(error,
                    "%s has %s%s, but a mark has no length; profctl events lists it, and "
                    "record --span NAME=PLACE,PLACE makes a span",
                    where, name ? "the mark " : "marks", name ?: "");
    if ((name || !names->len) && event_hits(probes, name, 1U << PROBE_COUNT).sites)
        return fail(error, "%s has only counts%s%s, and no %s; profctl report shows them as CALLS",
                    where, name ? " of " : "", name ?: "", things);
    if (!name || !names->len)
        return fail(error, "%s has no %s; record with %s--span NAME=PLACE", where, things,
                    of_marks ? "--probe NAME=PLACE or " : "");
    g_autofree char *nearest = name_nearest(name, names);
    if (nearest)
        return fail(error, "%s has no %s named '%s'; did you mean %s?", where, things, name,
                    nearest);
    return fail(error, "%s has no %s named '%s'; profctl %s shows what there is", where, things,
                name, things);
}

const char *probe_role_name(ProbeRole role)
{
    static const char *const names[] = {
        [PROBE_COUNT] = "count",  [PROBE_MARK] = "mark",   [PROBE_SPAN_START] = "start",
        [PROBE_SPAN_END] = "end", [PROBE_PHASE] = "phase",
    };
    return names[role];
}
