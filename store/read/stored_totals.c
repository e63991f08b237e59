#include "store/read/stored_totals.h"

#include "store/block.h"

typedef struct {
    StoredTotals *stored;
    int64_t period_ns;
    NumberMap locations;
    NumberMap threads;
    int64_t thread_id; /* of the entry before */
    uint32_t thread;
    /* The rest is of one tree. Until that is done, a total has its stack's number there. */
    StackTree *tree;
    guint first_total;
    uint32_t *first_by_stack; /* 1 + the index of its first total */
    NumberMap later_totals;   /* the same for those of its other threads */
} Reading;

static uint32_t number_of(NumberMap *numbers, GArray *ids, int64_t id)
{
    uint32_t number = number_map_intern(numbers, id, ids->len);
    if (number == ids->len)
        g_array_append_val(ids, id);
    return number;
}

static ProfileTotal *total_of(Reading *reading, uint32_t stack, uint32_t thread)
{
    GArray *totals = reading->stored->totals;
    uint32_t number = reading->first_by_stack[stack];
    if (number == 0)
        number = reading->first_by_stack[stack] = totals->len + 1;
    else if (g_array_index(totals, ProfileTotal, number - 1).thread != thread)
        number = number_map_intern(&reading->later_totals, (uint64_t)thread << STACK_BITS | stack,
                                   totals->len + 1);
    if (number > totals->len)
        g_array_append_vals(totals, &(ProfileTotal){.stack = stack, .thread = thread}, 1);
    return &g_array_index(totals, ProfileTotal, number - 1);
}

static void add_entry(const BlockEntry *entry, void *context)
{
    Reading *reading = context;
    if (entry->thread != reading->thread_id) {
        reading->thread_id = entry->thread;
        reading->thread = number_of(&reading->threads, reading->stored->thread_ids, entry->thread);
    }
    uint32_t stack = entry->stack < reading->tree->leaves->len ? entry->stack : 0;
    ProfileTotal *total = total_of(reading, stack, reading->thread);
    total->samples += entry->count;
    total->weight_ns += entry->count * reading->period_ns + entry->extra_ns;
}

/* Appends the nodes that the tree's totals stand on, and points those at them. */
static void keep_used_nodes(Reading *reading)
{
    StoredTotals *stored = reading->stored;
    const StackTree *tree = reading->tree;
    g_autofree uint32_t *places = g_new0(uint32_t, tree->nodes->len);
    for (guint stack = 1; stack < tree->leaves->len; stack++)
        places[stack_tree_leaf(tree, stack)] = reading->first_by_stack[stack];
    for (guint node = tree->nodes->len - 1; node > 0; node--)
        places[stack_tree_node(tree, node).callers] |= places[node];

    guint next = stored->stacks->len;
    g_array_set_size(stored->stacks, next + tree->nodes->len);
    places[0] = 0;
    for (guint node = 1; node < tree->nodes->len; node++) {
        if (places[node] == 0)
            continue;
        StackNode found = stack_tree_node(tree, node);
        places[node] = next;
        g_array_index(stored->stacks, ProfileStack, next++) = (ProfileStack){
            .callers = places[found.callers],
            .location = number_of(&reading->locations, stored->location_ids, found.location),
        };
    }
    g_array_set_size(stored->stacks, next);
    for (guint i = reading->first_total; i < stored->totals->len; i++) {
        ProfileTotal *total = &g_array_index(stored->totals, ProfileTotal, i);
        total->stack = places[stack_tree_leaf(tree, total->stack)];
    }
}

/* Reads the first block and those after it that have the same tree. Gives how many they are. */
static guint read_tree(Reading *reading, const BlockHead *heads, guint count, Session *session)
{
    g_autoptr(StackTree) tree = stack_tree_read(session, heads[0].tree_id);
    g_autofree uint32_t *first_by_stack = g_new0(uint32_t, tree->leaves->len);
    reading->tree = tree;
    reading->first_by_stack = first_by_stack;
    reading->first_total = reading->stored->totals->len;
    guint done = 0;
    for (; done < count && heads[done].tree_id == tree->id; done++)
        block_read(session, &heads[done], add_entry, reading);
    keep_used_nodes(reading);
    number_map_clear(&reading->later_totals);
    return done;
}

static TimeRange covered_by(const GArray *heads, const Recording *recording)
{
    TimeRange covered = {INT64_MAX, INT64_MIN};
    for (guint i = 0; i < heads->len; i++) {
        const BlockHead *head = &g_array_index(heads, BlockHead, i);
        TimeRange bin = {recording->start_ns, recording->end_ns};
        if (recording->continuous)
            bin = (TimeRange){MAX(head->time_ns, bin.start_ns),
                              MIN(head->time_ns + head->span_ns, bin.end_ns)};
        covered = (TimeRange){MIN(covered.start_ns, bin.start_ns), MAX(covered.end_ns, bin.end_ns)};
    }
    return covered;
}

StoredTotals *stored_totals_read(Session *session, const Recording *recording, TimeRange range)
{
    g_autoptr(GArray) heads = session_rows(
        session, "blocks_between", VALUES(sql_number(range.start_ns), sql_number(range.end_ns)),
        sizeof(BlockHead));
    StoredTotals *stored = g_new(StoredTotals, 1);
    *stored = (StoredTotals){
        .stacks = array_with_blank(sizeof(ProfileStack)),
        .totals = g_array_new(false, false, sizeof(ProfileTotal)),
        .location_ids = array_with_blank(sizeof(int64_t)),
        .thread_ids = array_with_blank(sizeof(int64_t)),
        .covered = covered_by(heads, recording),
    };
    Reading reading = {.stored = stored, .period_ns = recording->period_ns};
    for (guint i = 0; i < heads->len;)
        i += read_tree(&reading, &g_array_index(heads, BlockHead, i), heads->len - i, session);
    number_map_clear(&reading.locations);
    number_map_clear(&reading.threads);
    return stored;
}

void stored_totals_free(StoredTotals *stored)
{
    GArray *arrays[] = {stored->stacks, stored->totals, stored->location_ids, stored->thread_ids};
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(arrays[i]);
    g_free(stored);
}
