/* Fills in the names and lines that a stored recording lacks. */
#pragma once

#include "cli/store_path.h"

/* Prints what was improved and what is still missing. Fails if sampled code lacks lines and no
 * debug file of its build was found. `directories` may be NULL. */
bool symbolize_recording(const StoreOptions *store, const char *id_or_name, char **directories,
                         GError **error);

/* For a recording that has just ended, and only if DEBUGINFOD_URLS is set. Downloads stop once
 * `interrupt` can be read. What goes wrong is logged, and leaves the recording as it was. */
void symbolize_new_recording(const char *store_path, int64_t recording_id, int interrupt);
