#include "daemon/probes/counters.h"

#include "daemon/probes/cost.h"
#include "store/event_writer.h"

#include <bpf/libbpf.h>

struct Counters {
    const struct bpf_map *map;
    const ProbeOrder *order;
    const ProbeLayout *layout;
    RecordingWriter *writer;
    uint32_t *numbers; /* the writer's, for each site */
    GArray *callers;   /* of ProbeCaller, whose number is its counter */
};

Counters *counters_new(const struct bpf_map *map, const ProbeOrder *order,
                       const ProbeLayout *layout, RecordingWriter *writer)
{
    Counters *counters = g_new(Counters, 1);
    *counters = (Counters){map,
                           order,
                           layout,
                           writer,
                           g_new(uint32_t, order->sites->len),
                           g_array_new(false, false, sizeof(ProbeCaller))};
    for (size_t i = 0; i < order->sites->len; i++) {
        const ProbeSite *site = probe_order_site(order, i);
        counters->numbers[i] =
            recording_writer_add_probe(writer, site, probe_order_binary(order, site)->path);
    }
    return counters;
}

void counters_free(Counters *counters)
{
    g_free(counters->numbers);
    g_array_unref(counters->callers);
    g_free(counters);
}

uint32_t counters_probe(const Counters *counters, size_t site)
{
    return counters->numbers[site];
}

void counters_add_caller(Counters *counters, CallerTag tag, StackEntry place)
{
    bool is_return_address = place.role == ROLE_CALLER;
    if (!is_return_address)
        place.role = ROLE_INTERRUPTED;
    int64_t location_id = recording_writer_locate(counters->writer, &place);
    for (size_t i = 0; i < counters->order->sites->len; i++) {
        const ProbeSite *site = probe_order_site(counters->order, i);
        if (counters->layout->sites[i].instruction != tag.instruction ||
            site->role != PROBE_COUNT || site->bounds_frame != is_return_address)
            continue;
        ProbeCaller caller = {counters->numbers[i], tag.counter, location_id, 0};
        g_array_append_val(counters->callers, caller);
    }
}

static uint64_t read_hits(const Counters *counters, uint32_t counter)
{
    int cpus = libbpf_num_possible_cpus();
    g_autofree uint64_t *counts = g_new0(uint64_t, cpus);
    bpf_map__lookup_elem(counters->map, &counter, sizeof counter, counts, cpus * sizeof *counts, 0);
    uint64_t hits = 0;
    for (int cpu = 0; cpu < cpus; cpu++)
        hits += counts[cpu];
    return hits;
}

/* The sites on one instruction share its traps. */
static void write_site(const Counters *counters, size_t site)
{
    const ProbeLayout *layout = counters->layout;
    const LaidInstruction *laid =
        &g_array_index(layout->instructions, LaidInstruction, layout->sites[site].instruction);
    bool is_count = probe_order_site(counters->order, site)->role == PROBE_COUNT;
    int64_t cost_ns =
        hit_cost_ns(laid->kind) / laid->site_count + (is_count ? COUNT_COST_NS : EVENT_COST_NS);
    recording_writer_set_hits(counters->writer, counters->numbers[site],
                              read_hits(counters, laid->spot.counter), cost_ns);
}

/* The callers are read first, so that they never add up to more than their site. */
void counters_write(Counters *counters)
{
    for (size_t i = 0; i < counters->callers->len; i++) {
        ProbeCaller *caller = &g_array_index(counters->callers, ProbeCaller, i);
        uint64_t hits = read_hits(counters, caller->number);
        if (hits == caller->hits)
            continue;
        caller->hits = hits;
        recording_writer_set_caller(counters->writer, caller);
    }
    for (size_t i = 0; i < counters->order->sites->len; i++)
        write_site(counters, i);
}
