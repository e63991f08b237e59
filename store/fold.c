#include "store/fold.h"

#define SHORT_LIFE_NS (60 * NS_PER_SECOND)

typedef struct {
    int64_t rare_one_in; /* a stack with a smaller share of its bin, or one sample, is rare */
    bool keeps_leaf;
    int64_t merged_life_ns; /* processes that ended sooner than this are merged */
} Rule;

static const Rule rules[FOLD_COUNT] = {
    {0},
    {2048, true, SHORT_LIFE_NS},
    {2048, false, SHORT_LIFE_NS},
    {256, false, INT64_MAX},
    {32, false, INT64_MAX},
};

/* The columns of the statement describe_thread. */
enum {
    THREAD_PROCESS,
    THREAD_COMM,
    THREAD_UNIT,
    THREAD_UID,
    THREAD_LIFE
};

typedef struct {
    const Rule *rule;
    Catalog *catalog;
    Session *session;
    GHashTable *threads[2]; /* what each thread becomes: with its stack, and in "[other]" */
} Slice;

/* A stack of the source tree. */
typedef struct {
    int64_t samples;
    uint32_t folded; /* its number in the target tree; 0 until that is known */
    bool is_other;
} Fate;

void folder_clear(Folder *folder)
{
    g_clear_pointer(&folder->source, stack_tree_unref);
    for (size_t i = 0; i < FOLD_COUNT; i++)
        g_clear_pointer(&folder->targets[i].tree, stack_tree_unref);
}

void folder_leave_tree(Folder *folder, int64_t tree_id)
{
    if (folder->source && folder->source->id == tree_id)
        g_clear_pointer(&folder->source, stack_tree_unref);
    for (size_t i = 0; i < FOLD_COUNT; i++)
        if (folder->targets[i].tree && folder->targets[i].tree->id == tree_id)
            g_clear_pointer(&folder->targets[i].tree, stack_tree_unref);
}

/* A tree may have grown since it was read. */
static const StackTree *source_of(Folder *folder, const Block *block, Session *session)
{
    bool has_all = folder->source && folder->source->id == block->head.tree_id;
    for (guint i = 0; has_all && i < block->entries->len; i++)
        has_all = g_array_index(block->entries, BlockEntry, i).stack < folder->source->leaves->len;
    if (!has_all) {
        g_clear_pointer(&folder->source, stack_tree_unref);
        folder->source = stack_tree_read(session, block->head.tree_id);
    }
    return folder->source;
}

static StackTree *target_of(Folder *folder, const BlockHead *folded, uint32_t most_nodes)
{
    typeof(&folder->targets[0]) target = &folder->targets[folded->folds - 1];
    int64_t day_ns = bin_start_ns(folded->time_ns, NS_PER_DAY);
    if (!target->tree || target->day_ns != day_ns || target->tree->nodes->len >= most_nodes) {
        g_clear_pointer(&target->tree, stack_tree_unref);
        target->tree = stack_tree_new();
        target->day_ns = day_ns;
    }
    return target->tree;
}

static int64_t merged_thread(const Slice *slice, sqlite3_stmt *thread, bool by_unit)
{
    Catalog *catalog = slice->catalog;
    const char *comm = by_unit ? NULL : column_text(thread, THREAD_COMM);
    const char *unit = column_text(thread, THREAD_UNIT);
    int64_t process_id = sqlite3_column_int64(thread, THREAD_PROCESS);
    if (by_unit || sqlite3_column_int64(thread, THREAD_LIFE) < slice->rule->merged_life_ns) {
        bool has_uid = !by_unit && sqlite3_column_type(thread, THREAD_UID) != SQLITE_NULL;
        Value uid = has_uid ? sql_number(sqlite3_column_int64(thread, THREAD_UID)) : sql_known(0);
        process_id = catalog_process_group(catalog, unit, comm, uid);
    }
    return catalog_thread(catalog, process_id, 0, comm);
}

static int64_t folded_thread(const Slice *slice, int64_t thread_id, bool by_unit)
{
    GHashTable *known = slice->threads[by_unit];
    int64_t folded_id = GPOINTER_TO_SIZE(g_hash_table_lookup(known, GSIZE_TO_POINTER(thread_id)));
    if (folded_id != 0)
        return folded_id;
    folded_id = thread_id;
    sqlite3_stmt *thread =
        session_query(slice->session, "describe_thread", VALUES(sql_number(thread_id)));
    while (session_next(slice->session, thread))
        folded_id = merged_thread(slice, thread, by_unit);
    g_hash_table_insert(known, GSIZE_TO_POINTER(thread_id), GSIZE_TO_POINTER(folded_id));
    return folded_id;
}

static Fate *fate_of(Fate *fates, const StackTree *source, uint32_t stack)
{
    return &fates[stack < source->leaves->len ? stack : 0];
}

/* Gives each entry its stack in `target` and its thread. */
static void fold_entries(const Slice *slice, Block *block, const StackTree *source,
                         StackTree *target)
{
    BlockEntry *entries = (BlockEntry *)block->entries->data;
    g_autofree Fate *fates = g_new0(Fate, source->leaves->len);
    for (guint i = 0; i < block->entries->len; i++)
        fate_of(fates, source, entries[i].stack)->samples += entries[i].count;

    int64_t enough = MAX(2, block->head.samples / slice->rule->rare_one_in);
    int64_t other_id = catalog_marker(slice->catalog, MARKER_OTHER);
    g_autoptr(GArray) locations = g_array_new(false, false, sizeof(int64_t));
    for (guint i = 0; i < block->entries->len; i++) {
        Fate *fate = fate_of(fates, source, entries[i].stack);
        if (fate->folded == 0) {
            int64_t leaf_id =
                stack_tree_node(source, stack_tree_leaf(source, entries[i].stack)).location;
            bool is_rare = fate->samples < enough;
            fate->is_other = leaf_id == other_id || (is_rare && !slice->rule->keeps_leaf);
            if (is_rare) {
                const int64_t kept[] = {leaf_id, other_id};
                g_array_append_vals(g_array_set_size(locations, 0), kept + fate->is_other,
                                    2 - fate->is_other);
            } else {
                stack_tree_locations(source, entries[i].stack, locations);
            }
            fate->folded = stack_tree_add(target, locations);
        }
        entries[i].stack = fate->folded;
        entries[i].thread = folded_thread(slice, entries[i].thread, fate->is_other);
    }
}

static void fold_threads(const Slice *slice, Block *block)
{
    for (guint i = 0; i < block->entries->len; i++) {
        BlockEntry *entry = &g_array_index(block->entries, BlockEntry, i);
        entry->thread = folded_thread(slice, entry->thread, false);
    }
}

/* Entries that have become alike add up, also with those that the bin has there already. */
static void write_folded(const Block *block, Session *session)
{
    int64_t cost = 0;
    bool joins = block->head.folds > 1;
    g_auto(Block) sum = block_make(0, 0);
    sum.head = block->head;
    sum.head.samples = sum.head.extra_ns = 0;
    for (guint i = 0; i < block->entries->len; i++)
        block_add(&sum, &g_array_index(block->entries, BlockEntry, i));
    block_write(&sum, session);
    if (joins && session_value(session, "count_blocks_in_bin",
                               VALUES(sql_number(sum.head.time_ns), sql_number(sum.head.span_ns),
                                      sql_number(sum.head.tree_id))) > 1) {
        g_auto(Block) all = bins_take(session, &sum.head, INT64_MAX, &cost);
        block_write(&all, session);
    }
}

int64_t fold_blocks(Folder *folder, const BlockHead *head, int wanted_folds, uint32_t most_nodes,
                    Catalog *catalog, Session *session)
{
    /* The second fold does all that the first does. */
    int64_t folds = MAX(head->folds + 1, MIN(wanted_folds, 2));
    int64_t cost = 0;
    g_auto(Block) block = bins_take(session, head, folds, &cost);
    block.head.folds = folds;

    g_autoptr(GHashTable) with_stack = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) in_other = g_hash_table_new(NULL, NULL);
    Slice slice = {&rules[folds - 1], catalog, session, {with_stack, in_other}};
    if (slice.rule->rare_one_in == 0 || block.entries->len == 0) {
        fold_threads(&slice, &block);
    } else {
        StackTree *target = target_of(folder, &block.head, most_nodes);
        fold_entries(&slice, &block, source_of(folder, &block, session), target);
        stack_tree_write(target, session);
        stack_tree_committed(target);
        block.head.tree_id = target->id;
    }
    write_folded(&block, session);
    return block.entries->len;
}
