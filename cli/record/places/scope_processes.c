/* Finds the binaries of running processes in /proc. */
#include "cli/record/places/scope.h"

#include "common/error.h"
#include "common/fd.h"
#include "common/files.h"
#include "symbolizer/debug_open.h"

#include <inttypes.h>

#define DELETED_SUFFIX " (deleted)"

/* A leader that has exited shows no mappings, so any thread may have to serve. */
static char *read_maps(pid_t pid, char **folder)
{
    g_autofree char *tasks_path = g_strdup_printf("/proc/%d/task", pid);
    g_autoptr(GDir) tasks = g_dir_open(tasks_path, 0, NULL);
    for (const char *tid; tasks && (tid = g_dir_read_name(tasks));) {
        g_autofree char *maps = file_read("/proc/%s/maps", tid);
        if (maps && *maps) {
            *folder = g_strconcat("/proc/", tid, NULL);
            return g_steal_pointer(&maps);
        }
    }
    return NULL;
}

static int open_if_same(const char *path, uint64_t inode)
{
    struct stat status;
    auto_fd fd = debug_open_directly(path, NULL);
    return fd >= 0 && fstat(fd, &status) == 0 && status.st_ino == inode ? g_steal_fd(&fd) : -1;
}

/* Only root may open map_files, which also reaches a library that has been deleted. */
static int open_mapped(const char *folder, const char *range, const char *path, uint64_t inode)
{
    char *end;
    uint64_t start = g_ascii_strtoull(range, &end, 16);
    g_autofree char *mapped = g_strdup_printf("%s/map_files/%" PRIx64 "-%" PRIx64, folder, start,
                                              g_ascii_strtoull(end + 1, NULL, 16));
    g_autofree char *named = g_strconcat(folder, "/root", path, NULL);
    g_autofree char *program = g_strconcat(folder, "/exe", NULL);
    int fd = debug_open_directly(mapped, NULL);
    if (fd < 0)
        fd = open_if_same(named, inode);
    return fd < 0 ? open_if_same(program, inode) : fd;
}

static char *foreign_root(const char *folder)
{
    g_autofree char *link = g_strconcat(folder, "/ns/mnt", NULL);
    g_autofree char *theirs = g_file_read_link(link, NULL),
                    *ours = g_file_read_link("/proc/self/ns/mnt", NULL);
    return g_strcmp0(theirs, ours) != 0 ? g_strconcat(folder, "/root", NULL) : NULL;
}

static char *path_in_maps(const char *text)
{
    GString *path = g_string_new(text + strspn(text, " "));
    if (g_str_has_suffix(path->str, DELETED_SUFFIX))
        g_string_truncate(path, path->len - strlen(DELETED_SUFFIX));
    g_string_replace(path, "\\012", "\n", 0);
    return g_string_free(path, false);
}

/* `seen` has the devices and inodes so far. */
static bool add_process(Scope *scope, pid_t pid, GHashTable *seen)
{
    enum {
        RANGE,
        RIGHTS,
        OFFSET,
        DEVICE,
        INODE,
        PATH,
        FIELD_COUNT
    };
    g_autofree char *folder = NULL, *maps = read_maps(pid, &folder);
    g_autofree char *root = maps ? foreign_root(folder) : NULL;
    for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
        g_auto(GStrv) fields = g_strsplit(line, " ", FIELD_COUNT);
        if (g_strv_length(fields) < FIELD_COUNT || !strchr(fields[RIGHTS], 'x'))
            continue;
        uint64_t inode = g_ascii_strtoull(fields[INODE], NULL, 10);
        if (!inode || !g_hash_table_add(seen, g_strjoin(" ", fields[DEVICE], fields[INODE], NULL)))
            continue;
        g_autofree char *path = path_in_maps(fields[PATH]);
        ScopeBinary *binary =
            scope_add(scope, open_mapped(folder, fields[RANGE], path, inode), path, root);
        if (binary)
            binary->is_in_target = true;
    }
    return maps != NULL;
}

bool scope_add_processes(Scope *scope, const GArray *pids, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool has_any = false;
    for (size_t i = 0; i < pids->len; i++)
        has_any |= add_process(scope, g_array_index(pids, pid_t, i), seen);
    return has_any ||
           fail(error, "cannot see what the target has mapped, since it has ended or is not yours; "
                       "use sudo to probe another user's process");
}
