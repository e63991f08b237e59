/* Writes a row of call frame information as a program, in the form that unwind_format.h gives. */
#pragma once

#include "symbolizer/unwind/cfi_row.h"
#include "symbolizer/unwind/rule_set.h"

/* The index of its rule. `exact_ip` says that the caller was interrupted, and made no call. */
uint32_t program_add(RuleSet *rules, const CfiRow *row, bool exact_ip);
