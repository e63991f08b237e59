#include "daemon/mapped_file.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/files.h"
#include "daemon/target.h"

#include <elf.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

int regular_file_reopen(int path_fd, struct stat *status)
{
    auto_fd handle = path_fd;
    if (handle < 0 || fstat(handle, status) < 0 || !S_ISREG(status->st_mode))
        return -1;
    /* Files of /proc and /sys claim no size or a false one, and reading some has effects. */
    struct statfs filesystem;
    if (fstatfs(handle, &filesystem) < 0 || filesystem.f_type == PROC_SUPER_MAGIC ||
        filesystem.f_type == SYSFS_MAGIC || filesystem.f_type == TRACEFS_MAGIC ||
        filesystem.f_type == DEBUGFS_MAGIC)
        return -1;
    g_autofree char *link = fd_link(handle);
    return open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* does not wait for a lease */
}

int regular_file_open(int root_fd, const char *path, struct stat *status)
{
    struct open_how how = {
        .flags = O_PATH | O_CLOEXEC,
        .resolve = RESOLVE_NO_MAGICLINKS | (root_fd == AT_FDCWD ? 0 : RESOLVE_IN_ROOT),
    };
    if (path[0] != '/')
        return -1;
    return regular_file_reopen(syscall(SYS_openat2, root_fd, path, &how, sizeof how), status);
}

static int thread_root_open(pid_t pid, pid_t tid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/task/%d/root", pid, tid);
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

int process_root_open(pid_t pid, pid_t *tid)
{
    int fd = thread_root_open(pid, *tid);
    if (fd >= 0)
        return fd;
    g_autoptr(GArray) threads = process_threads(pid);
    for (size_t i = 0; fd < 0 && i < threads->len; i++) {
        *tid = g_array_index(threads, pid_t, i);
        fd = thread_root_open(pid, *tid);
    }
    return fd;
}

/* These file systems give stat another device number than they give mappings. */
static bool renumbers_devices(int fd)
{
    struct statfs filesystem;
    return fstatfs(fd, &filesystem) == 0 &&
           (filesystem.f_type == OVERLAYFS_SUPER_MAGIC || filesystem.f_type == BTRFS_SUPER_MAGIC);
}

/* Inode numbers are reused at once, as when a program is built again. A modification time alone can
 * be anything that its writer likes. */
bool file_written_since(const struct stat *status, int64_t time_ns)
{
    return timespec_ns(status->st_ctim) > time_ns && timespec_ns(status->st_mtim) > time_ns &&
           timespec_ns(status->st_ctim) <= clock_now_ns(CLOCK_REALTIME);
}

static int open_by_path(const MappedFile *file, int root_fd, struct stat *status)
{
    auto_fd fd = regular_file_open(root_fd, file->path, status);
    if (fd < 0 || status->st_ino != file->inode || file_written_since(status, file->mapped_ns) ||
        (status->st_dev != file->device && !renumbers_devices(fd)))
        return -1;
    return g_steal_fd(&fd);
}

static int open_by_mapping(const MappedFile *file, struct stat *status)
{
    g_autofree char *path =
        g_strdup_printf("/proc/%d/map_files/%" G_GINT64_MODIFIER "x-%" G_GINT64_MODIFIER "x",
                        file->tid, file->start, file->end);
    auto_fd fd = regular_file_reopen(open(path, O_PATH | O_CLOEXEC), status);
    /* The process may have mapped something else there since. An overlay can keep the number of
     * its layer in an inode number's high bits. */
    if (fd < 0 || (uint32_t)status->st_ino != (uint32_t)file->inode)
        return -1;
    return g_steal_fd(&fd);
}

int mapped_file_open(const MappedFile *file, int root_fd, struct stat *status)
{
    int fd = open_by_mapping(file, status);
    if (fd < 0 && root_fd >= 0)
        fd = open_by_path(file, root_fd, status);
    return fd >= 0 ? fd : open_by_path(file, AT_FDCWD, status);
}

int debug_file_open(int root_fd, const char *path, const struct stat *binary)
{
    gid_t own_gid = setfsgid(binary->st_gid);
    uid_t own_uid = setfsuid(binary->st_uid);
    bool became_owner = (uid_t)setfsuid(-1) == binary->st_uid;
    struct stat status;
    auto_fd fd = became_owner ? regular_file_open(root_fd, path, &status) : -1;
    setfsuid(own_uid);
    setfsgid(own_gid);

    /* Any user can mount what they like around root's binary, and be the first to run it. */
    if (fd >= 0 && root_fd != AT_FDCWD && status.st_uid != 0 && status.st_uid != binary->st_uid)
        return -1;

    char magic[SELFMAG];
    if (fd < 0 || pread(fd, magic, SELFMAG, 0) != SELFMAG || memcmp(magic, ELFMAG, SELFMAG) != 0)
        return -1;
    return g_steal_fd(&fd);
}

bool file_is_public(const char *path, const struct stat *file)
{
    const mode_t all_enter = S_IXGRP | S_IXOTH, all_read = S_IRGRP | S_IROTH;
    if (*path != '/')
        return false;
    struct stat found;
    for (const char *end = strchr(path + 1, '/'); end; end = strchr(end + 1, '/')) {
        g_autofree char *folder = g_strndup(path, end - path);
        if (lstat(folder, &found) < 0 || !S_ISDIR(found.st_mode) ||
            (found.st_mode & all_enter) != all_enter)
            return false;
    }
    return lstat(path, &found) == 0 && found.st_dev == file->st_dev &&
           found.st_ino == file->st_ino && (found.st_mode & all_read) == all_read;
}

bool file_was_written(const struct stat *before, const struct stat *after)
{
    return before->st_size != after->st_size ||
           timespec_ns(before->st_mtim) != timespec_ns(after->st_mtim);
}
