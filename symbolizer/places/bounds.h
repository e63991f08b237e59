/* The instructions at which a function that is not inlined is entered and left.
 *
 * Each function appends to `steps`, of uint32_t, or fails with the reason why no instructions would
 * give the true number of hits.
 */
#pragma once

#include "symbolizer/places/graph.h"

/* One of them is hit in each call. With `may_be_late`, that need not be at the call's start. */
bool bounds_find_entry(const Contents *contents, const Graph *graph, bool may_be_late,
                       GArray *steps, GError **error);

/* One of them is hit in each call that ends by a return or a tail call. */
bool bounds_find_exits(const Graph *graph, GArray *steps, GError **error);

/* Changes a step that no uprobe can take to one that always runs with it, with no call between. */
bool bounds_make_probeable(const Graph *graph, bool keeps_stack, uint32_t *step, GError **error);

bool bounds_check_complete(const Graph *graph, GError **error);
bool bounds_refuse_conditional_exit(GError **error);
