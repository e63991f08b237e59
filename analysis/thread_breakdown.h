/* Time by who ran, whatever the stack. */
#pragma once

#include "store/read/profile.h"

typedef enum {
    GROUP_PROCESS,
    GROUP_THREAD, /* a renamed thread is a group for each name */
    GROUP_UNIT,
    GROUP_HOST,
} ThreadGrouping;

typedef struct {
    const ProfileThread *thread; /* the group's newest */
    int64_t samples;
    int64_t weight_ns;
} ThreadRow;

/* Of ThreadRow, largest first; only groups with samples. */
GPtrArray *thread_breakdown(const Profile *profile, ThreadGrouping grouping);
