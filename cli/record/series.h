/* The runs of one recording: a single one, or those of a repeated command. */
#pragma once

#include "cli/record/session.h"

typedef struct {
    const QuarryOptions *options;
    Request request; /* without what a quarry tells; its strings are borrowed */
    uint32_t runs;
    int64_t duration_ns; /* of them all; 0 for no limit */
    off_t input_start;   /* of standard input, or -1 if that cannot be read again */
    Quarry *quarry;      /* the present run's */
} Series;

void series_clear(Series *series);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Series, series_clear)

/* The request for the recording, or for the run of `series->quarry`. */
Request series_request(const Series *series, ControlMessage kind);

/* Once the first run is under way: makes the others, and finishes the recording. A command that
 * fails is the last. When this gives true, every sample can be queried. */
bool series_run(Series *series, RecordSession *session, GError **error);
