/* Waiting, put down to lines of the user's code. */
#pragma once

#include "analysis/locks/steps.h"

/* Frames are indices, and 0 if there is none. */
typedef struct {
    uint32_t frame;
    uint32_t via; /* the library function that the line is in, if that is always the same */
    /* If not 0, the frame's function ended by a jump to the unlock, so its line says nothing. This
     * is the frame that the unlock returned to, or the same frame if that is not the user's. */
    uint32_t caller;
    uint32_t tid;  /* of a holder that was not seen to unlock; the frame is where it last was */
    uint8_t state; /* ThreadState */
    uint8_t kind;  /* WaitKind, if it is blocked */
    int64_t weight_ns;
} WaitLine;

GArray *wait_lines_new(void);

/* Where the step is, and what it does there. */
WaitLine wait_line_of(const Steps *steps, const Step *step, int64_t weight_ns);

/* Whether they are the same line, or without lines the same function or binary. */
int wait_lines_compare_frames(const Profile *profile, uint32_t left, uint32_t right);

/* Adds up the lines that say the same, drops those without weight, and puts the largest first. */
void wait_lines_merge(GArray *lines, const Profile *profile);

int64_t wait_lines_weigh(GArray *lines);

static inline const WaitLine *wait_line(GArray *lines, unsigned index)
{
    return &g_array_index(lines, WaitLine, index);
}

/* Whether it is blocked, and not for a lock. */
static inline bool wait_line_is_asleep(const WaitLine *line)
{
    return line->state == STATE_BLOCKED && !wait_is_for_lock(line->kind);
}
