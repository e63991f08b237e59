/* A few lines on what a recording's probes saw: calls, spans, phases and marks. */
#pragma once

#include "analysis/selection.h"
#include "cli/screen.h"

/* `selection` has its events. Prints nothing for a recording without probes. */
void probe_digest_print(const Screen *screen, const Selection *selection);

/* The verb that says more: "spans", "events" or "report". NULL if no probe was hit. */
const char *probe_digest_verb(const Probes *probes);
