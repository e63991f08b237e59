#include "cli/record/cgroup.h"

#include "common/error.h"
#include "common/fd.h"
#include "common/files.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#define GROUP_PREFIX "profctl-"

enum {
    MAX_EVACUATIONS = 100,
    ABANDONED_AFTER_SECONDS = 60,
};

struct CommandGroup {
    char *parent;
    char *path;
    int fd;
};

static bool move_process(const char *group, const char *pid)
{
    g_autofree char *path = g_build_filename(group, "cgroup.procs", NULL);
    auto_fd fd = open(path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write(fd, pid, strlen(pid)) > 0;
}

static char *own_cgroup(void)
{
    g_autofree char *text = file_read("/proc/self/cgroup");
    const char *path = text_field(text, "0::");
    if (!path || !cgroup_mount())
        return NULL;
    return g_strdup_printf("%s%.*s", cgroup_mount(), (int)strcspn(path, "\n"), path);
}

/* A profctl that was killed leaves its group. The kernel refuses to remove one that is in use. */
static void remove_abandoned(const char *parent)
{
    g_autoptr(GDir) folder = g_dir_open(parent, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(parent, name, NULL);
        struct stat status;
        if (g_str_has_prefix(name, GROUP_PREFIX) && stat(path, &status) == 0 &&
            time(NULL) - status.st_mtime > ABANDONED_AFTER_SECONDS)
            rmdir(path);
    }
}

CommandGroup *command_group_new(pid_t pid)
{
    g_autofree char *parent = own_cgroup();
    if (!parent)
        return NULL;
    remove_abandoned(parent);
    g_autofree char *path = g_build_filename(parent, GROUP_PREFIX "XXXXXX", NULL);
    if (!g_mkdtemp_full(path, 0755))
        return NULL;

    g_autofree char *number = g_strdup_printf("%d", pid);
    auto_fd fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || !move_process(path, number)) {
        rmdir(path);
        return NULL;
    }
    CommandGroup *group = g_new(CommandGroup, 1);
    *group = (CommandGroup){g_steal_pointer(&parent), g_steal_pointer(&path), g_steal_fd(&fd)};
    return group;
}

void command_group_free(CommandGroup *group)
{
    for (int i = 0; i < MAX_EVACUATIONS && rmdir(group->path) < 0 && errno == EBUSY; i++) {
        g_autofree char *members = file_read("%s/cgroup.procs", group->path);
        for (char *rest = members, *pid; (pid = strsep(&rest, "\n")) && *pid;)
            move_process(group->parent, pid);
        g_usleep(1000); /* one that is exiting cannot be moved */
    }
    fd_clear(&group->fd);
    g_free(group->parent);
    g_free(group->path);
    g_free(group);
}

int command_group_fd(const CommandGroup *group)
{
    return group->fd;
}

bool cgroup_is_populated(int fd)
{
    /* The root has no such file, and a cgroup that is removed has none at all. */
    g_autofree char *events = file_read("/proc/self/fd/%d/cgroup.events", fd);
    return text_field_number(events, "populated ", faccessat(fd, "cgroup.procs", F_OK, 0) == 0);
}

static bool require_mount(GError **error)
{
    return cgroup_mount() || fail(error, "no cgroup v2 tree is mounted; record with --pid instead");
}

int cgroup_open(const char *path, GError **error)
{
    if (!require_mount(error))
        return -1;
    g_autofree char *given = g_canonicalize_filename(path, NULL);
    g_autofree char *full = g_str_has_prefix(given, "/sys/fs/cgroup")
                                ? g_steal_pointer(&given)
                                : g_build_filename(cgroup_mount(), path, NULL);
    int fd = open(full, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        fail(error, "there is no cgroup %s (%s); systemd-cgls lists them", full, g_strerror(errno));
    return fd;
}

/* Level by level, so that the system's unit comes before a user's or a container's. */
int cgroup_open_unit(const char *name, GError **error)
{
    if (!require_mount(error))
        return -1;
    g_autofree char *service = g_strconcat(name, ".service", NULL);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folders, g_strdup(cgroup_mount()));
    for (size_t i = 0; i < folders->len; i++) {
        g_autoptr(GDir) folder = g_dir_open(folders->pdata[i], 0, NULL);
        for (const char *entry; folder && (entry = g_dir_read_name(folder));) {
            g_autofree char *path = g_build_filename(folders->pdata[i], entry, NULL);
            if (!g_file_test(path, G_FILE_TEST_IS_DIR))
                continue;
            const char *unit = entry + (*entry == '_'); /* systemd's escape */
            if (g_str_equal(unit, name) || g_str_equal(unit, service))
                return cgroup_open(path, error);
            g_ptr_array_add(folders, g_steal_pointer(&path));
        }
    }
    fail(error, "no unit named %s is running; systemctl list-units shows those that are", name);
    return -1;
}
