/* The rows of a recording that a stretch of time refers to.
 *
 * Finding them takes time in proportion to that stretch, however long the rest of the history is.
 */
#pragma once

#include "store/catalog.h"
#include "store/read/stored_totals.h"

typedef struct {
    ProfileQuery query;       /* of the totals to read */
    GArray *ids[TABLE_COUNT]; /* of IdRange */
    StoredTotals *stored;     /* NULL if they have not been read */
} Window;

/* A recording that is not continuous, or that lies wholly in `range`, has all its rows in it. */
Window *window_find(Store *store, const Recording *recording, ProfileQuery query, GError **error);
void window_free(Window *window);
