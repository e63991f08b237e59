/* Which store a verb uses. */
#pragma once

#include <glib.h>

typedef struct {
    char *db;
    char *socket;
} StoreOptions;

void store_options_clear(StoreOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StoreOptions, store_options_clear)

/* --db and --socket, for options_parse(). The caller frees the table. */
GOptionEntry *store_option_entries(StoreOptions *options);

/* --db, else $PROFD_DB, else ./profd.db if it exists, else the system's. Either option may be
 * NULL. */
char *store_path_choose(const char *db_option, const char *socket_option);
