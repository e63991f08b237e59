/* What the worker's results have in common. A string ends in NUL, and is empty if it is unknown. */
#pragma once

#include "common/cursor.h"
#include "common/error.h"
#include "common/message.h"

enum {
    MAX_STRING_BYTES = 16 << 10,
};

static inline void string_encode(GString *bytes, const char *string)
{
    g_string_append_len(bytes, string, string ? strnlen(string, MAX_STRING_BYTES) : 0);
    g_string_append_c(bytes, '\0');
}

static inline char *string_decode(Cursor *cursor)
{
    const char *string = cursor_string(cursor, MAX_STRING_BYTES + 1);
    return string ? message_dup_optional(string) : NULL;
}

static inline void *malformed(GError **error)
{
    fail(error, "the symbolizer's answer is malformed or past a limit");
    return NULL;
}
