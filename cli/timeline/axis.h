/* The lines under the chart. Each string is new, and as wide as the columns. */
#pragma once

#include "cli/timeline/strips.h"

/* The rule with its ticks, and their labels: the time since a recording began, or for the always-on
 * profile the local time. */
void axis_draw(Columns columns, char **rule, char **labels);

/* A bracket under each level, with its utilization. */
char *axis_levels(Columns columns);
