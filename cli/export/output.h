/* Where an export goes. A regular file is replaced in one step, and only by a whole export. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    const char *path;
    char *replaced; /* the regular file behind `path`; until then the stream writes to memory */
    char *bytes;
    size_t size_bytes;
} Output;

/* A `path` of NULL or "-" is standard output. Refuses the files of the store at `store_path`. */
Output *output_open(const char *path, const char *store_path, GError **error);
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

bool output_finish(Output *output, GError **error);
