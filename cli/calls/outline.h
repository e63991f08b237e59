/* A function tree as text or JSON.
 *
 * Text indents only where the tree forks, so a deep stack takes no more width than a shallow one.
 */
#pragma once

#include "analysis/function_tree.h"
#include "cli/calls/query.h"

typedef struct {
    const CallQuery *query;
    const FunctionTree *tree;
    bool inverted;
    const bool *hidden; /* by node, with all below it; may be NULL */
} Outline;

/* Gives whether any node was left out for its weight. */
bool outline_print_text(const Outline *outline, const Screen *screen);

void outline_print_json(const Outline *outline);
