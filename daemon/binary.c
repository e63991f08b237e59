#include "daemon/binary_private.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/files.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>

static Binary *binary_new(const Readers *readers, FileFormat format, const char *path)
{
    static uint64_t last_key;
    Binary *binary = g_new(Binary, 1);
    *binary = (Binary){
        .module = {.key = ++last_key, .path = g_strdup(path)},
        .references = 1,
        .readers = readers,
        .format = format,
        .fd = -1,
        .root_fd = -1,
    };
    return binary;
}

Binary *binary_new_file(const Readers *readers, const MappedFile *file)
{
    Binary *binary = binary_new(readers, FORMAT_ELF, file->path);
    MappedFile live = *file;
    binary->root_fd = process_root_open(live.pid, &live.tid);
    binary->fd = mapped_file_open(&live, binary->root_fd, &binary->status);
    if (binary->fd >= 0) {
        binary->module.modified_ns = timespec_ns(binary->status.st_mtim);
    } else {
        binary->problem = g_strdup("it was gone or replaced before profd could open it");
        fd_clear(&binary->root_fd);
    }
    return binary;
}

/* Every 64-bit process has the same vDSO as this one. Its section headers come last. */
Binary *binary_new_vdso(const Readers *readers)
{
    Binary *binary = binary_new(readers, FORMAT_ELF, "[vdso]");
    const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    ssize_t size = image ? image->e_shoff + image->e_shnum * image->e_shentsize : 0;
    binary->fd = memfd_create("vdso", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (!image || write(binary->fd, image, size) != size ||
        fcntl(binary->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) < 0 ||
        fstat(binary->fd, &binary->status) < 0)
        binary->problem = g_strdup("profd cannot copy its own vDSO");
    return binary;
}

/* A module's addresses differ from boot to boot, and all of them from kernel to kernel. */
Binary *binary_new_kernel(const Readers *readers)
{
    Binary *binary = binary_new(readers, FORMAT_KALLSYMS, "[kernel]");
    char *boot = file_read("/proc/sys/kernel/random/boot_id");
    binary->module.identity = boot ? g_strchomp(boot) : NULL;
    return binary;
}

Binary *binary_new_jit(const Readers *readers, pid_t pid, pid_t tid, int64_t process_start_ns)
{
    Binary *binary = binary_new(readers, FORMAT_PERF_MAP, "[jit]");
    binary->description_reading = binary->table_reading = READING_OVER;
    binary->module.identity = g_uuid_string_random();
    binary->root_fd = process_root_open(pid, &tid);

    /* The process names the file by its pid in its own namespace, which is the last listed. */
    g_autofree char *status = file_read("/proc/%d/status", tid);
    long own_pid = 0;
    for (char *at = (char *)text_field(status, "NStgid:"); at && *at == '\t';)
        own_pid = strtol(at, &at, 10);
    binary->perf_map_path = g_strdup_printf("/tmp/perf-%ld.map", own_pid);
    binary->status.st_uid = text_field_number(status, "Uid:", 0);
    /* File times are coarse. */
    binary->status.st_mtim.tv_sec = process_start_ns / NS_PER_SECOND - 1;
    return binary;
}

Binary *binary_ref(Binary *binary)
{
    binary->references++;
    return binary;
}

void binary_unref(Binary *binary)
{
    if (--binary->references > 0)
        return;
    fd_clear(&binary->fd);
    fd_clear(&binary->root_fd);
    g_clear_pointer(&binary->description, description_free);
    g_clear_pointer(&binary->table, unwind_table_free);
    g_free((char *)binary->module.path);
    g_free((char *)binary->module.identity);
    g_free(binary->perf_map_path);
    g_free(binary->problem);
    g_free(binary);
}

bool binary_has_one_reference(const Binary *binary)
{
    return binary->references == 1;
}

bool binary_was_written(const Binary *binary)
{
    struct stat now;
    return binary->format == FORMAT_ELF &&
           (fstat(binary->fd, &now) < 0 || file_was_written(&binary->status, &now));
}

/* One look serves all the mappings that were made before it, unless the clock has been put back. */
static bool was_unchanged_at(Binary *binary, int64_t time_ns)
{
    int64_t now_ns = clock_now_ns(CLOCK_REALTIME);
    if (time_ns < binary->unchanged_at_ns && binary->unchanged_at_ns <= now_ns)
        return true;
    struct stat now;
    if (fstat(binary->fd, &now) < 0 || file_was_written(&binary->status, &now))
        return false;
    /* Deleting a file moves its change time too, and it could not be opened again. */
    if (now.st_nlink > 0 && timespec_ns(now.st_ctim) != timespec_ns(binary->status.st_ctim))
        return false;
    binary->unchanged_at_ns = now_ns;
    return true;
}

bool binary_is_current(Binary *binary, int64_t mapped_ns)
{
    return was_unchanged_at(binary, mapped_ns) && !file_written_since(&binary->status, mapped_ns);
}

bool binary_is_public(Binary *binary)
{
    if (!binary->knows_if_public)
        binary->is_public = g_str_equal(binary->module.path, "[vdso]") ||
                            file_is_public(binary->module.path, &binary->status);
    binary->knows_if_public = true;
    return binary->is_public;
}

bool binary_has_key(const Binary *binary, const FileKey *key)
{
    if (key->inode == 0)
        return g_str_equal(binary->module.path, "[vdso]");
    /* Device and inode numbers are of no use here: some file systems give stat others. */
    struct stat now;
    return fstat(binary->fd, &now) == 0 && now.st_size == (off_t)key->size_bytes &&
           timespec_ns(now.st_ctim) == (int64_t)key->changed_ns &&
           (binary_is_generated(binary) || !file_was_written(&binary->status, &now));
}

/* Anyone can write to /tmp. The file must be the process's user's, and not one that an earlier
 * process with the same pid left behind. */
static void find_perf_map(Binary *binary)
{
    struct stat found;
    auto_fd fd = regular_file_open(binary->root_fd, binary->perf_map_path, &found);
    if (fd >= 0 && found.st_uid == binary->status.st_uid &&
        found.st_mtime >= binary->status.st_mtime) {
        fd_clear(&binary->fd);
        binary->fd = g_steal_fd(&fd);
    }
}

int binary_open_for_worker(Binary *binary, const char *debug_path)
{
    if (debug_path) {
        int fd = debug_file_open(binary->root_fd, debug_path, &binary->status);
        return fd >= 0 ? fd : debug_file_open(AT_FDCWD, debug_path, &binary->status);
    }
    if (binary->format == FORMAT_KALLSYMS)
        return open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
    if (binary->format == FORMAT_PERF_MAP)
        find_perf_map(binary);
    return fcntl(binary->fd, F_DUPFD_CLOEXEC, 0);
}
