/* The rows of a recording that a stretch of time refers to.
 *
 * Finding them takes time in proportion to that stretch, however long the rest of the history is.
 */
#pragma once

#include "store/id_set.h"
#include "store/read/profile.h"

typedef enum {
    MODULES,
    FUNCTIONS,
    FILES,
    LOCATIONS,
    THREADS,
    STACKS,
    READ_TABLE_COUNT,
} TableName;

typedef struct {
    TimeRange range;               /* of the totals to read */
    GArray *ids[READ_TABLE_COUNT]; /* of IdRange. Those of stacks include some that are not used */
} Window;

/* A recording that is not continuous, or that lies wholly in `range`, has all its rows in it. */
Window *window_find(Store *store, const Recording *recording, TimeRange range, GError **error);
void window_free(Window *window);
