/* The report's call tree, from which the page also derives the inverted one. */
#pragma once

#include "analysis/function_table.h"

#define HTML_MOST_NODES 500000

/* Appends a JSON object with one array for each of `function`, `inlined`, `rise` and `self`. They
 * hold the nodes in preorder. A node's parent is `rise` levels above the node before it.
 *
 * Of a larger tree than HTML_MOST_NODES, the nodes under the weight `least` are left out. In their
 * place, their caller gets one child of the function -1, which has their weight. */
void html_stacks_append(GString *json, const FunctionTable *table);
