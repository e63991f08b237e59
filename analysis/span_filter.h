/* --span: keeps what happened inside the spans, or the phases, of one name.
 *
 * A span holds time of its own thread, and a phase that of all threads of its process. Nested spans
 * count once. It is O((totals + events) log spans).
 */
#pragma once

#include "analysis/selection.h"

#define SPAN_ROLES (1U << PROBE_SPAN_START | 1U << PROBE_SPAN_END | 1U << PROBE_PHASE)

/* Fails, with the nearest names, unless the recording has probes for such a span or phase. `where`
 * is for the message. */
bool span_filter_check(const char *name, const Probes *probes, const char *where, GError **error);

/* `profile` is timed, and `probes` has its events. Keeps the samples and waits inside, and the
 * events, spans and phases that begin inside. A wait that is cut becomes a total for each piece if
 * `keeps_times`, and otherwise stays one. Fails if there is no such span with both its ends. */
bool span_filter_apply(const char *name, Profile *profile, Probes *probes, bool keeps_times,
                       const char *where, GError **error);
