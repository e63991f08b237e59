/* The figures of a row of code: its times, its waits and its calls. */
#pragma once

#include "analysis/callees.h"
#include "cli/selection_options.h"
#include "cli/table.h"

/* For a verb with a WAIT column. As selection_options_read(), and then the tree has its `waits`
 * if the recording has any, and --state is `all` or left out. */
Selection *read_with_waits(const SelectionOptions *options, const char *subject, GError **error);

typedef Selection *SelectionReader(const SelectionOptions *options, const char *subject,
                                   GError **error);

/* What `reader` gives, but counts of calls make a selection even where there is no sample. */
Selection *read_samples_or_calls(SelectionReader *reader, const SelectionOptions *options,
                                 const char *subject, GError **error);

/* The members of JSON that every row of code has. What the tree does not tell is null. */
void cost_add_to_json(const CallTree *tree, const Cost *cost, json_t *object);

/* Null if the tree has no `waits`. */
json_t *wait_to_json(const CallTree *tree, int64_t wait_ns);

/* NULL if there are no waits to put down to callees. */
Callees *wait_callees_new(const Breakdown *rows);

/* "pthread_mutex_lock", or "read 70%, usleep 30%"; "" if the row waits too little to matter. */
char *waits_in_text(const Callees *callees, const CallTree *tree, const BreakdownRow *row);
json_t *waits_in_json(const Callees *callees, const BreakdownRow *row);

/* Total time over calls; "" without either. */
char *per_call_text(const Selection *selection, const Cost *cost);
char *per_call_heading(const Selection *selection); /* "CPU/CALL" */

/* Under a table of functions: why it lacks the recording's counts. */
void describe_calls(const Screen *screen, const Selection *selection);
