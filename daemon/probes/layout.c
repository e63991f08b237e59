#include "daemon/probes/layout.h"

#include "common/error.h"

enum {
    /* Each count keeps its own row for every place that calls. */
    MAX_SITES_ON_INSTRUCTION = 32,
};

static int compare_places(const ProbeSite *one, const ProbeSite *other)
{
    if (one->binary != other->binary)
        return one->binary < other->binary ? -1 : 1;
    return (one->offset > other->offset) - (one->offset < other->offset);
}

static int compare_sites(const void *one, const void *other, void *order)
{
    return compare_places(probe_order_site(order, *(const uint32_t *)one),
                          probe_order_site(order, *(const uint32_t *)other));
}

static void number_spans(ProbeLayout *layout, const ProbeOrder *order)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < order->sites->len; i++) {
        const ProbeSite *site = probe_order_site(order, i);
        if (site->role != PROBE_SPAN_START && site->role != PROBE_SPAN_END)
            continue;
        if (!g_hash_table_contains(numbers, site->name))
            g_hash_table_insert(numbers, site->name, GUINT_TO_POINTER(++layout->span_count));
        layout->sites[i].span = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, site->name));
    }
}

/* `numbers` are those of the sites on one instruction. */
static bool add_instruction(ProbeLayout *layout, const ProbeOrder *order, const uint32_t *numbers,
                            uint32_t count, Breakpoints *breakpoints, GError **error)
{
    if (count > MAX_SITES_ON_INSTRUCTION)
        return fail(error, "%s and over %d other probes are on the same instruction; ask for fewer",
                    probe_order_site(order, numbers[0])->name, MAX_SITES_ON_INSTRUCTION - 1);
    LaidInstruction laid = {
        .spot = {.counter = layout->instructions->len, .first_emitter = layout->emitters->len},
        .site_count = count};
    uint64_t semaphore_offset = 0;
    for (uint32_t i = 0; i < count; i++) {
        const ProbeSite *site = probe_order_site(order, numbers[i]);
        layout->sites[numbers[i]].instruction = laid.spot.counter;
        semaphore_offset = MAX(semaphore_offset, site->semaphore_offset);
        if (!probe_order_read_instruction(order, site, &laid.kind, error))
            return false;
        if (site->role == PROBE_COUNT) {
            laid.spot.counts_by_return_address |= site->bounds_frame;
            laid.spot.counts_by_own_address |= !site->bounds_frame;
            layout->has_counts = true;
            continue;
        }
        Emitter emitter = {.site = numbers[i],
                           .span = layout->sites[numbers[i]].span,
                           .value_count = site->value_count};
        memcpy(emitter.values, site->values, sizeof emitter.values);
        g_array_append_val(layout->emitters, emitter);
        laid.spot.emitter_count++;
    }
    const ProbeSite *first = probe_order_site(order, numbers[0]);
    int layer = breakpoints_add(breakpoints, probe_order_binary(order, first)->fd, first->offset,
                                semaphore_offset, error);
    laid.key = layer * PLACES_IN_PAGE + first->offset % PLACES_IN_PAGE;
    g_array_append_val(layout->instructions, laid);
    return layer >= 0;
}

bool probe_layout_make(ProbeLayout *layout, const ProbeOrder *order, Breakpoints *breakpoints,
                       GError **error)
{
    uint32_t count = order->sites->len;
    *layout = (ProbeLayout){g_array_new(false, false, sizeof(LaidInstruction)),
                            g_array_new(false, false, sizeof(Emitter)), g_new0(LaidSite, count), 0,
                            false};
    number_spans(layout, order);

    g_autofree uint32_t *numbers = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = i;
    g_qsort_with_data(numbers, count, sizeof *numbers, compare_sites, (void *)order); /* stable */
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_sites(&numbers[first], &numbers[end], (void *)order) == 0)
            end++;
        if (!add_instruction(layout, order, numbers + first, end - first, breakpoints, error))
            return false;
    }
    return true;
}

void probe_layout_clear(ProbeLayout *layout)
{
    g_clear_pointer(&layout->instructions, g_array_unref);
    g_clear_pointer(&layout->emitters, g_array_unref);
    g_clear_pointer(&layout->sites, g_free);
}
