#include "cli/export/html/columns.h"

#include <inttypes.h>
#include <stdio.h>

void column_begin(GString *json, const char *name)
{
    g_string_append_printf(json, ",\"%s\":[", name);
}

void column_add(GString *json, int64_t number)
{
    char text[24] = "0,";
    if (number)
        snprintf(text, sizeof text, "%" PRId64 ",", number);
    g_string_append(json, text);
}

void column_end(GString *json)
{
    if (json->str[json->len - 1] == ',')
        g_string_truncate(json, json->len - 1);
    g_string_append_c(json, ']');
}
