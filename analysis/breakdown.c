#include "analysis/breakdown.h"

#include "analysis/wait_ends.h"

static Place place_of(const Profile *profile, const ProfileFrame *frame, Grouping grouping)
{
    const char *module = profile_module_of(profile, frame)->path;
    const ProfileLocation *location = profile_location(profile, frame->location);
    bool inlined = frame != profile_frame(profile, location->outermost);
    switch (grouping) {
    case GROUP_FUNCTION:
        return (Place){.module = module, .function = frame->function};
    case GROUP_FUNCTION_FILE:
        return (Place){.module = module, .function = frame->function, .file = frame->file};
    case GROUP_REAL_FUNCTION:
        return (Place){.module = module,
                       .function = frame->function,
                       .file = frame->file,
                       .line = frame->function_line};
    case GROUP_LINE:
        return (Place){.file = frame->line ? frame->file : NULL,
                       .line = frame->line,
                       .function = frame->function};
    case GROUP_SOURCE_LINE:
        return (Place){.file = frame->file, .line = frame->line};
    case GROUP_FILE:
        return (Place){.file = frame->file, .module = frame->file ? NULL : module};
    case GROUP_SYMBOL:
        return (Place){.module = module,
                       .function = frame->function,
                       .symbol = frame->symbol,
                       .file = inlined ? frame->file : NULL,
                       .address = inlined ? 0 : location->function_start};
    default:
        return (Place){.module = module};
    }
}

/* Equal strings are equal pointers, and a Place has no padding. */
static unsigned place_hash(const void *key)
{
    const Place *place = key;
    const uint64_t words[] = {(uintptr_t)place->module,
                              (uintptr_t)place->function,
                              (uintptr_t)place->symbol,
                              (uintptr_t)place->file,
                              place->line,
                              place->address};
    uint64_t hash = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        hash = (hash ^ words[i]) * 0x9e3779b97f4a7c15;
    return hash >> 32;
}

static gboolean place_equal(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(Place)) == 0;
}

static void group_frames(Breakdown *breakdown, Grouping grouping)
{
    const Profile *profile = breakdown->tree->profile;
    g_autoptr(GHashTable) indices = g_hash_table_new_full(place_hash, place_equal, g_free, NULL);
    for (uint32_t i = 0; i < profile->frames->len; i++) {
        const ProfileFrame *frame = profile_frame(profile, i);
        if (grouping == GROUP_REAL_FUNCTION)
            frame = profile_frame(profile, profile_location(profile, frame->location)->outermost);
        Place place = place_of(profile, frame, grouping);
        void *index = NULL;
        if (!g_hash_table_lookup_extended(indices, &place, NULL, &index)) {
            index = GUINT_TO_POINTER(breakdown->rows->len);
            g_hash_table_insert(indices, g_memdup2(&place, sizeof place), index);
            BreakdownRow row = {.place = place, .example = frame, .one_module = true};
            g_array_append_val(breakdown->rows, row);
        }
        breakdown->row_of_frame[i] = GPOINTER_TO_UINT(index);

        BreakdownRow *row = breakdown_row(breakdown, breakdown->row_of_frame[i]);
        if (!row->example->location)
            row->example = frame;
        row->one_module &= profile_module_of(profile, frame)->path ==
                           profile_module_of(profile, row->example)->path;
    }
}

static void add_part(Cost *cost, Weight weight, const ProfileLocation *location)
{
    int64_t skid_ns = location->follows_body ? weight.weight_ns : 0;
    if (location->part == PART_PROLOGUE) {
        cost->prologue_ns += weight.weight_ns;
        cost->prologue_skid_ns += skid_ns;
    } else if (location->part == PART_EPILOGUE) {
        cost->epilogue_ns += weight.weight_ns;
        cost->epilogue_skid_ns += skid_ns;
    } else if (location->part == PART_RETURN) {
        cost->return_ns += weight.weight_ns;
    }
}

static Cost *cost_of_frame(const Breakdown *breakdown, uint32_t frame)
{
    return &breakdown_row(breakdown, breakdown->row_of_frame[frame])->cost;
}

static void add_self_and_own(Breakdown *breakdown)
{
    const CallTree *tree = breakdown->tree;
    for (uint32_t i = 0; i < tree->profile->locations->len; i++) {
        const ProfileLocation *location = profile_location(tree->profile, i);
        Cost *cost = cost_of_frame(breakdown, location->innermost);
        cost->self_samples += tree->self[i].samples;
        cost->self_ns += tree->self[i].weight_ns;
        if (!call_tree_has_waits(tree))
            add_part(cost, tree->self[i], location);
    }
    for (uint32_t frame = 1; frame < tree->profile->frames->len; frame++)
        cost_of_frame(breakdown, frame)->own_ns += tree->own_ns[frame];
}

static void add_totals(Breakdown *breakdown)
{
    /* Apart from the rows, which are too large to stay in the cache. */
    typedef struct {
        int64_t total_ns;
        uint32_t counted_until;
    } Sum;

    const CallTree *tree = breakdown->tree;
    g_autofree Sum *sums = g_new0(Sum, breakdown->rows->len);
    for (uint32_t i = 1; i < tree->count; i++) {
        const ProfileLocation *location = call_tree_location(tree, i);
        for (uint32_t frame = location->innermost; frame <= location->outermost; frame++) {
            Sum *sum = &sums[breakdown->row_of_frame[frame]];
            sum->total_ns += call_tree_count_once(tree, i, &sum->counted_until);
        }
    }
    for (uint32_t row = 0; row < breakdown->rows->len; row++)
        breakdown_row(breakdown, row)->cost.total_ns = sums[row].total_ns;
}

static uint32_t frame_before_scheduler(const CallTree *tree, uint32_t node)
{
    while (tree->nodes[node].parent &&
           wait_is_in_scheduler(tree->profile, call_tree_location(tree, node)))
        node = tree->nodes[node].parent;
    return call_tree_location(tree, node)->innermost;
}

static void add_heat(Breakdown *breakdown)
{
    const CallTree *tree = breakdown->tree;
    bool has_waits = call_tree_has_waits(tree);
    for (uint32_t i = 0; i < breakdown->rows->len; i++) {
        BreakdownRow *row = breakdown_row(breakdown, i);
        /* All that a stripped program does is its own time, which says nothing. */
        int64_t own_ns = row->example->function || row->example->file ? row->cost.own_ns : 0;
        row->heat_ns = has_waits ? row->cost.own_ns : MAX(row->cost.self_ns, own_ns);
    }
    for (uint32_t i = 1; has_waits && i < tree->count; i++) {
        if (tree->nodes[i].own_frame || !tree->nodes[i].self_ns)
            continue;
        uint32_t row = breakdown->row_of_frame[frame_before_scheduler(tree, i)];
        breakdown_row(breakdown, row)->heat_ns += tree->nodes[i].self_ns;
    }
}

static Breakdown *break_down(const CallTree *tree, Grouping grouping)
{
    Breakdown *breakdown = g_new(Breakdown, 1);
    *breakdown = (Breakdown){
        .tree = tree,
        .rows = g_array_new(false, false, sizeof(BreakdownRow)),
        .row_of_frame = g_new(uint32_t, tree->profile->frames->len),
    };
    group_frames(breakdown, grouping);
    add_self_and_own(breakdown);
    add_totals(breakdown);
    add_heat(breakdown);
    return breakdown;
}

Breakdown *breakdown_new(const CallTree *tree, Grouping grouping)
{
    Breakdown *breakdown = break_down(tree, grouping);
    breakdown->waits = tree->waits ? break_down(tree->waits, grouping) : NULL;
    for (uint32_t i = 0; breakdown->waits && i < breakdown->rows->len; i++) {
        BreakdownRow *row = breakdown_row(breakdown, i);
        row->cost.wait_ns = breakdown_row(breakdown->waits, i)->cost.total_ns;
        row->wait_heat_ns = breakdown_row(breakdown->waits, i)->heat_ns;
    }
    return breakdown;
}

void breakdown_free(Breakdown *breakdown)
{
    for (Breakdown *next; breakdown; breakdown = next) {
        next = breakdown->waits;
        g_array_unref(breakdown->rows);
        g_free(breakdown->row_of_frame);
        g_free(breakdown);
    }
}

static int64_t rank_of(const BreakdownRow *row, BreakdownOrder order)
{
    const Cost *cost = &row->cost;
    switch (order) {
    case ORDER_SELF:
        return cost->self_ns;
    case ORDER_OWN:
        return cost->own_ns;
    case ORDER_TOTAL:
        return cost->total_ns;
    case ORDER_CALLS:
        return cost->is_counted ? cost->calls : -1;
    default:
        return row->heat_ns;
    }
}

static int compare_rows(const void *left, const void *right, void *order)
{
    const BreakdownRow *a = *(BreakdownRow *const *)left, *b = *(BreakdownRow *const *)right;
    const BreakdownOrder orders[] = {*(BreakdownOrder *)order, ORDER_OWN, ORDER_SELF, ORDER_TOTAL};
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++)
        if (rank_of(a, orders[i]) != rank_of(b, orders[i]))
            return rank_of(a, orders[i]) > rank_of(b, orders[i]) ? -1 : 1;
    return (a->wait_heat_ns < b->wait_heat_ns) - (a->wait_heat_ns > b->wait_heat_ns)
               ?: (a->cost.wait_ns < b->cost.wait_ns) - (a->cost.wait_ns > b->cost.wait_ns) ?: (a->cost.calls < b->cost.calls) - (a->cost.calls > b->cost.calls);
}

GPtrArray *breakdown_sorted(const Breakdown *breakdown, BreakdownOrder order)
{
    GPtrArray *rows = g_ptr_array_new();
    for (uint32_t i = 0; i < breakdown->rows->len; i++) {
        BreakdownRow *row = breakdown_row(breakdown, i);
        if (row->cost.total_ns || row->cost.wait_ns || row->cost.is_counted)
            g_ptr_array_add(rows, row);
    }
    g_ptr_array_sort_with_data(rows, compare_rows, &order);
    return rows;
}

int64_t cost_call_overhead_ns(const Cost *cost)
{
    return cost->prologue_ns - cost->prologue_skid_ns + cost->epilogue_ns - cost->epilogue_skid_ns;
}
