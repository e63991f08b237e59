#include "cli/export/output.h"

#include "common/error.h"

#include <signal.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

/* Unlike realpath(), this also leads to a file that is yet to be made. */
static char *follow_links(const char *path)
{
    char *target = g_strdup(path);
    for (int i = 0; i < MAXSYMLINKS; i++) {
        g_autofree char *link = g_file_read_link(target, NULL);
        if (!link)
            break;
        g_autofree char *folder = g_path_get_dirname(target);
        g_free(target);
        target = g_path_is_absolute(link) ? g_strdup(link) : g_build_filename(folder, link, NULL);
    }
    return target;
}

static bool is_of_store(const char *path, const char *store_path)
{
    g_autofree char *store = follow_links(store_path);
    g_autofree char *log = g_strconcat(store, "-wal", NULL);
    g_autofree char *index = g_strconcat(store, "-shm", NULL);
    return is_same_file(path, store) || is_same_file(path, log) || is_same_file(path, index);
}

static FILE *open_stream(Output *output)
{
    const char *path = output->path;
    g_autofree char *target = follow_links(path);
    bool exists = access(path, F_OK) == 0 || errno != ENOENT;
    if (exists && !(g_file_test(target, G_FILE_TEST_IS_REGULAR) && access(target, W_OK) == 0))
        return fopen(path, "we");
    output->replaced = g_steal_pointer(&target);
    return open_memstream(&output->bytes, &output->size_bytes);
}

Output *output_open(const char *path, const char *store_path, GError **error)
{
    bool standard = !path || g_str_equal(path, "-") || is_same_file(path, "/proc/self/fd/1");
    if (is_of_store(standard ? "/proc/self/fd/1" : path, store_path)) {
        (void)fail_usage(error, "the export would overwrite the store %s; give -o another file",
                         store_path);
        return NULL;
    }
    g_autoptr(Output) output = g_new0(Output, 1);
    output->path = path;
    output->stream = standard ? stdout : open_stream(output);
    if (!output->stream) {
        (void)fail_errno(error, "cannot write %s", path);
        return NULL;
    }
    return g_steal_pointer(&output);
}

void output_free(Output *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    free(output->bytes);
    g_free(output->replaced);
    g_free(output);
}

static bool replace_file(const Output *output, GError **error)
{
    struct stat old = {.st_mode = DEFFILEMODE};
    stat(output->replaced, &old);
    /* Past the limit on file sizes, fail and clean up rather than die. */
    signal(SIGXFSZ, SIG_IGN);
    g_autoptr(GError) problem = NULL;
    if (g_file_set_contents_full(output->replaced, output->bytes, output->size_bytes,
                                 G_FILE_SET_CONTENTS_CONSISTENT, old.st_mode & ACCESSPERMS,
                                 &problem))
        return true;
    /* GLib's message names its temporary file, and ends with the cause. */
    const char *cause = g_strrstr(problem->message, ": ");
    return fail(error, "cannot write %s: %s", output->path, cause ? cause + 2 : problem->message);
}

bool output_finish(Output *output, GError **error)
{
    /* main() checks standard output. */
    if (output->stream == stdout)
        return true;
    if (fflush(output->stream) != 0 || ferror(output->stream))
        return errno == EPIPE || fail_errno(error, "cannot write %s", output->path);
    return !output->replaced || replace_file(output, error);
}
