#include "store/read/stored_totals.h"

#include "store/block.h"

typedef struct {
    StoredTotals *stored;
    int64_t period_ns;
    const BlockHead *head; /* of the block at hand */
    bool timed;
    NumberMap locations;
    NumberMap threads;
    /* The rest is of one tree. Until that is done, a total has its stack's number there. */
    guint first_total;
    NumberMap totals; /* 1 + the index, by thread, state and stack */
} Reading;

static uint32_t number_of(NumberMap *numbers, GArray *ids, int64_t id)
{
    uint32_t number = number_map_intern(numbers, id, ids->len);
    if (number == ids->len)
        g_array_append_val(ids, id);
    return number;
}

/* The totals do not fit the processor's caches. In three passes, the waits for them overlap. */
static void add_entries(const BlockEntry *entries, size_t count, void *context)
{
    Reading *reading = context;
    GArray *totals = reading->stored->totals;
    uint64_t thread = number_of(&reading->threads, reading->stored->thread_ids, entries[0].thread);
    uint64_t state = reading->head->state;
    uint64_t group = (thread << 2 | state) << STACK_BITS;
    uint32_t numbers[VISITED_ENTRIES];
    for (size_t i = 0; i < count; i++)
        number_map_prefetch(&reading->totals, group | entries[i].stack);
    for (size_t i = 0; i < count; i++) {
        uint32_t stack = entries[i].stack;
        numbers[i] = number_map_intern(&reading->totals, group | stack, totals->len + 1);
        if (numbers[i] > totals->len)
            g_array_append_vals(
                totals, &(ProfileTotal){.stack = stack, .thread = thread, .state = state}, 1);
        __builtin_prefetch(&g_array_index(totals, ProfileTotal, numbers[i] - 1));
    }
    for (size_t i = 0; i < count; i++) {
        ProfileTotal *total = &g_array_index(totals, ProfileTotal, numbers[i] - 1);
        total->samples += entries[i].count;
        total->weight_ns += entries[i].count * reading->period_ns + entries[i].extra_ns;
    }
}

static void add_timed_entries(const BlockEntry *entries, size_t count, void *context)
{
    Reading *reading = context;
    const BlockHead *head = reading->head;
    uint32_t thread = number_of(&reading->threads, reading->stored->thread_ids, entries[0].thread);
    for (const BlockEntry *entry = entries; entry < entries + count; entry++) {
        ProfileTotal total = {
            .stack = entry->stack,
            .thread = thread,
            .samples = entry->count,
            .state = head->state,
            .span_s = head->span_ns / NS_PER_SECOND,
            .weight_ns = entry->count * reading->period_ns + entry->extra_ns,
            .time_ns = head->span_ns ? head->time_ns : entry->time_ns,
        };
        g_array_append_val(reading->stored->totals, total);
    }
}

/* Appends the nodes that the tree's totals stand on, and points those at them. */
static void keep_used_nodes(Reading *reading, const StackTree *tree)
{
    StoredTotals *stored = reading->stored;
    g_autofree uint32_t *places = g_new0(uint32_t, tree->nodes->len);
    for (guint i = reading->first_total; i < stored->totals->len; i++)
        places[stack_tree_leaf(tree, g_array_index(stored->totals, ProfileTotal, i).stack)] = true;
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

/* Whether the tree lacks no stack, and its totals hold the samples that its blocks claim. */
static bool is_whole(const Reading *reading, const StackTree *tree, uint64_t claimed_samples)
{
    for (guint stack = 1; stack < tree->leaves->len; stack++)
        if (stack_tree_leaf(tree, stack) == 0)
            return false;
    const GArray *totals = reading->stored->totals;
    for (guint i = reading->first_total; i < totals->len; i++) {
        const ProfileTotal *total = &g_array_index(totals, ProfileTotal, i);
        if (total->stack == 0)
            return false;
        claimed_samples -= total->samples;
    }
    return claimed_samples == 0;
}

/* Reads the first block and those after it that have the same tree. Gives how many they are. */
static guint read_tree(Reading *reading, const BlockHead *heads, guint count, Session *session)
{
    g_autoptr(StackTree) tree = stack_tree_read(session, heads[0].tree_id);
    reading->first_total = reading->stored->totals->len;
    guint done = 0;
    uint64_t claimed_samples = 0;
    for (; done < count && heads[done].tree_id == tree->id; done++) {
        reading->head = &heads[done];
        block_read(session, reading->head, reading->timed ? add_timed_entries : add_entries,
                   reading);
        claimed_samples += heads[done].samples;
    }
    keep_used_nodes(reading, tree);
    if (!session->error && !is_whole(reading, tree, claimed_samples))
        fail(&session->error,
             "recording %" G_GINT64_FORMAT " is damaged: some of its samples or stacks are "
             "missing; restore the store from a copy, or delete the recording",
             session->recording_id);
    number_map_clear(&reading->totals);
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

StoredTotals *stored_totals_read(Session *session, const Recording *recording, ProfileQuery query)
{
    g_autoptr(GArray) heads =
        session_rows(session, "blocks_between",
                     VALUES(sql_number(query.range.start_ns), sql_number(query.range.end_ns),
                            sql_number(query.states)),
                     sizeof(BlockHead));
    StoredTotals *stored = g_new(StoredTotals, 1);
    *stored = (StoredTotals){
        .stacks = array_with_blank(sizeof(ProfileStack)),
        .totals = g_array_new(false, false, sizeof(ProfileTotal)),
        .location_ids = array_with_blank(sizeof(int64_t)),
        .thread_ids = array_with_blank(sizeof(int64_t)),
        .covered = covered_by(heads, recording),
    };
    Reading reading = {.stored = stored, .period_ns = recording->period_ns, .timed = query.timed};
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
