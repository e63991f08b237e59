/* Runs the named statements of the files in store/sql/, in a transaction or outside one.
 *
 * The first error sticks: every later call does nothing and gives 0, NULL or false, and
 * session_end() rolls back and reports it. So a series of steps needs one check, at its end.
 * In every statement ?1 is the session's recording, and the values are ?2 and up. Those past
 * its last parameter are ignored.
 */
#pragma once

#include "store/connection.h"

typedef struct {
    enum {
        VALUE_NULL,
        VALUE_NUMBER,
        VALUE_TEXT,   /* bytes, which are stored as valid UTF-8 */
        VALUE_PACKED, /* ASCII that is not copied, so not for a RowLog */
        VALUE_BLOB,
    } kind;
    union {
        int64_t number;
        const char *text;
        GBytes *blob;
    };
} Value;

typedef struct {
    const Value *items;
    size_t count;
} Values;

static inline Value sql_number(int64_t number)
{
    return (Value){.kind = VALUE_NUMBER, .number = number};
}

/* 0 becomes NULL. */
static inline Value sql_known(int64_t number)
{
    return (Value){.kind = number ? VALUE_NUMBER : VALUE_NULL, .number = number};
}

static inline Value sql_text(const char *text)
{
    return (Value){.kind = text ? VALUE_TEXT : VALUE_NULL, .text = text};
}

static inline Value sql_packed(const char *text)
{
    return (Value){.kind = VALUE_PACKED, .text = text};
}

static inline Value sql_blob(GBytes *blob)
{
    return (Value){.kind = VALUE_BLOB, .blob = blob};
}

#define VALUES(...) ((Values){(Value[]){__VA_ARGS__}, G_N_ELEMENTS(((Value[]){__VA_ARGS__}))})
#define NO_VALUES ((Values){NULL, 0})

typedef struct {
    Store *store;
    int64_t recording_id;
    bool in_transaction;
    bool busy; /* the error is only that another process has the write lock */
    GError *error;
} Session;

/* A write transaction. */
Session session_begin(Store *store, int64_t recording_id, int wait_ms);

/* No transaction of its own. */
Session session_read(Store *store, int64_t recording_id);

/* Commits, or rolls back and gives the first error. */
bool session_end(Session *session, GError **error);

/* Gives the number of rows changed. */
int64_t session_run(Session *session, const char *name, Values values);

/* The first column of the first row, or 0. */
int64_t session_value(Session *session, const char *name, Values values);

/* Copies the first `count` columns of the first row, if there is one. */
bool session_row(Session *session, const char *name, Values values, int64_t *columns, int count);

/* All rows, as structures of `row_bytes` whose members are int64_t, one a column. Never NULL. */
GArray *session_rows(Session *session, const char *name, Values values, size_t row_bytes);

/* Calls `take` with the arguments of the statement's aggregate function take(), for each row. That
 * costs half of what stepping through the rows does. */
typedef void (*RowTaker)(sqlite3_value **row, void *context);
void session_scan(Session *session, const char *name, Values values, RowTaker take, void *context);

/* For rows with text. The store owns the statement; step it until session_next() gives false. */
sqlite3_stmt *session_query(Session *session, const char *name, Values values);
bool session_next(Session *session, sqlite3_stmt *query);

static inline const char *column_text(sqlite3_stmt *query, int column)
{
    return (const char *)sqlite3_column_text(query, column);
}
