/* The files that the worker has open for symbols, so that a later request finds them indexed. Only
 * the most recently used are kept. */
#pragma once

#include "symbolizer/client/protocol.h"
#include "symbolizer/client/results.h"
#include "symbolizer/symbolizer.h"

typedef struct {
    uint64_t key;
    FileFormat format;
    const char *path;
    int fd;
} RequestedFile;

typedef struct OpenFiles OpenFiles;

OpenFiles *open_files_new(const DebugFiles *debug_files);
void open_files_free(OpenFiles *files);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OpenFiles, open_files_free)

/* `addresses` is "a(tu)": each address with its role. */
Symbols *open_files_symbolize(OpenFiles *files, const RequestedFile *file, GVariant *addresses,
                              GError **error);

/* The packed code of the function that holds the one address in `addresses`. */
GBytes *open_files_read_code(OpenFiles *files, const RequestedFile *file, GVariant *addresses,
                             GError **error);

/* The encoded answer to an encoded PlaceQuestion. */
GBytes *open_files_find_places(OpenFiles *files, const RequestedFile *file, GVariant *question,
                               GError **error);

/* Closes the files that have not been used for a while. Gives whether any are left to close. */
bool open_files_close_idle(OpenFiles *files);
