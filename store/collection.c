#include "store/collection.h"

#include "store/stack_tree.h"

#include <string.h>

#define MARK_ROWS 40000
#define SWEEP_ROWS 4000
/* Most rows are stacks, and passing one that stays costs little. */
#define SWEEP_STACKS 60000
#define SWEEP_DEAD_STACKS 15000

/* A row's id, and the ids that it refers to, or 0. */
typedef struct {
    int64_t id;
    int64_t references[2];
} Swept;

static const struct {
    const char *list;
    const char *deletions[2]; /* each takes a range of ids */
    Table referred[2];
} sweeps[TABLE_COUNT] = {
    [TABLE_STACK] = {"sweep_stacks", {"drop_stacks"}, {TABLE_STACK, TABLE_LOCATION}},
    [TABLE_THREAD] = {"sweep_threads", {"drop_threads"}, {TABLE_PROCESS}},
    [TABLE_PROCESS] = {"sweep_processes", {"drop_processes"}, {0}},
    [TABLE_LOCATION] = {"sweep_locations", {"drop_locations", "drop_frames"}, {TABLE_MODULE}},
    [TABLE_FUNCTION] = {"sweep_functions", {"drop_functions"}, {0}},
    [TABLE_FILE] = {"sweep_files", {"drop_files"}, {0}},
    [TABLE_MODULE] = {"sweep_modules", {"drop_modules"}, {0}},
};

Collection collection_start(Catalog *catalog)
{
    catalog_forget(catalog);
    catalog->in_use = g_new(IdSet *, TABLE_COUNT);
    for (Table table = 0; table < TABLE_COUNT; table++)
        catalog->in_use[table] = id_set_new();
    Collection collection = {.active = true, .marking = true, .last_total.time_ns = INT64_MIN};
    collection.stack_batch = SWEEP_DEAD_STACKS;
    memcpy(collection.last_id, catalog->last_id, sizeof collection.last_id);
    return collection;
}

void collection_end(Catalog *catalog)
{
    for (Table table = 0; catalog->in_use && table < TABLE_COUNT; table++)
        id_set_free(catalog->in_use[table]);
    g_clear_pointer(&catalog->in_use, g_free);
}

static void mark_totals(Collection *collection, IdSet **in_use, Session *session)
{
    Total *last = &collection->last_total;
    g_autoptr(GArray) rows = session_rows(session, "read_totals",
                                          VALUES(sql_number(last->time_ns), sql_number(last->stack),
                                                 sql_number(last->thread), sql_number(last->state),
                                                 sql_number(MARK_ROWS)),
                                          sizeof(Total));
    for (guint i = 0; i < rows->len; i++) {
        *last = g_array_index(rows, Total, i);
        id_set_add(in_use[TABLE_STACK], last->stack);
        id_set_add(in_use[TABLE_THREAD], last->thread);
    }
    collection->marking = rows->len == MARK_ROWS;
}

static void mark_references(Table table, const Swept *row, IdSet **in_use, Session *session)
{
    for (size_t i = 0; i < G_N_ELEMENTS(row->references); i++)
        if (row->references[i] != 0)
            id_set_add(in_use[sweeps[table].referred[i]], row->references[i]);
    if (table != TABLE_LOCATION)
        return;
    sqlite3_stmt *frame = session_query(session, "frame_names", VALUES(sql_number(row->id)));
    while (session_next(session, frame)) {
        id_set_add(in_use[TABLE_FUNCTION], sqlite3_column_int64(frame, 0));
        id_set_add(in_use[TABLE_FILE], sqlite3_column_int64(frame, 1));
    }
}

static void delete_range(Table table, int64_t first_id, int64_t last_id, Session *session)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sweeps[table].deletions) && sweeps[table].deletions[i]; i++)
        session_run(session, sweeps[table].deletions[i],
                    VALUES(sql_number(first_id), sql_number(last_id)));
}

static void sweep(Collection *collection, IdSet **in_use, Session *session)
{
    Table table = collection->table;
    guint limit = table == TABLE_STACK ? collection->stack_batch : SWEEP_ROWS;
    g_autoptr(GArray) rows = session_rows(
        session, sweeps[table].list,
        VALUES(sql_number(collection->last_id[table]), sql_number(limit)), sizeof(Swept));
    guint dropped = 0;
    int64_t garbage_top_id = 0; /* of the run of garbage that is being passed */
    for (guint i = 0; i < rows->len; i++) {
        const Swept *row = &g_array_index(rows, Swept, i);
        bool used = id_set_contains(in_use[table], row->id);
        if (used)
            mark_references(table, row, in_use, session);
        else if (table == TABLE_STACK && stack_needs_lookup(row->id, row->references[0]))
            session_run(session, "drop_stack_lookup",
                        VALUES(sql_number(row->id), sql_number(row->references[0]),
                               sql_number(row->references[1])));
        dropped += !used;
        if (!used && garbage_top_id == 0)
            garbage_top_id = row->id;
        if (garbage_top_id != 0 && (used || i + 1 == rows->len)) {
            delete_range(table, row->id + used, garbage_top_id, session);
            garbage_top_id = 0;
        }
        collection->last_id[table] = row->id - 1;
    }
    collection->stack_batch = dropped > limit / 8 ? SWEEP_DEAD_STACKS : SWEEP_STACKS;
    if (rows->len < limit)
        collection->active = ++collection->table < TABLE_COUNT;
}

void collection_slice(Collection *collection, Catalog *catalog, Session *session)
{
    if (collection->marking)
        mark_totals(collection, catalog->in_use, session);
    else
        sweep(collection, catalog->in_use, session);
}
