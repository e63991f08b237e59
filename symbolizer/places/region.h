/* The instructions of one line or of one inlined call, and those that run once each time it does.
 *
 * An optimizer scatters such code, copies it, and runs parts of it early. Where the compiler marks
 * its beginning, the marks are used. Otherwise it begins at its first call, store or branch on each
 * path, since those stay in their turn. A loop of its own is one run.
 */
#pragma once

#include "symbolizer/places/routine.h"

typedef struct {
    const Routine *routine;
    bool *holds; /* for each step */
    /* NULL for an inlined call. For a line, the steps of the lines above it in its function. */
    bool *is_above;
    const char *caveat; /* set by the functions below if the hits may differ from the runs */
} Region;

void region_clear(Region *region);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Region, region_clear)

/* These append to `starts`. `marked` are steps, and one may be there twice for two runs. */
bool region_starts_by_markers(Region *region, const GArray *marked, GArray *starts, GError **error);
bool region_starts_by_effects(Region *region, GArray *starts, GError **error);

/* Appends the first steps `after` the region, and the `last` steps in it where none after serves.
 */
void region_find_ends(Region *region, const GArray *starts, GArray *after, GArray *last);

/* The steps in an order in which each comes after all that lead to it, but for loops. */
uint32_t *steps_by_rank(const Graph *graph);

/* Whether `passed` holds for every step that leads here, other than from later in a loop. */
bool all_before_passed(const Graph *graph, uint32_t step, const bool *passed);
