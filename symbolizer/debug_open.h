/* Opens debug files with the caller's own rights, for use outside the worker. */
#pragma once

#include <stdbool.h>

/* Whether DEBUGINFOD_URLS names any. */
bool debug_servers_are_set(void);

/* A descriptor for the build's debug file in the debuginfod cache, or -1. `path` may be NULL. */
int debug_download(const char *build_id, char **path);

/* For DebugFiles.open; the context is not used. Opens only regular files. Serves DEBUGINFOD_PREFIX
 * only if DEBUGINFOD_URLS is set, and then waits for the download. */
int debug_open_directly(const char *path, void *context);
