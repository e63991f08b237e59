/* The inside of a Store, for the files that open it and write to it. */
#pragma once

#include "store/internal.h"

/* How long a call waits for another process's transaction, unless it says otherwise. */
#define STORE_PATIENCE_MS 10000
/* The same for calls that the daemon makes from its event loop, and can make again later. */
#define STORE_BRIEF_WAIT_MS 20

/* SQLite's default. */
#define STORE_PAGE_BYTES 4096
/* The log is checkpointed at this size, and cut back to it. */
#define STORE_WAL_BYTES (INT64_C(4) << 20)

struct Store {
    char *path;
    sqlite3 *database;
    sqlite3 *original; /* the file itself, where `database` is a reader's upgraded copy; or NULL */
    GHashTable *statements; /* by name, prepared on first use: see session.h */
    void (*take)(sqlite3_value **row, void *context); /* see session_scan() */
    void *take_context;
    bool accepted;    /* it is a store that this release may write to */
    int daemon_claim; /* a descriptor, or -1 */
    int64_t wal_limit_pages;
    GThread *checkpointer; /* works off a long log; NULL if none was started */
    int checkpointer_done; /* atomic */
    /* Added to the caller's keys, which mean nothing to the next process that opens the store. */
    uint64_t key_salt;
    uint64_t highest_process_key; /* of those that may have been stored */
    /* The always-on profile's, shared by its writer and retention. NULL if there is none. */
    struct Catalog *continuous_catalog;
    struct RecordingWriter *continuous_writer;
};

static inline sqlite3 *store_file_connection(const Store *store)
{
    return store->original ?: store->database;
}

sqlite3_file *store_database_file(const Store *store);

/* The write-ahead log's path. The file may not exist. */
const char *store_wal_path(const Store *store);
int64_t store_wal_size_bytes(const Store *store);

/* Whether a reader keeps much of the log from being moved into the database. Without write access
 * this is as of the last attempt to move it. */
bool store_wal_is_pinned(const Store *store);

/* Moves the log into the database and cuts it to nothing, unless somebody is using it. A long log
 * is moved in the background, and cut by a later call. */
void store_empty_wal(Store *store);

/* The same, however long it takes. */
void store_finish_wal(Store *store);
void store_limit_wal(Store *store, int64_t size_bytes);
