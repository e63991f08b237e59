/* The few places that took the most time, each with its margin of error or, in a tree with
 * waits, its time. */
#pragma once

#include "analysis/breakdown.h"
#include "cli/screen.h"

/* The user's hottest lines, with their text and what they spend the time in. `lines` is of
 * GROUP_SOURCE_LINE. */
void hot_spots_print_lines(const Screen *screen, const Breakdown *lines,
                           const char *recording_uuid);

/* The functions with the most self time, or heat of waits, for programs that have few lines of the
 * user's. */
void hot_spots_print_functions(const Screen *screen, const CallTree *tree);

/* The places of a finding. `places` is of FindingPlace. */
void hot_spots_print_places(const Screen *screen, const CallTree *tree, GArray *places);
