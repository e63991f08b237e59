#include "store/tally.h"

/* How late a sample may be, and still go into the tree of the day after its own. */
#define LATE_NS (60 * NS_PER_SECOND)
/* So many of the newest blocks are open to a sample. */
#define OPEN_BLOCKS 64
/* With the arrays' slack, and a share of the hash table that finds it. */
#define ENTRY_BYTES (2 * sizeof(BlockEntry))
#define NODE_BYTES 16
#define BLOCK_BYTES 512

typedef struct {
    Block block;
    StackTree *tree;
} Waiting;

struct Tally {
    int64_t span_ns; /* 0 for a `record` */
    int64_t period_ns;
    StackTree *tree; /* NULL until a sample needs one */
    int64_t tree_day_ns;
    uint32_t most_nodes;
    GArray *waiting; /* of Waiting; those of one tree come together */
    size_t size_bytes;
    int64_t lost;
};

static void waiting_clear(void *pointer)
{
    Waiting *waiting = pointer;
    block_clear(&waiting->block);
    stack_tree_unref(waiting->tree);
}

Tally *tally_new(bool continuous, int64_t period_ns)
{
    Tally *tally = g_new0(Tally, 1);
    tally->span_ns = continuous ? CONTINUOUS_BIN_NS : 0;
    tally->period_ns = period_ns;
    tally->most_nodes = continuous ? TREE_CONTINUOUS_NODES : TREE_MOST_NODES;
    tally->waiting = g_array_new(false, false, sizeof(Waiting));
    g_array_set_clear_func(tally->waiting, waiting_clear);
    return tally;
}

void tally_free(Tally *tally)
{
    g_clear_pointer(&tally->tree, stack_tree_unref);
    g_array_unref(tally->waiting);
    g_free(tally);
}

void tally_limit_trees(Tally *tally, uint32_t nodes)
{
    tally->most_nodes = nodes;
}

static bool tree_takes(const Tally *tally, int64_t time_ns)
{
    int64_t offset_ns = time_ns - tally->tree_day_ns;
    return tally->tree && tally->tree->nodes->len < tally->most_nodes &&
           (tally->span_ns == 0 || (offset_ns >= -LATE_NS && offset_ns < NS_PER_DAY));
}

static void start_tree(Tally *tally, int64_t time_ns)
{
    if (tally->tree) {
        number_map_clear(&tally->tree->children);
        stack_tree_unref(tally->tree);
    }
    tally->tree = stack_tree_new();
    tally->tree_day_ns = bin_start_ns(time_ns, NS_PER_DAY);
}

static bool block_takes(const Block *block, int64_t time_ns)
{
    int64_t offset_ns = time_ns - block->head.time_ns;
    return block->entries->len < BLOCK_ENTRIES &&
           (block->head.span_ns ? offset_ns >= 0 && offset_ns < block->head.span_ns
                                : ABS(offset_ns) < NS_PER_HOUR);
}

static Block *block_for(Tally *tally, int64_t time_ns, ThreadState state)
{
    GArray *all = tally->waiting;
    for (guint back = 1; back <= MIN(all->len, OPEN_BLOCKS); back++) {
        Waiting *waiting = &g_array_index(all, Waiting, all->len - back);
        if (waiting->tree == tally->tree && waiting->block.head.state == state &&
            block_takes(&waiting->block, time_ns))
            return &waiting->block;
    }
    int64_t start_ns = tally->span_ns ? bin_start_ns(time_ns, tally->span_ns) : time_ns;
    Waiting waiting = {block_make(start_ns, tally->span_ns), stack_tree_ref(tally->tree)};
    waiting.block.head.state = state;
    g_array_append_val(all, waiting);
    tally->size_bytes += BLOCK_BYTES;
    return &g_array_index(all, Waiting, all->len - 1).block;
}

void tally_add(Tally *tally, const Sample *sample, const GArray *locations, int64_t thread_id)
{
    if (!tree_takes(tally, sample->time_ns))
        start_tree(tally, sample->time_ns);
    Block *block = block_for(tally, sample->time_ns, sample->state);
    size_t nodes = tally->tree->nodes->len;
    size_t entries = block->entries->len;
    block_add(block, &(BlockEntry){.thread = thread_id,
                                   .extra_ns = sample->weight_ns - tally->period_ns,
                                   .count = 1,
                                   .time_ns = sample->time_ns,
                                   .stack = stack_tree_add(tally->tree, locations)});
    block->head.truncated += sample->end == STACK_TRUNCATED;
    block->head.kernel_only += sample->end == STACK_KERNEL_ONLY;
    tally->size_bytes += (tally->tree->nodes->len - nodes) * NODE_BYTES +
                         (block->entries->len - entries) * ENTRY_BYTES;
}

void tally_add_lost(Tally *tally, uint64_t count)
{
    tally->lost += count;
}

static void write_lost(const Tally *tally, Session *session, int64_t now_ns)
{
    g_auto(Block) block = block_make(bin_start_ns(now_ns, CONTINUOUS_BIN_NS), CONTINUOUS_BIN_NS);
    block.head.lost = tally->lost;
    if (tally->span_ns != 0)
        block_write(&block, session);
    block_count_in_recording(&block.head, 1, session);
}

void tally_write(Tally *tally, Session *session, int64_t now_ns)
{
    for (guint i = 0; i < tally->waiting->len; i++) {
        Waiting *waiting = &g_array_index(tally->waiting, Waiting, i);
        if (i == 0 || waiting->tree != waiting[-1].tree)
            stack_tree_write(waiting->tree, session);
        waiting->block.head.tree_id = waiting->tree->id;
        block_write(&waiting->block, session);
        block_count_in_recording(&waiting->block.head, 1, session);
    }
    if (tally->lost != 0)
        write_lost(tally, session, now_ns);
    session_run(session, tally->span_ns ? "cover_bins" : "set_end", VALUES(sql_number(now_ns)));
}

void tally_committed(Tally *tally)
{
    for (guint i = 0; i < tally->waiting->len; i++)
        stack_tree_committed(g_array_index(tally->waiting, Waiting, i).tree);
    g_array_set_size(tally->waiting, 0);
    tally->size_bytes = 0;
    tally->lost = 0;
}

bool tally_leave_tree(Tally *tally, int64_t tree_id)
{
    if (tally->tree && tally->tree->committed_id == tree_id)
        g_clear_pointer(&tally->tree, stack_tree_unref);
    for (guint i = 0; i < tally->waiting->len; i++)
        if (g_array_index(tally->waiting, Waiting, i).tree->committed_id == tree_id)
            return false;
    return true;
}

bool tally_is_empty(const Tally *tally)
{
    return tally->waiting->len == 0 && tally->lost == 0;
}

size_t tally_size_bytes(const Tally *tally)
{
    return tally->size_bytes;
}
