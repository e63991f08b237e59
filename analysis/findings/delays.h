/* The waits, other than for locks, that hold a thread up. All others are idle. */
#pragma once

#include "analysis/locks/lines.h"

typedef enum {
    DELAY_DISK,
    DELAY_READ,
    DELAY_WRITE,
    DELAY_CPU,
    DELAY_COUNT,
} Delay;

/* Sets each of `lines` to a new array of WaitLine, largest first. */
void delays_find(const Steps *steps, GArray *lines[DELAY_COUNT]);
