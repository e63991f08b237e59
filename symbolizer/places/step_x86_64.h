#pragma once

#include "symbolizer/places/graph.h"

/* What the instruction at the start of `code` tells by itself: whether a uprobe can take it, what
 * it stores and computes, and whether it moves the stack pointer. */
void step_describe(Step *step, Cursor code);
