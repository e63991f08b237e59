/* What a reader must know about a recording's probes: their cost, and the events that are missing.
 */
#pragma once

#include "cli/table.h"
#include "store/read/probes.h"

/* A line if events were counted instead of stored. Another for the estimated cost, then or if it is
 * 1% of the CPU time. It is part of describe_selection(). */
void probe_notes_print(const Screen *screen, const Recording *recording, const Probes *probes);

/* A line for each of the first few places whose hits may mislead. */
void probe_notes_print_caveats(const Screen *screen, const Probes *probes);

/* An array with each probe's place, hits, stored events and cost. */
json_t *probes_json(const Probes *probes);
