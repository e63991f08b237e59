/* A user's own SQL, which can only read: it cannot write, attach a file, create one with VACUUM
 * INTO, or change a setting. */
#pragma once

#include "store/store.h"

typedef struct {
    enum {
        VALUE_NULL,
        VALUE_INTEGER,
        VALUE_REAL,
        VALUE_TEXT, /* valid UTF-8; a blob comes as hexadecimal digits */
    } type;
    int64_t integer;
    double real;
    char *text; /* also for numbers; the caller frees it */
} QueryValue;

typedef struct Query Query;

/* `sql` is one statement. `store` outlives the query, and serves nothing else meanwhile. */
Query *query_new(Store *store, const char *sql, GError **error);
void query_free(Query *query);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_free)

/* Distinct, and valid UTF-8: the second column called `id` is `id:2`. Ends in NULL. */
const char *const *query_column_names(const Query *query);

/* 1 at a row, 0 at the end, -1 on an error. */
int query_step(Query *query, GError **error);
QueryValue query_value(const Query *query, int column);
