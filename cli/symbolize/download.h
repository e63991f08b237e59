/* Fetches debug files from debuginfod, in a child process that has only the caller's rights. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* For a series of downloads. */
typedef struct {
    int64_t left_ns; /* the time that they may still take together */
    int interrupt;   /* a descriptor that ends them once it can be read, or -1 */
    bool gave_up;
} Downloads;

/* The path of the build's debug file in the caller's debuginfod cache, or NULL. Does nothing unless
 * DEBUGINFOD_URLS is set. */
char *download_debug_file(Downloads *downloads, const char *build_id);
