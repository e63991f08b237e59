/* Rules for the code that has no call frame information. */
#pragma once

#include "symbolizer/unwind/rule_set.h"

/* The layer to put below `covered`. It has exact rules where following the instructions is
 * conclusive, and RULE_FRAME_POINTER for all other executable bytes. */
GArray *bare_code_rules(Image *image, const GArray *covered, RuleSet *rules);
