/* A table is a JSON array of objects: printed as it is for programs, and through columns for
 * people.
 */
#pragma once

#include "cli/screen.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

typedef enum {
    CELL_SHARE, /* nanoseconds, as a percentage */
    CELL_DURATION,
    CELL_WAIT, /* a measured duration, which is blank for 0 */
    CELL_INSTANT,
    CELL_COUNT,  /* with commas */
    CELL_NUMBER, /* as it is */
    CELL_FIGURE, /* text that is aligned as numbers are */
    CELL_VALUE,  /* of any type, and never cut */
    CELL_NAME,   /* this and those below are cut if the screen is too narrow */
    CELL_PATH,   /* only its last part */
    CELL_TEXT,
} CellKind;

typedef struct {
    const char *heading; /* NULL ends a list of columns */
    const char *key;
    CellKind kind;
    bool optional; /* left out if no row has a value */
} Column;

/* Shares are of `whole_ns`. */
void table_print(const Screen *screen, const Column *columns, const json_t *rows, int64_t whole_ns);

/* To standard output, in ASCII, so that no name can steer a terminal. */
void json_print(const json_t *value);

/* Null for NULL; any bytes become valid text. */
json_t *json_text(const char *bytes);

/* Null for 0, which stands for unknown. */
json_t *json_known(int64_t number);
