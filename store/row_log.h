/* Statements that wait for a transaction. They stay until one commits, so a failed one is simply
 * tried again. */
#pragma once

#include "store/session.h"

typedef struct RowLog RowLog;

RowLog *row_log_new(void);
void row_log_free(RowLog *log);

/* Copies the values and their text, and holds their blobs. `name` is a literal. */
void row_log_add(RowLog *log, const char *name, Values values);

/* Runs them in the order in which they came. */
void row_log_write(const RowLog *log, Session *session);
void row_log_clear(RowLog *log);

/* 0 if it is empty. */
size_t row_log_size_bytes(const RowLog *log);
