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
    int64_t state_ns[STATE_RUNNABLE + 1];
} ThreadRow;

static inline int64_t thread_row_wait_ns(const ThreadRow *row)
{
    return row->state_ns[STATE_BLOCKED] + row->state_ns[STATE_RUNNABLE];
}

/* Of ThreadRow, largest first; only groups with samples. */
GPtrArray *thread_breakdown(const Profile *profile, ThreadGrouping grouping);

/* The same rows, but only these states count in their samples and weights. */
GPtrArray *thread_breakdown_of(const Profile *profile, ThreadGrouping grouping, unsigned states);
