/* The report's call tree. The page derives from it both graphs, and a range's table and source. */
#pragma once

#include "analysis/timeline.h"
#include "cli/export/html/views.h"

#define HTML_MOST_NODES 500000

/* Appends a JSON object of arrays, with the members that cells.h describes too.
 *
 *   function, line, flags  by site, which is a line in a function. Flag 1 is inlined, and 2 own
 * code site, rise             by node, in preorder. A node's parent is `rise` levels above the one
 * before
 *
 * Of a larger tree than HTML_MOST_NODES, nodes are left out that have at most the share `least` of
 * any state's time. In their place, their caller gets one child of the function -1. */
void html_stacks_append(GString *json, const HtmlView *whole, const Timeline *timeline);
