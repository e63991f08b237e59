#include "cli/store_path.h"

#include "cli/daemon_link.h"
#include "common/error.h"
#include "store/store.h"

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

const char *store_path_given(const char *db_option)
{
    const char *from_environment = g_getenv("PROFD_DB");
    if (db_option)
        return db_option;
    return from_environment && *from_environment ? from_environment : NULL;
}

char *store_path_choose(const StoreOptions *options, GError **error)
{
    if (store_path_given(options->db))
        return g_strdup(store_path_given(options->db));
    g_auto(DaemonStatus) status = {0};
    g_autoptr(GError) refusal = NULL;
    if (daemon_read_status(options->socket, &status, &refusal))
        return g_steal_pointer(&status.store_path);
    if (refusal) {
        fail(error, "%s, or name a store with --db", refusal->message);
        return NULL;
    }
    return g_strdup(g_file_test(LOCAL_STORE_PATH, G_FILE_TEST_EXISTS) ? LOCAL_STORE_PATH
                                                                      : DEFAULT_STORE_PATH);
}

bool store_path_delete(const char *path, const char *socket_option, int64_t recording_id,
                       GError **error)
{
    if (daemon_has_store(socket_option, path))
        return daemon_order(
            socket_option, &(Request){.kind = CONTROL_DELETE, .recording_id = recording_id}, error);
    g_autoptr(Store) store = store_open(path, STORE_WRITE, error);
    return store && store_delete_recording(store, recording_id, error);
}
