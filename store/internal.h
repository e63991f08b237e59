/* What the files under store/ share. Nothing outside that folder includes this. */
#pragma once

#include "common/error.h"
#include "store/store.h"

#include <sqlite3.h>

/* An id that a view shows is recording_id << STORE_ID_BITS | id. */
#define STORE_ID_BITS 42

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

/* An array whose element 0 is zeros, and stands for "none". */
static inline GArray *array_with_blank(size_t element_bytes)
{
    GArray *array = g_array_set_size(g_array_new(false, false, element_bytes), 1);
    memset(array->data, 0, element_bytes);
    return array;
}

sqlite3 *store_database(const Store *store);

/* Turns the connection's last error into a line with its remedy, and gives false. */
bool store_fail(const Store *store, GError **error);

/* One statement, for a g_autoptr(sqlite3_stmt). */
sqlite3_stmt *store_prepare(Store *store, const char *sql, GError **error);

/* 1 at a row, 0 at the end, -1 on an error. */
int store_step(Store *store, sqlite3_stmt *statement, GError **error);

/* Any number of statements, without parameters. Their rows are ignored. */
bool store_execute(Store *store, const char *sql, GError **error);

/* The first value of a statement that has no parameters and gives a row. */
bool store_read_integer(Store *store, const char *sql, int64_t *value, GError **error);

/* Whether some process, this one included, is writing that recording now. An unfinished recording
 * that is not live was interrupted. Needs no write access. */
bool store_recording_is_live(const Store *store, int64_t recording_id);
