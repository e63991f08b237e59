/* What a thread was doing in a sample. */
#pragma once

/* Stored as numbers. */
typedef enum {
    STATE_CPU = 0,
    STATE_BLOCKED = 1,
    STATE_RUNNABLE = 2, /* it waited for a CPU */
    STATE_WAKING = 3,   /* an instant with no weight, at which it woke a futex's waiter */
} ThreadState;

/* Sets of states. */
enum {
    STATES_CPU = 1 << STATE_CPU,
    STATES_OFF_CPU = 1 << STATE_BLOCKED | 1 << STATE_RUNNABLE,
    STATES_WALL = STATES_CPU | STATES_OFF_CPU,
    STATES_WITH_FUTEXES = STATES_WALL | 1 << STATE_WAKING,
};

/* The set that --state's word stands for, or 0. NULL is "cpu". */
unsigned thread_states_parse(const char *word);

/* "cpu", "blocked" or "runnable". */
const char *thread_state_name(ThreadState state);
