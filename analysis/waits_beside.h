/* Time off the CPU as a figure of its own, for the reports that have a WAIT column. */
#pragma once

#include "analysis/selection.h"

/* Gives a selection of STATES_WALL the tree's `waits`, if its recording has any. With `cpu_alone`,
 * the tree and `states` are then only of the time on the CPU; the profile keeps all its totals. */
void selection_put_waits_beside(Selection *selection, bool cpu_alone);
