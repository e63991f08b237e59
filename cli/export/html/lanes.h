/* The report's timeline. */
#pragma once

#include "analysis/timeline.h"
#include "cli/table.h"

/* Of a size that suits the page. */
Timeline *html_timeline_new(const Selection *selection);

/* Times are nanoseconds from the start of the range. A series has a number for each bin, in
 * `unit`s.
 *
 *   length, origin, width, count, unit, openUnit (of openBins), byClock
 *   silences  [start, end] for each
 *   whole     an entry
 *   groups    arrays of entries, by the singular of their kind
 *
 * An entry has name, isRest, and `totals` and `states` (series) by state, with null for one that
 * was not read. Spans, phases and marks add count, open, longest, openBins and executions.
 */
json_t *html_lanes(const Timeline *timeline);
