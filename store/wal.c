/* The write-ahead log. It grows for as long as a reader holds an older view of the store. A
 * checkpoint cannot be done in slices, so a long one gets a thread and a connection of its own. */
#include "store/connection.h"

#include <inttypes.h>
#include <sys/stat.h>

#define LONG_CHECKPOINT_PAGES (2 * STORE_WAL_BYTES / STORE_PAGE_BYTES)

/* The -shm file, as SQLite's "WAL-mode File Format" lays it out. */
#define INDEX_REGION_BYTES 32768
#define FIRST_READ_LOCK 3

typedef struct {
    uint32_t before_pages[4];
    uint32_t pages;
    uint32_t before_moved[19];
    uint32_t moved_pages;
    uint32_t before_movable[7];
    uint32_t movable_pages; /* what readers allowed the last checkpoint to move */
} IndexHeader;

const char *store_wal_path(const Store *store)
{
    return sqlite3_filename_wal(sqlite3_db_filename(store_file_connection(store), "main"));
}

int64_t store_wal_size_bytes(const Store *store)
{
    struct stat status;
    return stat(store_wal_path(store), &status) == 0 ? status.st_size : 0;
}

/* Through SQLite's mapping: closing a descriptor of our own would drop this process's locks. */
static IndexHeader read_index(const Store *store)
{
    sqlite3_file *file = store_database_file(store);
    volatile void *region = NULL;
    if (store_wal_size_bytes(store) > 0)
        file->pMethods->xShmMap(file, 0, INDEX_REGION_BYTES, false, &region);
    return region ? *(volatile IndexHeader *)region : (IndexHeader){0};
}

static bool may_have_reader(const Store *store)
{
    sqlite3_file *file = store_database_file(store);
    int count = SQLITE_SHM_NLOCK - FIRST_READ_LOCK;
    if (file->pMethods->xShmLock(file, FIRST_READ_LOCK, count,
                                 SQLITE_SHM_LOCK | SQLITE_SHM_EXCLUSIVE) != SQLITE_OK)
        return true;
    file->pMethods->xShmLock(file, FIRST_READ_LOCK, count,
                             SQLITE_SHM_UNLOCK | SQLITE_SHM_EXCLUSIVE);
    return false;
}

bool store_wal_is_pinned(const Store *store)
{
    IndexHeader index = read_index(store);
    return (int64_t)index.pages - index.movable_pages > LONG_CHECKPOINT_PAGES &&
           may_have_reader(store);
}

static void *run_checkpointer(void *context)
{
    Store *store = context;
    sqlite3 *database = NULL;
    int persist = 1;
    if (sqlite3_open_v2(sqlite3_db_filename(store->database, "main"), &database,
                        SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK) {
        sqlite3_file_control(database, "main", SQLITE_FCNTL_PERSIST_WAL, &persist);
        sqlite3_db_config(database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        sqlite3_exec(database, "PRAGMA wal_checkpoint(PASSIVE)", NULL, NULL, NULL);
    }
    sqlite3_close(database);
    g_atomic_int_set(&store->checkpointer_done, true);
    return NULL;
}

static void join_checkpointer(Store *store)
{
    if (store->checkpointer)
        g_thread_join(g_steal_pointer(&store->checkpointer));
    store->checkpointer_done = false;
}

/* False if the checkpoint is the caller's to do. */
static bool checkpoint_in_background(Store *store)
{
    if (store->checkpointer && !g_atomic_int_get(&store->checkpointer_done))
        return true;
    join_checkpointer(store);
    IndexHeader index = read_index(store);
    if ((int64_t)index.pages - index.moved_pages > LONG_CHECKPOINT_PAGES)
        store->checkpointer = g_thread_try_new("checkpoint", run_checkpointer, store, NULL);
    return store->checkpointer != NULL;
}

void store_finish_wal(Store *store)
{
    join_checkpointer(store);
    sqlite3_busy_timeout(store->database, 0);
    sqlite3_wal_checkpoint_v2(store->database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(store->database, STORE_PATIENCE_MS);
}

void store_empty_wal(Store *store)
{
    if (!checkpoint_in_background(store))
        store_finish_wal(store);
}

static int on_commit(void *context, sqlite3 *database, const char *name, int wal_pages)
{
    Store *store = context;
    if (wal_pages >= store->wal_limit_pages && !checkpoint_in_background(store))
        sqlite3_wal_checkpoint_v2(database, name, SQLITE_CHECKPOINT_PASSIVE, NULL, NULL);
    return SQLITE_OK;
}

void store_limit_wal(Store *store, int64_t size_bytes)
{
    g_autofree char *pragma = g_strdup_printf("PRAGMA journal_size_limit = %" PRId64, size_bytes);
    store_execute(store, pragma, NULL);
    store->wal_limit_pages = size_bytes / STORE_PAGE_BYTES;
    sqlite3_wal_hook(store->database, on_commit, store);
}
