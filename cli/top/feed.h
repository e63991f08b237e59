/* The samples that the live view shows, read again and again. */
#pragma once

#include "cli/selection_options.h"

typedef struct {
    SelectionOptions *options;
    Selection *selection; /* NULL while there is a problem */
    GError *problem;
    int64_t due_ns; /* by CLOCK_MONOTONIC; INT64_MAX once nothing can change */
} Feed;

/* Reads what `options` ask for. If they name no recording and no time, it is the last minute of the
 * running daemon's always-on profile, or else the recording that any report would pick; `options`
 * are changed to say so. A daemon that has no samples yet is a problem, and no failure. */
bool feed_open(Feed *feed, SelectionOptions *options, GError **error);
void feed_clear(Feed *feed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Feed, feed_clear)

void feed_refresh(Feed *feed);
