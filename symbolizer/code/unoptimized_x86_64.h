/* Tells code that was compiled without optimization by its shape.
 *
 * The debug information cannot say: clang records no flags, and gcc none that were not given. In
 * doubt the answer is no. docs/explain.md has the rule.
 */
#pragma once

#include "symbolizer/code/flow_x86_64.h"

bool flow_is_unoptimized(const Flow *flow);
