/* Time by who ran, whatever the stack. */
#pragma once

#include "store/read/profile.h"

typedef enum {
    GROUP_PROCESS,
    GROUP_THREAD,
    GROUP_UNIT,
    GROUP_HOST,
} ThreadGrouping;

typedef struct {
    const ProfileThread *thread; /* the group's newest, whose name a renamed thread goes by */
    int64_t samples;
    int64_t weight_ns;
} ThreadRow;

/* Of ThreadRow, largest first; only groups with samples. */
GPtrArray *thread_breakdown(const Profile *profile, ThreadGrouping grouping);
