/* Opens debug files with the caller's own rights, for use outside the worker. */
#pragma once

/* For DebugFiles.open; the context is not used. Opens only regular files. Serves DEBUGINFOD_PREFIX
 * only if DEBUGINFOD_URLS is set, and then waits for the download. */
int debug_open_directly(const char *path, void *context);
