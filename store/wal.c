/* The write-ahead log. It grows for as long as a reader holds an older view of the store. */
#include "store/connection.h"

#include <inttypes.h>
#include <sys/stat.h>

const char *store_wal_path(const Store *store)
{
    return sqlite3_filename_wal(sqlite3_db_filename(store->database, "main"));
}

int64_t store_wal_size_bytes(const Store *store)
{
    struct stat status;
    return stat(store_wal_path(store), &status) == 0 ? status.st_size : 0;
}

void store_empty_wal(Store *store)
{
    sqlite3_busy_timeout(store->database, 0);
    sqlite3_wal_checkpoint_v2(store->database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(store->database, STORE_PATIENCE_MS);
}

void store_limit_wal(Store *store, int64_t size_bytes)
{
    g_autofree char *pragma = g_strdup_printf("PRAGMA journal_size_limit = %" PRId64, size_bytes);
    store_execute(store, pragma, NULL);
    sqlite3_wal_autocheckpoint(store->database, MAX(size_bytes / STORE_PAGE_BYTES, 1));
}
