/* Source files, and the copies of them that `record` keeps in the caller's cache.
 *
 * The paths come from binaries that anyone may have made. So only regular files of bounded size are
 * read, and only with the caller's rights.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char *path;  /* where it was found */
    bool kept;   /* it is the copy from the time of recording */
    bool edited; /* kept, and the file itself has changed since */
    int64_t modified_ns;
    GPtrArray *lines; /* valid UTF-8, without line ends */
} Source;

/* Looks in `directories` (which may be NULL), among the copies kept for that recording, at `file`
 * itself, and in the current directory. In a directory, the longest end of `file` wins. */
Source *source_find(const char *file, const char *recording_uuid, const char *const *directories,
                    GError **error);
void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

/* Counts from 1. NULL if there is no such line, or `source` is NULL. */
const char *source_line(const Source *source, uint64_t line);

/* Whether it was written after a binary, so that its lines may not be that binary's. False if
 * `source` is NULL, or `built_ns` is 0 for unknown. */
static inline bool source_is_newer(const Source *source, int64_t built_ns)
{
    return source && built_ns && source->modified_ns > built_ns;
}

/* Copies those of `files` that can be read. */
bool source_keep(const char *recording_uuid, GPtrArray *files, GError **error);

/* Removes that recording's copies. */
bool source_forget(const char *recording_uuid, GError **error);
