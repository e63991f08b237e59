#include "store/session.h"

#include "common/embed.h"

#include <string.h>

EMBED_TEXT(catalog_sql, "store/sql/catalog.sql");
EMBED_TEXT(recording_sql, "store/sql/recording.sql");
EMBED_TEXT(discard_sql, "store/sql/discard.sql");
EMBED_TEXT(retention_sql, "store/sql/retention.sql");
EMBED_TEXT(collection_sql, "store/sql/collection.sql");
EMBED_TEXT(block_sql, "store/sql/block.sql");
EMBED_TEXT(probes_sql, "store/sql/probes.sql");

/* A statement follows the line "-- name: NAME", and ends at its semicolon. */
static const char *find_text(const char *name)
{
    static const char *const files[] = {catalog_sql,    recording_sql, discard_sql, retention_sql,
                                        collection_sql, block_sql,     probes_sql};
    g_autofree char *marker = g_strdup_printf("-- name: %s\n", name);
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        const char *text = strstr(files[i], marker);
        if (text)
            return text;
    }
    g_error("no SQL statement is named %s", name);
}

static void note_failure(Session *session)
{
    session->busy = sqlite3_errcode(session->store->database) == SQLITE_BUSY;
    store_fail(session->store, &session->error);
}

Session session_read(Store *store, int64_t recording_id)
{
    return (Session){.store = store, .recording_id = recording_id};
}

Session session_begin(Store *store, int64_t recording_id, int wait_ms)
{
    Session session = session_read(store, recording_id);
    sqlite3_busy_timeout(store->database, wait_ms);
    session_run(&session, "begin", NO_VALUES);
    sqlite3_busy_timeout(store->database, STORE_PATIENCE_MS);
    session.in_transaction = !session.error;
    return session;
}

bool session_end(Session *session, GError **error)
{
    if (session->in_transaction)
        session_run(session, "commit", NO_VALUES);
    if (!session->error)
        return true;
    /* This fails where SQLite has rolled back by itself. */
    if (session->in_transaction)
        store_execute(session->store, "ROLLBACK", NULL);
    g_propagate_error(error, g_steal_pointer(&session->error));
    return false;
}

static int bind_value(sqlite3_stmt *statement, int index, const Value *value)
{
    switch (value->kind) {
    case VALUE_NUMBER:
        return sqlite3_bind_int64(statement, index, value->number);
    case VALUE_TEXT:
        return sqlite3_bind_text(statement, index, g_utf8_make_valid(value->text, -1), -1, g_free);
    case VALUE_PACKED:
        return sqlite3_bind_text(statement, index, value->text, -1, SQLITE_STATIC);
    case VALUE_BLOB:
        return sqlite3_bind_blob64(statement, index, g_bytes_get_data(value->blob, NULL),
                                   g_bytes_get_size(value->blob), SQLITE_TRANSIENT);
    default:
        return sqlite3_bind_null(statement, index);
    }
}

sqlite3_stmt *session_query(Session *session, const char *name, Values values)
{
    if (session->error)
        return NULL;
    Store *store = session->store;
    sqlite3_stmt *statement = g_hash_table_lookup(store->statements, name);
    if (!statement) {
        statement = store_prepare(store, find_text(name), &session->error);
        if (!statement)
            return NULL;
        g_hash_table_insert(store->statements, (char *)name, statement);
    }
    size_t parameters = sqlite3_bind_parameter_count(statement);
    if (parameters > 0)
        sqlite3_bind_int64(statement, 1, session->recording_id);
    for (size_t i = 0; i < values.count && i + 2 <= parameters; i++) {
        if (bind_value(statement, i + 2, &values.items[i]) != SQLITE_OK) {
            note_failure(session);
            return NULL;
        }
    }
    return statement;
}

bool session_next(Session *session, sqlite3_stmt *query)
{
    if (!session->error) {
        int result = sqlite3_step(query);
        if (result == SQLITE_ROW)
            return true;
        if (result != SQLITE_DONE)
            note_failure(session);
    }
    sqlite3_reset(query);
    return false;
}

int64_t session_run(Session *session, const char *name, Values values)
{
    sqlite3_stmt *statement = session_query(session, name, values);
    while (session_next(session, statement))
        continue;
    return session->error ? 0 : sqlite3_changes64(session->store->database);
}

static void copy_columns(sqlite3_stmt *query, int64_t *columns, int count)
{
    for (int i = 0; i < count; i++)
        columns[i] = sqlite3_column_int64(query, i);
}

bool session_row(Session *session, const char *name, Values values, int64_t *columns, int count)
{
    sqlite3_stmt *query = session_query(session, name, values);
    if (!session_next(session, query))
        return false;
    copy_columns(query, columns, count);
    sqlite3_reset(query);
    return true;
}

int64_t session_value(Session *session, const char *name, Values values)
{
    int64_t value = 0;
    session_row(session, name, values, &value, 1);
    return value;
}

GArray *session_rows(Session *session, const char *name, Values values, size_t row_bytes)
{
    GArray *rows = g_array_new(false, false, row_bytes);
    sqlite3_stmt *query = session_query(session, name, values);
    while (session_next(session, query)) {
        g_array_set_size(rows, rows->len + 1);
        void *row = rows->data + (rows->len - 1) * row_bytes;
        copy_columns(query, row, row_bytes / sizeof(int64_t));
    }
    return rows;
}

static void take_row(sqlite3_context *call, int count G_GNUC_UNUSED, sqlite3_value **row)
{
    const Store *store = sqlite3_user_data(call);
    store->take(row, store->take_context);
}

void session_scan(Session *session, const char *name, Values values, RowTaker take, void *context)
{
    Store *store = session->store;
    if (session->error)
        return;
    if (!store->take &&
        sqlite3_create_function(store->database, "take", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, store,
                                NULL, take_row, sqlite3_result_null) != SQLITE_OK) {
        note_failure(session);
        return;
    }
    store->take = take;
    store->take_context = context;
    session_run(session, name, values);
}
