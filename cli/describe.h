/* What every report says about its samples, as text and as JSON. */
#pragma once

#include "analysis/breakdown.h"
#include "analysis/coverage.h"
#include "analysis/selection.h"
#include "cli/table.h"

/* "Recording 7: TITLE   DETAIL", where the title gives way if the screen is narrow. A NULL title
 * stands for the recording's command. */
void describe_recording(const Screen *screen, const Recording *recording, const char *title,
                        const char *detail);

/* The first line of a report: as above, or the stretch of the always-on profile that the samples
 * cover, and the filters. Also warns of lost samples and waits. */
void describe_selection(const Screen *screen, const Selection *selection, const char *title,
                        const char *figures);

/* The usual figures for that line: "2.3 s CPU, 23,140 samples", or with waits, which are not
 * sampled, "2.3 s blocked, summed over 8 threads". */
char *selection_figures(const Selection *selection);

/* The same without the samples. */
char *selection_total(const Selection *selection);

/* Its end: ", summed over 8 threads", or "". */
char *selection_threads(const Selection *selection);

/* Warns if over 1% of the time in that set of states was lost. */
void describe_losses(const Screen *screen, const Recording *recording, unsigned states);

/* For a report of time on the CPU: points to --state all if most of the time was spent waiting. */
void describe_waiting(const Screen *screen, const Selection *selection);

/* A binary's share of the time, what it lacks, and how to get that. */
void describe_gap(const Screen *screen, const CallTree *tree, const SymbolGap *gap);

/* A line for each binary that hides a good share of the time for want of names, or of lines. */
void describe_gaps(const Screen *screen, const CallTree *tree, const Coverage *coverage,
                   bool lines_matter);

json_t *recording_json(const Recording *recording);

/* The object to which a report adds its own members. */
json_t *selection_json(const Selection *selection);

json_t *gaps_json(const Coverage *coverage);
