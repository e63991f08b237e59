/* What the live view shows: the processes, the functions of one, and the source of one of those. */
#pragma once

#include "analysis/breakdown.h"
#include "cli/sheet.h"
#include "cli/top/feed.h"

typedef enum {
    VIEW_PROCESSES,
    VIEW_FUNCTIONS,
    VIEW_SOURCE,
    VIEW_COUNT,
} View;

typedef struct {
    View view;
    char *keys[VIEW_COUNT]; /* of the row under the cursor, here and in the views that led here */
    BreakdownOrder order;
} Trail;

Sheet *view_print(const Feed *feed, const Trail *trail, int width);
