#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_US INT64_C(1000)
#define NS_PER_MS INT64_C(1000000)
#define NS_PER_SECOND INT64_C(1000000000)

static inline int64_t timespec_ns(struct timespec time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static inline int64_t clock_now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return timespec_ns(now);
}

/* What to add to a CLOCK_MONOTONIC time to count it from the Unix epoch, as of now. */
static inline int64_t clock_epoch_offset_ns(void)
{
    return clock_now_ns(CLOCK_REALTIME) - clock_now_ns(CLOCK_MONOTONIC);
}
