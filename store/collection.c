#include "store/collection.h"

#include "store/block.h"
#include "store/location_names.h"

#include <string.h>

/* Entries or nodes. Finding a block or a tree counts for some. */
#define MARKS 200000
#define MARKS_TO_FIND 200
#define LISTED_BLOCKS 256
#define SWEEP_ROWS 8000

typedef struct {
    int64_t id;
    int64_t process;
} Swept;

static const struct {
    const char *list;
    const char *drop; /* takes a range of ids */
} sweeps[TABLE_COUNT] = {
    [TABLE_THREAD] = {"sweep_threads", "drop_threads"},
    [TABLE_PROCESS] = {"sweep_processes", "drop_processes"},
    [TABLE_LOCATION] = {"sweep_locations", "drop_locations"},
    [TABLE_FUNCTION] = {"sweep_functions", "drop_functions"},
    [TABLE_FILE] = {"sweep_files", "drop_files"},
    [TABLE_MODULE] = {"sweep_modules", "drop_modules"},
};

Collection collection_start(Catalog *catalog)
{
    catalog_forget(catalog);
    catalog->in_use = g_new(IdSet *, TABLE_COUNT);
    for (Table table = 0; table < TABLE_COUNT; table++)
        catalog->in_use[table] = id_set_new();
    Collection collection = {.phase = COLLECTION_MARKING_BLOCKS};
    memcpy(collection.last_id, catalog->last_id, sizeof collection.last_id);
    return collection;
}

void collection_end(Catalog *catalog)
{
    for (Table table = 0; catalog->in_use && table < TABLE_COUNT; table++)
        id_set_free(catalog->in_use[table]);
    g_clear_pointer(&catalog->in_use, g_free);
}

static void mark_thread(const BlockEntry *entries, size_t count G_GNUC_UNUSED, void *threads)
{
    id_set_add(threads, entries[0].thread);
}

static void mark_blocks(Collection *collection, IdSet **in_use, Session *session)
{
    g_autoptr(GArray) heads =
        session_rows(session, "next_blocks",
                     VALUES(sql_number(collection->last_block_id), sql_number(LISTED_BLOCKS)),
                     sizeof(BlockHead));
    guint done = 0;
    for (int64_t marks = 0; done < heads->len && marks < MARKS; done++) {
        const BlockHead *head = &g_array_index(heads, BlockHead, done);
        block_read(session, head, mark_thread, in_use[TABLE_THREAD]);
        collection->last_block_id = head->id;
        marks += head->entry_count + MARKS_TO_FIND;
    }
    if (done == heads->len && done < LISTED_BLOCKS)
        collection->phase = COLLECTION_MARKING_TREES;
}

static void mark_trees(Collection *collection, IdSet **in_use, Session *session)
{
    for (int64_t marks = 0; marks < MARKS;) {
        int64_t id =
            session_value(session, "next_tree", VALUES(sql_number(collection->last_tree_id)));
        if (id == 0) {
            collection->phase = COLLECTION_SWEEPING;
            return;
        }
        g_autoptr(StackTree) tree = stack_tree_read(session, id);
        for (guint node = 1; node < tree->nodes->len; node++)
            id_set_add(in_use[TABLE_LOCATION], stack_tree_node(tree, node).location);
        collection->last_tree_id = id;
        marks += tree->nodes->len + MARKS_TO_FIND;
    }
}

/* Gives the number of rows that it looked at. */
static guint sweep(Collection *collection, IdSet **in_use, guint limit, Session *session)
{
    Table table = collection->table;
    int64_t top_id = collection->last_id[table];
    g_autoptr(GArray) rows = session_rows(
        session, sweeps[table].list, VALUES(sql_number(top_id), sql_number(limit)), sizeof(Swept));
    int64_t garbage_top_id = 0; /* of the run of garbage that is being passed */
    for (guint i = 0; i < rows->len; i++) {
        const Swept *row = &g_array_index(rows, Swept, i);
        bool used = id_set_contains(in_use[table], row->id);
        if (used && row->process != 0)
            id_set_add(in_use[TABLE_PROCESS], row->process);
        if (!used && garbage_top_id == 0)
            garbage_top_id = row->id;
        if (garbage_top_id != 0 && (used || i + 1 == rows->len)) {
            session_run(session, sweeps[table].drop,
                        VALUES(sql_number(row->id + used), sql_number(garbage_top_id)));
            garbage_top_id = 0;
        }
        collection->last_id[table] = row->id - 1;
    }
    if (table == TABLE_LOCATION)
        location_names_mark(session, (IdRange){collection->last_id[table] + 1, top_id}, in_use);
    if (rows->len < limit && ++collection->table == TABLE_COUNT)
        collection->phase = COLLECTION_IDLE;
    return rows->len;
}

void collection_slice(Collection *collection, Catalog *catalog, Session *session)
{
    if (collection->phase == COLLECTION_MARKING_BLOCKS)
        mark_blocks(collection, catalog->in_use, session);
    else if (collection->phase == COLLECTION_MARKING_TREES)
        mark_trees(collection, catalog->in_use, session);
    else
        for (guint left = SWEEP_ROWS; left > 0 && collection->phase == COLLECTION_SWEEPING;)
            left -= sweep(collection, catalog->in_use, left, session);
}
