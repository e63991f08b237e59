#include "common/thread_state.h"

#include <string.h>

const char *thread_state_name(ThreadState state)
{
    return state == STATE_CPU ? "cpu" : state == STATE_BLOCKED ? "blocked" : "runnable";
}

unsigned thread_states_parse(const char *word)
{
    for (ThreadState state = STATE_CPU; state <= STATE_RUNNABLE; state++)
        if (!word || strcmp(word, thread_state_name(state)) == 0)
            return 1U << state;
    return strcmp(word, "all") == 0 ? STATES_WALL : 0;
}
