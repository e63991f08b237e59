/* What a timeline's parts are called, and its figures for people. */
#pragma once

#include "analysis/timeline.h"

typedef struct {
    const char *singular; /* as --by takes it */
    const char *plural;   /* its member in JSON */
} GroupName;

extern const GroupName group_names[BY_COUNT];

/* An amount for each nanosecond: "50%" of a CPU or a thread, or "12k/s" of events. */
char *format_rate(const Timeline *timeline, double rate);
