#include "daemon/probes/tracefs.h"

#include "common/error.h"
#include "common/fd.h"
#include "common/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/vfs.h>

#define MOUNT_POINT "/sys/kernel/tracing"
#define GROUP "profd"
#define NAME GROUP "/p%" PRIu64

struct Definition {
    int root;
    int list; /* uprobe_events */
    uint64_t number;
    uint64_t id;
};

/* The mount is attached nowhere, and ends with its descriptor. */
static int mount_privately(void)
{
    auto_fd context = fsopen("tracefs", FSOPEN_CLOEXEC);
    if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
        return -1;
    return fsmount(context, FSMOUNT_CLOEXEC, 0);
}

/* Without O_APPEND or with O_TRUNC, this would remove everyone's definitions. */
static int open_list(int root)
{
    return openat(root, "uprobe_events", O_WRONLY | O_APPEND | O_CLOEXEC);
}

static bool open_tracefs(Definition *definition, GError **error)
{
    struct statfs filesystem;
    if (statfs(MOUNT_POINT, &filesystem) == 0 && filesystem.f_type == TRACEFS_MAGIC)
        definition->root = open(MOUNT_POINT, O_PATH | O_CLOEXEC);
    else
        definition->root = mount_privately();
    if (definition->root < 0)
        return fail(
            error,
            "probes need tracefs, which profd can neither find nor mount; mount it on " MOUNT_POINT
            " and restart profd, or give the service the drop-in sys-admin.conf");
    definition->list = open_list(definition->root);
    if (definition->list >= 0)
        return true;
    if (errno == ENOENT)
        return fail(error, "this kernel has no uprobes; use one with CONFIG_UPROBE_EVENTS");
    return fail(error,
                "probes need to write to " MOUNT_POINT "/uprobe_events (%s); let profd do that, "
                "and keep the kernel's lockdown below confidentiality",
                g_strerror(errno));
}

static struct flock lock_on(uint64_t number)
{
    return (struct flock){.l_type = F_WRLCK, .l_start = (off_t)number, .l_len = 1};
}

Definition *definition_new(GError **error)
{
    g_autoptr(Definition) definition = g_new(Definition, 1);
    *definition = (Definition){-1, -1, ((uint64_t)g_random_int() << 32 | g_random_int()) >> 2, 0};
    if (!open_tracefs(definition, error))
        return NULL;
    struct flock lock = lock_on(definition->number);
    if (fcntl(definition->list, F_OFD_SETLK, &lock) == 0)
        return g_steal_pointer(&definition);
    fail_errno(error, "cannot lock uprobe_events");
    return NULL;
}

static void remove_number(int list, uint64_t number)
{
    dprintf(list, "-:" NAME "\n", number);
}

void definition_free(Definition *definition)
{
    if (definition->id)
        remove_number(definition->list, definition->number);
    fd_clear(&definition->list);
    fd_clear(&definition->root);
    g_free(definition);
}

bool definition_add(Definition *definition, int binary_fd, uint64_t offset,
                    uint64_t semaphore_offset, GError **error)
{
    g_autofree char *path = fd_link(binary_fd);
    if (dprintf(definition->list, "p:" NAME " %s:%" PRIu64 "(%" PRIu64 ")\n", definition->number,
                path, offset, semaphore_offset) < 0)
        return fail_errno(error, "cannot define a uprobe");
    if (definition->id)
        return true;
    g_autofree char *id =
        file_read("/proc/self/fd/%d/events/" NAME "/id", definition->root, definition->number);
    definition->id = text_field_number(id, "", 0);
    return definition->id || fail(error, "tracefs does not show the new uprobe; see dmesg");
}

struct perf_event_attr definition_attributes(const Definition *definition)
{
    return (struct perf_event_attr){.size = sizeof(struct perf_event_attr),
                                    .type = PERF_TYPE_TRACEPOINT,
                                    .config = definition->id};
}

bool tracefs_check(GError **error)
{
    g_autoptr(Definition) definition = definition_new(error);
    return definition != NULL;
}

void tracefs_remove_stale(void)
{
    g_autoptr(Definition) own = definition_new(NULL);
    if (!own)
        return;
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d/events/" GROUP, own->root);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder && (name = g_dir_read_name(folder));) {
        guint64 number;
        if (*name != 'p' || !g_ascii_string_to_unsigned(name + 1, 10, 0, INT64_MAX, &number, NULL))
            continue;
        struct flock lock = lock_on(number);
        if (fcntl(own->list, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK)
            remove_number(own->list, number);
    }
}
