/* Who is writing which recording.
 *
 * A writer holds an open-file-description lock on one byte of the -wal file, at the offset of its
 * recording's id, so the kernel withdraws the claim of a writer that dies. The always-on daemon
 * holds byte 0. The locks are not on the database itself, because closing any descriptor of that
 * file drops SQLite's own locks on it. SQLite locks nothing in the -wal file, and never replaces it
 * while a connection is open.
 */
#pragma once

#include "store/session.h"

/* A descriptor that holds the claim until it is closed, or -1. */
int store_claim_recording(const Store *store, int64_t recording_id, GError **error);

/* Gives the session an error unless its recording exists and has no writer. */
void session_require_ended(Session *session);

/* Marks the unfinished recordings that nobody claims. If it cannot, the next writer will. */
void store_mark_interrupted(Store *store);
