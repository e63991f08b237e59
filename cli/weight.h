/* Formats and names a recording's weights.
 *
 * Inside the program every weight is a `*_ns` field. In a recording of an event other than the
 * clock (see recording_counts_time()), those fields hold numbers of events, and must pass through
 * here on their way out. Shares need no care. Functions that take a recording are for its samples
 * on the CPU; a selection may hold time off the CPU too.
 */
#pragma once

#include "analysis/selection.h"
#include "cli/table.h"

/* Each gives a new string. */
char *weight_format(const Recording *recording, int64_t weight); /* "2.3 s", "9,000 page faults" */
/* For a first line: "2.3 s CPU", "9,000 page faults". */
char *weight_format_total(const Recording *recording, int64_t weight);

const char *weight_noun(const Recording *recording);    /* "time", "page faults" */
const char *weight_heading(const Recording *recording); /* "CPU", "FAULTS" */
CellKind weight_cell(const Recording *recording);       /* CELL_DURATION, CELL_COUNT */

/* The states that a selection's weights are of: STATES_CPU, whatever was asked for, unless it has
 * waits to read. Only then are they sampled and not measured. */
unsigned weight_states(const Selection *selection);

/* "2.3 s CPU", "2.3 s blocked", "2.3 s runnable", "2.3 s off the CPU", "2.3 s wall time" or
 * "9,000 page faults". */
char *weight_format_selected(const Selection *selection, int64_t weight);
const char *weight_selected_heading(const Selection *selection); /* "CPU", "BLOCKED", "WALL" */
const char *weight_selected_type(const Selection *selection);    /* "cpu", "blocked", "wall" */

/* For other tools' formats, in pprof's words. */
const char *weight_type(const Recording *recording); /* "cpu", "page-faults" */
const char *weight_unit(const Recording *recording); /* "nanoseconds", "count" */

/* json_print() for a report that was built with `*_ns` members. For an event, at any depth, each
 * weight `X_ns` becomes null and its number moves to `X_events`, which changes `document`. The
 * members start_ns, end_ns, time_ns, span_ns and wall_ns are not weights. */
void weight_json_print(const Recording *recording, json_t *document);

/* The same change, without printing. */
void weight_json_convert(const Recording *recording, json_t *document);
