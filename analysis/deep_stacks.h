/* Stacks that were truncated for their depth alone. */
#pragma once

#include "analysis/call_tree.h"

/* The time in truncated stacks that have at least `limit` frames. */
int64_t deep_stacks_time_ns(const CallTree *tree, uint32_t limit);
