/* Text out of a row, for the files in this folder. */
#pragma once

#include "store/internal.h"

/* A copy in valid UTF-8, whoever wrote the store; NULL for NULL. */
static inline char *column_text(sqlite3_stmt *row, int column)
{
    const char *bytes = (const char *)sqlite3_column_text(row, column);
    return bytes ? g_utf8_make_valid(bytes, sqlite3_column_bytes(row, column)) : NULL;
}
