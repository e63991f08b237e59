/* Long arrays of numbers as JSON text, which Jansson would hold at 40 bytes an element. Each kind
 * of number has its own array, which compresses far better than records do. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Appends `,"name":[` to an object that has a member already. */
void column_begin(GString *json, const char *name);
void column_add(GString *json, int64_t number);
void column_end(GString *json);
