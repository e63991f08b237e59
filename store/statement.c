/* SQLite's calls, with its errors in profd's words. */
#include "store/connection.h"

static bool is_out_of_space(sqlite3 *database)
{
    int code = sqlite3_errcode(database);
    int cause = sqlite3_system_errno(database);
    bool from_system = code == SQLITE_IOERR || code == SQLITE_CANTOPEN;
    return code == SQLITE_FULL ||
           (from_system && (cause == ENOSPC || cause == EDQUOT || cause == EFBIG));
}

bool store_fail(const Store *store, GError **error)
{
    const char *path = store->path;
    if (is_out_of_space(store->database))
        return fail(error, "no space left for %s; free some, or keep the store on another disk",
                    path);
    switch (sqlite3_errcode(store->database)) {
    case SQLITE_BUSY:
    case SQLITE_PROTOCOL:
        return fail(error, "%s is locked by another program; let that finish, and try again", path);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return fail(error, "%s is damaged; move it aside, and try sqlite3's .recover on it", path);
    case SQLITE_CANTOPEN:
        return fail(error,
                    "cannot open %s or the -wal and -shm files beside it; check their permissions",
                    path);
    case SQLITE_IOERR:
        return fail(error, "input or output failed on %s; check the disk", path);
    default:
        return fail(error, "%s: %s", path, sqlite3_errmsg(store->database));
    }
}

sqlite3_stmt *store_prepare(Store *store, const char *sql, GError **error)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL) != SQLITE_OK)
        store_fail(store, error);
    return statement;
}

int store_step(Store *store, sqlite3_stmt *statement, GError **error)
{
    int result = sqlite3_step(statement);
    if (result == SQLITE_ROW || result == SQLITE_DONE)
        return result == SQLITE_ROW;
    store_fail(store, error);
    return -1;
}

bool store_execute(Store *store, const char *sql, GError **error)
{
    return sqlite3_exec(store->database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           store_fail(store, error);
}

bool store_read_integer(Store *store, const char *sql, int64_t *value, GError **error)
{
    g_autoptr(sqlite3_stmt) statement = store_prepare(store, sql, error);
    if (!statement || store_step(store, statement, error) < 0)
        return false;
    *value = sqlite3_column_int64(statement, 0);
    return true;
}
