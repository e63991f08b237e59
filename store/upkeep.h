/* A store as a whole: its state, and giving space back. */
#pragma once

#include "store/store.h"

typedef struct {
    int64_t size_bytes; /* of the database, without its log */
    int64_t free_bytes; /* the part of that which holds nothing */
    int64_t wal_size_bytes;
    bool wal_pinned;    /* the log has outgrown its usual size, and a reader still needs it */
    int64_t recordings; /* not counting the always-on profile */
    int64_t oldest_ns;  /* how far back the always-on profile goes; 0 if it is empty */
    int64_t newest_ns;  /* when it was last written; 0 likewise */
} StoreStatus;

/* Needs no write access. */
bool store_read_status(Store *store, StoreStatus *status, GError **error);

/* Finishes deletions that were cut short, collects garbage unless a daemon is in charge of that,
 * and cuts the free pages off the file. Others can write meanwhile, and it needs no spare disk
 * space beyond the log's. It can take long: a daemon calls retention_request_vacuum() instead. */
bool store_vacuum(Store *store, GError **error);
