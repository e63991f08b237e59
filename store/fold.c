#include "store/fold.h"

#include "store/stack_tree.h"

#define SLICE_ROWS 3000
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
    const Bin *bin;
    Catalog *catalog;
    Session *session;
    GHashTable *threads[2]; /* what each thread becomes: with its stack, and in "[other]" */
} Slice;

Fold fold_start(const Bin *bin, int wanted_folds)
{
    Fold fold = {.active = true, .bin = *bin, .last = total_before(bin->time_ns)};
    /* The second fold does all that the first does. */
    if (bin->folds == 0 && wanted_folds > 1)
        fold.bin.folds = 1;
    return fold;
}

int64_t other_stack(Catalog *catalog)
{
    return stack_tree_push(catalog->stacks, 0, catalog_marker(catalog, MARKER_OTHER));
}

static int64_t folded_stack(const Slice *slice, int64_t stack_id)
{
    if (slice->rule->rare_one_in == 0)
        return stack_id;
    int64_t enough = MAX(2, slice->bin->samples / slice->rule->rare_one_in);
    Values key = VALUES(sql_number(slice->bin->time_ns), sql_number(stack_id), sql_number(enough));
    if (session_value(slice->session, "count_stack", key) >= enough)
        return stack_id;

    int64_t other_id = other_stack(slice->catalog);
    if (!slice->rule->keeps_leaf || stack_id == other_id)
        return other_id;
    int64_t leaf_id = session_value(slice->session, "stack_leaf", VALUES(sql_number(stack_id)));
    return slice->session->error ? stack_id
                                 : stack_tree_push(slice->catalog->stacks, other_id, leaf_id);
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

/* All is decided before a row moves, as moving one changes how rare its stacks are. */
static GArray *fold_rows(const Slice *slice, GArray *rows)
{
    GArray *folded = g_array_copy(rows);
    bool has_other = slice->rule->rare_one_in != 0 && !slice->rule->keeps_leaf;
    int64_t other_id = has_other ? other_stack(slice->catalog) : 0;
    int64_t from_id = 0;
    int64_t to_id = 0;
    for (guint i = 0; i < folded->len; i++) {
        Total *row = &g_array_index(folded, Total, i);
        if (row->stack != from_id) {
            from_id = row->stack;
            to_id = folded_stack(slice, from_id);
        }
        row->stack = to_id;
        row->thread = folded_thread(slice, row->thread, to_id == other_id);
    }
    return folded;
}

static bool same_key(const Total *one, const Total *other)
{
    return one->stack == other->stack && one->thread == other->thread;
}

/* A row that moves further on is met again, and then stays as it is. */
int64_t fold_slice(Fold *fold, Catalog *catalog, Session *session)
{
    g_autoptr(GHashTable) with_stack = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) in_other = g_hash_table_new(NULL, NULL);
    Slice slice = {&rules[fold->bin.folds], &fold->bin, catalog, session, {with_stack, in_other}};
    g_autoptr(GArray) rows = bin_read(session, &fold->last, SLICE_ROWS);
    g_autoptr(GArray) folded = fold_rows(&slice, rows);

    int64_t moved = 0;
    for (guint i = 0; i < rows->len; i++) {
        fold->last = g_array_index(rows, Total, i);
        if (!same_key(&fold->last, &g_array_index(folded, Total, i)))
            total_delete(&fold->last, session);
    }
    for (guint i = 0; i < rows->len; i++) {
        const Total *row = &g_array_index(folded, Total, i);
        if (!same_key(row, &g_array_index(rows, Total, i))) {
            total_write(row, session);
            moved++;
        }
    }
    fold->active = rows->len == SLICE_ROWS;
    if (!fold->active)
        session_run(session, "note_folded",
                    VALUES(sql_number(fold->bin.time_ns), sql_number(fold->bin.folds + 1)));
    return moved;
}
