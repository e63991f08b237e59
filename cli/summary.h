/* The answer with which `record` ends. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Prints on standard error what the recording found, how far to trust it and what to run next.
 * Also keeps a copy of each sampled source file of the user's in their cache. */
bool summary_print(const char *store_path, int64_t recording_id, GError **error);
