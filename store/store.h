/* A profd store: one SQLite file in WAL mode, with a format version.
 *
 * Several processes may record into one store while others read it. A file that is refused (not a
 * database, another program's, from a newer release, read-only) is left exactly as it was.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Store Store;

typedef enum {
    STORE_READ,   /* needs no write access, and changes nothing: of an older format, it reads a copy
                   */
    STORE_WRITE,  /* migrates an older format */
    STORE_CREATE, /* as STORE_WRITE, and a missing or empty file becomes a new store */
} StoreAccess;

Store *store_open(const char *path, StoreAccess access, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

const char *store_path(const Store *store);

/* Makes this process the store's one always-on daemon until the store is closed, or says that
 * there is one already. Others may still record into it. */
bool store_claim_for_daemon(Store *store, GError **error);

/* Removes a recording and all that belongs to it. Refuses one that is still being written.
 * The file shrinks by what it took. */
bool store_delete_recording(Store *store, int64_t recording_id, GError **error);

/* The same, but it returns at once, and leaves the rows to retention's slices or to a vacuum. */
bool store_hide_recording(Store *store, int64_t recording_id, GError **error);
