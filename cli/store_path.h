/* Which store a verb uses. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define LOCAL_STORE_PATH "profd.db"

typedef struct {
    char *db;
    char *socket;
} StoreOptions;

void store_options_clear(StoreOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoreOptions, store_options_clear)

/* --db and --socket, for options_parse(). The caller frees the table. */
GOptionEntry *store_option_entries(StoreOptions *options);

/* --db, else $PROFD_DB, else NULL. */
const char *store_path_given(const char *db_option);

/* That, else the running daemon's, else ./profd.db if it exists, else the system's. Fails if a
 * daemon runs and will not say, since any other store would be the wrong one. */
char *store_path_choose(const StoreOptions *options, GError **error);

/* Deletes a recording: through the daemon, if the store is the running daemon's. */
bool store_path_delete(const char *path, const char *socket_option, int64_t recording_id,
                       GError **error);
