/* The calls that `record --count` counted, beside their functions' times. */
#pragma once

#include "analysis/breakdown.h"
#include "analysis/selection.h"

/* Whether the recording has any, though the filters may rule them out. */
bool call_counts_were_recorded(const Selection *selection);

/* Whether it has any that hold for this selection. */
bool call_counts_apply(const Selection *selection);

/* As breakdown_new() by GROUP_FUNCTION, with the counts that hold for the selection. A counted
 * function that is in no stack gets a row after the others, whose example is the blank frame. */
Breakdown *call_counts_breakdown(const Selection *selection);
