#include "daemon/units.h"

#include "common/fd.h"
#include "common/files.h"

#include <fcntl.h>

enum {
    MAX_CACHED = 4096,
    CONTAINER_ID_DIGITS = 64,
};

struct Units {
    int mount_fd;
    GHashTable *names; /* by cgroup id */
};

static bool is_unit(const char *name)
{
    static const char *const kinds[] = {".service", ".scope", ".socket", ".mount", ".swap"};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_has_suffix(name, kinds[i]))
            return true;
    return false;
}

char *unit_of_cgroup_path(const char *path)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    const char *manager = NULL;
    for (char **name = names; *name; name++) {
        if (!manager && g_pattern_match_simple("user@*.service", *name))
            manager = *name;
        else if (manager && g_str_equal(*name, "init.scope"))
            break;
        else if (is_unit(*name))
            return g_strdup(*name + (**name == '_')); /* systemd's escape */
        else if (strspn(*name, "0123456789abcdef") == CONTAINER_ID_DIGITS)
            return g_strdup_printf("container-%.12s", *name);
    }
    return g_strdup(manager);
}

Units *units_new(void)
{
    Units *units = g_new(Units, 1);
    units->mount_fd = cgroup_mount() ? open(cgroup_mount(), O_RDONLY | O_CLOEXEC) : -1;
    units->names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return units;
}

void units_free(Units *units)
{
    fd_clear(&units->mount_fd);
    g_hash_table_unref(units->names);
    g_free(units);
}

/* A cgroup's id is its file handle. */
static char *cgroup_path(const Units *units, uint64_t cgroup_id)
{
    const int kernfs_handle = 0xfe;
    g_autofree struct file_handle *handle = g_malloc(sizeof *handle + sizeof cgroup_id);
    handle->handle_bytes = sizeof cgroup_id;
    handle->handle_type = kernfs_handle;
    memcpy(handle->f_handle, &cgroup_id, sizeof cgroup_id);
    auto_fd fd = open_by_handle_at(units->mount_fd, handle, O_PATH | O_CLOEXEC);
    g_autofree char *link = fd_link(fd);
    return fd >= 0 ? g_file_read_link(link, NULL) : NULL;
}

const char *units_find(Units *units, uint64_t cgroup_id)
{
    void *key = GSIZE_TO_POINTER(cgroup_id);
    char *unit = NULL;
    if (g_hash_table_lookup_extended(units->names, key, NULL, (void **)&unit))
        return unit;

    if (g_hash_table_size(units->names) >= MAX_CACHED)
        g_hash_table_remove_all(units->names);
    g_autofree char *path = cgroup_path(units, cgroup_id);
    unit = path ? unit_of_cgroup_path(path) : NULL;
    g_hash_table_insert(units->names, key, unit);
    return unit;
}
