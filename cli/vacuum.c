/* profctl vacuum: gives a store's free space back. */
#include "cli/daemon_link.h"
#include "cli/format.h"
#include "cli/options.h"
#include "cli/store_path.h"
#include "cli/verbs.h"
#include "store/upkeep.h"

#include <stdio.h>

static bool read_size(const char *path, StoreAccess access, int64_t *size_bytes, GError **error)
{
    g_autoptr(Store) store = store_open(path, access, error);
    StoreStatus status;
    if (!store || !store_read_status(store, &status, error))
        return false;
    *size_bytes = status.size_bytes;
    return true;
}

static bool vacuum(const char *path, StoreAccess access, const char *socket_option, GError **error)
{
    if (access == STORE_READ)
        return daemon_order(socket_option, &(Request){.kind = CONTROL_VACUUM}, error);
    g_autoptr(Store) store = store_open(path, STORE_WRITE, error);
    return store && store_vacuum(store, error);
}

int verb_vacuum(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .summary = "Removes what nothing refers to any more, and gives the space back.\n"
                   "Recording goes on meanwhile.",
    };
    g_auto(StoreOptions) options = {0};
    g_autofree GOptionEntry *entries = store_option_entries(&options);
    g_auto(GStrv) operands =
        options_parse(argv, &usage, (const GOptionEntry *[]){entries, NULL}, error);
    if (!operands)
        return 2;

    g_autofree char *path = store_path_choose(&options, error);
    if (!path)
        return 1;
    /* Only a writer upgrades a store of an older format. */
    StoreAccess access = daemon_has_store(options.socket, path) ? STORE_READ : STORE_WRITE;
    int64_t before_bytes, after_bytes;
    if (!read_size(path, access, &before_bytes, error) ||
        !vacuum(path, access, options.socket, error) ||
        !read_size(path, STORE_READ, &after_bytes, error))
        return 1;
    g_autofree char *before = format_size(before_bytes);
    g_autofree char *after = format_size(after_bytes);
    printf("The store took %s, and takes %s now\n", before, after);
    return 0;
}
