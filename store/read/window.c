#include "store/read/window.h"

#include "store/session.h"

/* Reading so many neighbouring stacks costs about as much as seeking a few. */
#define BATCH_STACKS 32

typedef struct {
    Session session;
    IdSet *used[READ_TABLE_COUNT];
    GTree *batches; /* the numbers of those with a used stack that has not been read */
} Search;

static int compare_numbers(const void *one, const void *other)
{
    size_t a = GPOINTER_TO_SIZE(one);
    size_t b = GPOINTER_TO_SIZE(other);
    return (a > b) - (a < b);
}

static void use_stack(Search *search, int64_t id, int64_t known_batch)
{
    id_set_add(search->used[STACKS], id);
    if (id / BATCH_STACKS != known_batch)
        g_tree_insert(search->batches, GSIZE_TO_POINTER(id / BATCH_STACKS), NULL);
}

static void follow_totals(Search *search, TimeRange range)
{
    sqlite3_stmt *row = session_query(&search->session, "window_totals",
                                      VALUES(sql_number(range.start_ns), sql_number(range.end_ns)));
    for (int64_t batch = -1; session_next(&search->session, row);) {
        int64_t stack_id = sqlite3_column_int64(row, 0);
        use_stack(search, stack_id, batch);
        batch = stack_id / BATCH_STACKS;
        id_set_add(search->used[THREADS], sqlite3_column_int64(row, 1));
    }
}

/* From the highest id down, since callers have lower ones. */
static void follow_stacks(Search *search)
{
    for (GTreeNode *last; (last = g_tree_node_last(search->batches));) {
        int64_t batch = GPOINTER_TO_SIZE(g_tree_node_key(last));
        g_tree_remove(search->batches, g_tree_node_key(last));
        sqlite3_stmt *row = session_query(
            &search->session, "window_stacks",
            VALUES(sql_number(batch * BATCH_STACKS), sql_number((batch + 1) * BATCH_STACKS - 1)));
        while (session_next(&search->session, row)) {
            if (!id_set_contains(search->used[STACKS], sqlite3_column_int64(row, 0)))
                continue;
            id_set_add(search->used[LOCATIONS], sqlite3_column_int64(row, 2));
            int64_t callers_id = sqlite3_column_int64(row, 1);
            if (callers_id > 0)
                use_stack(search, callers_id, batch);
        }
    }
}

static void follow_locations(Search *search)
{
    static const TableName columns[] = {MODULES, FUNCTIONS, FILES};
    g_autoptr(GArray) ranges = id_set_ranges(search->used[LOCATIONS], 0);
    for (guint i = 0; i < ranges->len; i++) {
        IdRange ids = g_array_index(ranges, IdRange, i);
        sqlite3_stmt *row = session_query(&search->session, "window_names",
                                          VALUES(sql_number(ids.first), sql_number(ids.last)));
        while (session_next(&search->session, row))
            for (size_t column = 0; column < G_N_ELEMENTS(columns); column++)
                id_set_add(search->used[columns[column]], sqlite3_column_int64(row, column));
    }
}

static Window *whole_window(TimeRange range)
{
    const IdRange all = {1, (INT64_C(1) << STORE_ID_BITS) - 1};
    Window *window = g_new(Window, 1);
    window->range = range;
    for (TableName table = 0; table < READ_TABLE_COUNT; table++)
        window->ids[table] = g_array_append_val(g_array_new(false, false, sizeof all), all);
    return window;
}

Window *window_find(Store *store, const Recording *recording, TimeRange range, GError **error)
{
    if (!recording->continuous)
        return whole_window(ALL_TIME);
    if (range.start_ns <= recording->start_ns && range.end_ns >= recording->end_ns)
        return whole_window(range);

    g_autoptr(GTree) batches = g_tree_new(compare_numbers);
    Search search = {.session = session_read(store, recording->id), .batches = batches};
    for (TableName table = 0; table < READ_TABLE_COUNT; table++)
        search.used[table] = id_set_new();
    follow_totals(&search, range);
    follow_stacks(&search);
    follow_locations(&search);

    Window *window = g_new(Window, 1);
    window->range = range;
    for (TableName table = 0; table < READ_TABLE_COUNT; table++) {
        window->ids[table] = id_set_ranges(search.used[table], table == STACKS ? BATCH_STACKS : 0);
        id_set_free(search.used[table]);
    }
    if (!session_end(&search.session, error))
        g_clear_pointer(&window, window_free);
    return window;
}

void window_free(Window *window)
{
    for (TableName table = 0; table < READ_TABLE_COUNT; table++)
        g_array_unref(window->ids[table]);
    g_free(window);
}
