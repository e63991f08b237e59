#include "cli/store_path.h"

#define LOCAL_STORE "profd.db"
#define SYSTEM_STORE "/var/lib/profd/profd.db"

void store_options_clear(StoreOptions *options)
{
    g_free(options->db);
    g_free(options->socket);
}

GOptionEntry *store_option_entries(StoreOptions *options)
{
    const GOptionEntry entries[] = {
        {"db", 0, 0, G_OPTION_ARG_FILENAME, &options->db, "The store", "FILE"},
        {"socket", 0, 0, G_OPTION_ARG_FILENAME, &options->socket, "The daemon's control socket",
         "PATH"},
        G_OPTION_ENTRY_NULL,
    };
    return g_memdup2(entries, sizeof entries);
}

char *store_path_choose(const char *db_option, const char *socket_option G_GNUC_UNUSED)
{
    const char *from_environment = g_getenv("PROFD_DB");
    if (db_option)
        return g_strdup(db_option);
    if (from_environment && *from_environment)
        return g_strdup(from_environment);
    return g_strdup(g_file_test(LOCAL_STORE, G_FILE_TEST_EXISTS) ? LOCAL_STORE : SYSTEM_STORE);
}
