/* What a report calls its rows of code, so that different code reads differently. */
#pragma once

#include "analysis/breakdown.h"

/* A string for each of `rows`, which is of BreakdownRow. */
GPtrArray *row_labels(const Profile *profile, GPtrArray *rows, Grouping grouping);
