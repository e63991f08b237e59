#include "cli/source.h"

#include "cli/caller.h"
#include "common/clock.h"
#include "common/error.h"
#include "common/fd.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/stat.h>

#define MOST_FILE_MB 32
#define MOST_KEPT_BYTES (256 << 20)

typedef struct {
    char *path;
    char *bytes;
    ssize_t size_bytes;
    struct timespec modified;
} Contents;

static void contents_free(Contents *contents)
{
    g_free(contents->path);
    g_free(contents->bytes);
    g_free(contents);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Contents, contents_free)

static bool check_plain(const char *path, const struct stat *status, GError **error)
{
    if (!S_ISREG(status->st_mode))
        return fail(error, "%s is not a regular file", path);
    return status->st_size <= MOST_FILE_MB << 20 ||
           fail(error, "%s is larger than %d MB", path, MOST_FILE_MB);
}

/* Merely opening a device can have an effect, so the file is judged before as well as after. Only
 * its stated size is read, which for the endless files in /proc is 0. */
static bool read_into(Contents *contents, GError **error)
{
    const char *path = contents->path;
    struct stat status;
    if (stat(path, &status) != 0)
        return fail_errno(error, "cannot read %s", path);
    if (!check_plain(path, &status, error))
        return false;
    auto_fd fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0 || fstat(fd, &status) != 0)
        return fail_errno(error, "cannot read %s", path);
    if (!check_plain(path, &status, error))
        return false;
    contents->modified = status.st_mtim;
    contents->bytes = g_malloc0(status.st_size + 1);
    contents->size_bytes = read(fd, contents->bytes, status.st_size);
    return contents->size_bytes >= 0 || fail_errno(error, "cannot read %s", path);
}

static Contents *read_contents(const char *path, GError **error)
{
    g_autoptr(Contents) contents = g_new0(Contents, 1);
    contents->path = g_strdup(path);
    return read_into(contents, error) ? g_steal_pointer(&contents) : NULL;
}

static Contents *search(const char *file, const char *const *directories)
{
    for (const char *end = file; directories && end; end = strchr(end, '/')) {
        end += strspn(end, "/");
        for (const char *const *directory = directories; *directory; directory++) {
            g_autofree char *path = g_build_filename(*directory, end, NULL);
            Contents *contents = read_contents(path, NULL);
            if (contents)
                return contents;
        }
    }
    return NULL;
}

static Contents *read_original(const char *file, GError **error)
{
    g_autoptr(GError) cause = NULL;
    Contents *contents = read_contents(file, &cause) ?: search(file, (const char *[]){".", NULL});
    if (!contents)
        g_propagate_error(error, g_steal_pointer(&cause));
    return contents;
}

/* The uuid comes from the store, and must not lead out of the cache. */
static char *copies_directory(const char *recording_uuid)
{
    g_autofree char *cache = caller_cache_directory();
    if (!cache || !recording_uuid || !g_regex_match_simple("^[\\w-]+$", recording_uuid, 0, 0))
        return NULL;
    return g_build_filename(cache, "sources", recording_uuid, NULL);
}

static char *copy_path(const char *directory, const char *file)
{
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, file, -1);
    return g_build_filename(directory, name, NULL);
}

/* Compilers end a line at LF, at CRLF and at a lone CR. */
static GPtrArray *split_lines(const Contents *contents)
{
    g_autofree char *text = g_utf8_make_valid(contents->bytes, contents->size_bytes);
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (const char *at = text + (g_str_has_prefix(text, "\uFEFF") ? 3 : 0); *at;) {
        size_t length = strcspn(at, "\r\n");
        g_ptr_array_add(lines, g_strndup(at, length));
        at += length;
        at += *at == '\r';
        at += *at == '\n';
    }
    return lines;
}

static Source *source_new(const Contents *contents)
{
    Source *source = g_new0(Source, 1);
    source->path = g_strdup(contents->path);
    source->modified_ns = timespec_ns(contents->modified);
    source->lines = split_lines(contents);
    return source;
}

Source *source_find(const char *file, const char *recording_uuid, const char *const *directories,
                    GError **error)
{
    g_autoptr(CallerRights) rights = caller_rights_take(error);
    if (!rights)
        return NULL;
    g_autoptr(Contents) chosen = search(file, directories);
    if (chosen)
        return source_new(chosen);

    g_autofree char *directory = copies_directory(recording_uuid);
    g_autofree char *path = directory ? copy_path(directory, file) : NULL;
    g_autoptr(Contents) copy = path ? read_contents(path, NULL) : NULL;
    g_autoptr(Contents) original = read_original(file, copy ? NULL : error);
    if (!copy)
        return original ? source_new(original) : NULL;

    Source *source = source_new(copy);
    source->kept = true;
    source->edited = original && (original->size_bytes != copy->size_bytes ||
                                  memcmp(original->bytes, copy->bytes, copy->size_bytes) != 0);
    return source;
}

void source_free(Source *source)
{
    g_free(source->path);
    g_ptr_array_unref(source->lines);
    g_free(source);
}

const char *source_line(const Source *source, uint64_t line)
{
    return source && line >= 1 && line <= source->lines->len ? source->lines->pdata[line - 1]
                                                             : NULL;
}

/* The copy has the original's time, so that it can still be compared with its binary's. */
static bool write_copy(const char *directory, const char *file, const Contents *contents,
                       GError **error)
{
    g_autofree char *path = copy_path(directory, file);
    const struct timespec times[] = {contents->modified, contents->modified};
    if (g_mkdir_with_parents(directory, 0700) != 0)
        return fail_errno(error, "cannot create %s", directory);
    return g_file_set_contents_full(
               path, contents->bytes, contents->size_bytes,
               G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, error) &&
           (utimensat(AT_FDCWD, path, times, 0) == 0 || fail_errno(error, "cannot date %s", path));
}

bool source_keep(const char *recording_uuid, GPtrArray *files, GError **error)
{
    g_autoptr(CallerRights) rights = caller_rights_take(error);
    g_autofree char *directory = copies_directory(recording_uuid);
    if (!rights)
        return false;
    size_t kept_bytes = 0;
    for (unsigned i = 0; directory && i < files->len && kept_bytes < MOST_KEPT_BYTES; i++) {
        g_autoptr(Contents) contents = read_original(files->pdata[i], NULL);
        if (contents && !write_copy(directory, files->pdata[i], contents, error))
            return false;
        kept_bytes += contents ? contents->size_bytes : 0;
    }
    return true;
}

bool source_forget(const char *recording_uuid, GError **error)
{
    g_autoptr(CallerRights) rights = caller_rights_take(error);
    if (!rights)
        return false;
    g_autofree char *directory = copies_directory(recording_uuid);
    g_autoptr(GDir) copies = directory ? g_dir_open(directory, 0, NULL) : NULL;
    if (!copies)
        return true;
    for (const char *name; (name = g_dir_read_name(copies));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        g_unlink(path);
    }
    return g_rmdir(directory) == 0 || fail_errno(error, "cannot remove %s", directory);
}
