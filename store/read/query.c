#include "store/read/query.h"

#include "store/read/column.h"

struct Query {
    Store *store;
    sqlite3_stmt *statement;
    GPtrArray *names;
    bool denied; /* SQLite does not always report that as SQLITE_AUTH */
};

static bool pragma_only_reads(const char *name, const char *argument)
{
    static const char *const inspections[] = {
        "table_info",  "table_xinfo",     "table_list",  "index_list", "index_info",
        "index_xinfo", "integrity_check", "quick_check", NULL,
    };
    static const char *const settings[] = {
        "application_id", "user_version",    "page_count",    "page_size",
        "freelist_count", "compile_options", "function_list", NULL,
    };
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_strv_contains(inspections, lower) || (!argument && g_strv_contains(settings, lower));
}

static bool only_reads(int action, const char *first, const char *second)
{
    switch (action) {
    case SQLITE_SELECT:
    case SQLITE_READ:
    case SQLITE_RECURSIVE:
    case SQLITE_FUNCTION:
        return true;
    case SQLITE_PRAGMA:
        return pragma_only_reads(first, second);
    case SQLITE_UPDATE:
        /* SQLite asks this when it declares a table-valued function such as json_each(). */
        return g_str_equal(first, "sqlite_master");
    default:
        return false;
    }
}

static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database G_GNUC_UNUSED, const char *view G_GNUC_UNUSED)
{
    if (only_reads(action, first, second))
        return SQLITE_OK;
    ((Query *)context)->denied = true;
    return SQLITE_DENY;
}

static bool fail_not_read_only(GError **error)
{
    return fail(error, "sql only reads the store; use SELECT, or profctl delete for a recording");
}

static bool fail_query(const Query *query, GError **error)
{
    sqlite3 *database = store_database(query->store);
    if (query->denied)
        return fail_not_read_only(error);
    if (sqlite3_errcode(database) == SQLITE_ERROR || sqlite3_errcode(database) == SQLITE_SCHEMA)
        return fail(error, "%s; profctl sql --help lists the views", sqlite3_errmsg(database));
    return store_fail(query->store, error);
}

static bool prepare(Query *query, const char *sql, GError **error)
{
    sqlite3 *database = store_database(query->store);
    const char *rest = NULL;
    if (sqlite3_prepare_v2(database, sql, -1, &query->statement, &rest) != SQLITE_OK)
        return fail_query(query, error);
    if (!query->statement)
        return fail_usage(error, "the query is empty; try \"SELECT * FROM recordings\"");
    if (!sqlite3_stmt_readonly(query->statement))
        return fail_not_read_only(error);

    g_autoptr(sqlite3_stmt) next = NULL;
    if (sqlite3_prepare_v2(database, rest, -1, &next, NULL) != SQLITE_OK || next)
        return fail_usage(error, "sql takes one statement; run it once for each");
    return true;
}

static void name_columns(Query *query)
{
    for (int column = 0; column < sqlite3_column_count(query->statement); column++) {
        g_autofree char *base =
            g_utf8_make_valid(sqlite3_column_name(query->statement, column), -1);
        char *name = g_strdup(base);
        for (int n = 2; g_ptr_array_find_with_equal_func(query->names, name, g_str_equal, NULL);
             n++) {
            g_free(name);
            name = g_strdup_printf("%s:%d", base, n);
        }
        g_ptr_array_add(query->names, name);
    }
    g_ptr_array_add(query->names, NULL);
}

Query *query_new(Store *store, const char *sql, GError **error)
{
    g_autoptr(Query) query = g_new0(Query, 1);
    query->store = store;
    query->names = g_ptr_array_new_with_free_func(g_free);
    sqlite3_set_authorizer(store_database(store), authorize, query);
    if (!prepare(query, sql, error))
        return NULL;
    name_columns(query);
    return g_steal_pointer(&query);
}

void query_free(Query *query)
{
    sqlite3_finalize(query->statement);
    sqlite3_set_authorizer(store_database(query->store), NULL, NULL);
    g_ptr_array_unref(query->names);
    g_free(query);
}

const char *const *query_column_names(const Query *query)
{
    return (const char *const *)query->names->pdata;
}

int query_step(Query *query, GError **error)
{
    int result = sqlite3_step(query->statement);
    if (result == SQLITE_ROW || result == SQLITE_DONE)
        return result == SQLITE_ROW;
    fail_query(query, error);
    return -1;
}

static char *blob_digits(sqlite3_stmt *row, int column)
{
    const uint8_t *bytes = sqlite3_column_blob(row, column);
    GString *digits = g_string_new(NULL);
    for (int i = 0; i < sqlite3_column_bytes(row, column); i++)
        g_string_append_printf(digits, "%02x", bytes[i]);
    return g_string_free(digits, false);
}

QueryValue query_value(const Query *query, int column)
{
    sqlite3_stmt *row = query->statement;
    QueryValue value = {.type = VALUE_TEXT};
    switch (sqlite3_column_type(row, column)) {
    case SQLITE_NULL:
        return (QueryValue){.type = VALUE_NULL};
    case SQLITE_BLOB:
        return (QueryValue){.type = VALUE_TEXT, .text = blob_digits(row, column)};
    case SQLITE_INTEGER:
        value = (QueryValue){.type = VALUE_INTEGER, .integer = sqlite3_column_int64(row, column)};
        break;
    case SQLITE_FLOAT:
        value = (QueryValue){.type = VALUE_REAL, .real = sqlite3_column_double(row, column)};
        break;
    default:
        break;
    }
    value.text = column_text(row, column);
    return value;
}
