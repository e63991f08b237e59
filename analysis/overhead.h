/* Functions whose time goes into being called. */
#pragma once

#include "analysis/breakdown.h"

/* Whether entry and exit are surely a fifth or more of all the time under this function, and enough
 * of the profile to be worth a change. `function` is a row of GROUP_REAL_FUNCTION. */
bool overhead_is_worth_advice(const CallTree *tree, const BreakdownRow *function);

/* Whether most of the time under this row of `functions` is in calls from within itself. */
bool overhead_is_recursion(const Breakdown *functions, const BreakdownRow *function);

/* What to do about it, as sentences. */
const char *overhead_remedy(bool recursive);

/* With fewer, a share of a half is unsure by over 10 points. */
#define ENOUGH_SAMPLES 100

/* Half the width of the 95% confidence interval of a share that this many samples gave. */
double sampling_error(double share, int64_t samples);
