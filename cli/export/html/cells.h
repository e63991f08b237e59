/* The weights of the report's stacks by state and slice of time, from which the page sums a range.
 *
 * A slice is one of the timeline's bins. Where that makes over HTML_MOST_CELLS, neighbours merge. A
 * sample is in the slice of its instant, and a wait is split.
 */
#pragma once

#include "analysis/timeline.h"

#define HTML_MOST_CELLS 600000

/* Appends these members to an object:
 *
 *   binsInSlice
 *   cells       by node: how many of the cells are its own
 *   step        by cell: its slot, which is 4 * slice + state, less that of the node's cell before
 *   weight      by cell
 */
void html_cells_append(GString *json, const Timeline *timeline, const uint32_t *node_of_stack,
                       uint32_t node_count);
