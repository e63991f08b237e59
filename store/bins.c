#include "store/bins.h"

#define SLICE_ENTRIES 200000
/* What finding a block and deleting it costs, counted in entries. */
#define BLOCK_COST_ENTRIES 300
#define DELETED_BLOCKS 16

/* Widest first, so that a late merge rewrites a block once. Each width divides the one before. */
static const struct {
    int64_t age_ns;
    int64_t span_ns;
} widths[] = {
    {NS_PER_DAY, NS_PER_HOUR},
    {RECENT_NS, 60 * NS_PER_SECOND},
};

bool bins_find(Session *session, const char *name, Values values, BlockHead *head)
{
    g_autoptr(GArray) heads = session_rows(session, name, values, sizeof *head);
    if (heads->len > 0)
        *head = g_array_index(heads, BlockHead, 0);
    return heads->len > 0;
}

Block bins_take(Session *session, const BlockHead *bin, int64_t folds, int64_t *cost)
{
    g_autoptr(GArray) heads =
        session_rows(session, "blocks_in_bin",
                     VALUES(sql_number(bin->time_ns), sql_number(bin->span_ns),
                            sql_number(bin->tree_id), sql_number(folds)),
                     sizeof(BlockHead));
    Block sum = block_make(bin->time_ns, bin->span_ns);
    sum.head.tree_id = bin->tree_id;
    sum.head.folds = folds;
    int64_t taken = 0;
    for (guint i = 0; i < heads->len && taken < SLICE_ENTRIES; i++) {
        const BlockHead *head = &g_array_index(heads, BlockHead, i);
        if (i > 0 && sum.entries->len + head->entry_count > INT64_C(2) * BLOCK_ENTRIES)
            break;
        block_absorb(&sum, head, session);
        sum.head.folds = MIN(sum.head.folds, head->folds);
        taken += head->entry_count + BLOCK_COST_ENTRIES;
    }
    *cost += taken;
    return sum;
}

bool bins_merge_slice(Session *session, int64_t now_ns)
{
    int64_t cost = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(widths); i++) {
        int64_t span_ns = widths[i].span_ns;
        Value due = sql_number(bin_start_ns(now_ns - widths[i].age_ns, span_ns));
        BlockHead bin = {.time_ns = INT64_MIN};
        while (cost < SLICE_ENTRIES / 2 &&
               bins_find(session, "narrow_block",
                         VALUES(sql_number(bin.time_ns), due, sql_number(span_ns)), &bin)) {
            bin.time_ns = bin_start_ns(bin.time_ns, span_ns);
            bin.span_ns = span_ns;
            g_auto(Block) sum = bins_take(session, &bin, INT64_MAX, &cost);
            block_write(&sum, session);
        }
    }
    if (cost > 0)
        session_run(session, "set_start", NO_VALUES);
    return cost > 0;
}

int64_t bins_delete_slice(Session *session, int64_t limit_ns)
{
    g_autoptr(GArray) heads =
        session_rows(session, "oldest_blocks",
                     VALUES(sql_number(limit_ns), sql_number(DELETED_BLOCKS)), sizeof(BlockHead));
    int64_t entries = 0;
    for (guint i = 0; i < heads->len; i++) {
        const BlockHead *head = &g_array_index(heads, BlockHead, i);
        session_run(session, "delete_block", VALUES(sql_number(head->id)));
        block_count_in_recording(head, -1, session);
        entries += head->entry_count + 1;
    }
    if (entries > 0)
        session_run(session, "set_start", NO_VALUES);
    return entries;
}
