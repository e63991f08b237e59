/* Rules for Go code, from the size that its table gives each frame at each instruction.
 *
 * Go's calls preserve only rbp. The runtime's assembly that switches stacks is decoded, since the
 * table is wrong after the switch: docs/unwinding.md has each case.
 */
#pragma once

#include "symbolizer/go/table.h"
#include "symbolizer/unwind/rule_set.h"

GArray *go_rules(const Image *image, const GoTable *table, RuleSet *rules);
