/* The inside of a Store, for the files that open it and write to it. */
#pragma once

#include "store/internal.h"

/* How long a call waits for another process's transaction, unless it says otherwise. */
#define STORE_PATIENCE_MS 10000

struct Store {
    char *path;
    sqlite3 *database;
    GHashTable *statements; /* by name, prepared on first use: see transaction.h */
    bool accepted;          /* it is a store that this release may write to */
};

/* The write-ahead log's path. The file may not exist. */
const char *store_wal_path(const Store *store);
