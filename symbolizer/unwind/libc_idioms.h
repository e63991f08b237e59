/* The places where a C library starts or resumes a stack, and its CFI is missing or misleading:
 * clone's system call, the bottom frame of makecontext, and a signal trampoline without CFI.
 */
#pragma once

#include "symbolizer/unwind/rule_set.h"

/* The layer to put above `covered`.  */
GArray *libc_idiom_rules(const Image *image, const GArray *covered, RuleSet *rules);
