/* What the scheduler's programs and the daemon share.
 *
 * A wait's stack is a SampleRecord of kind RECORD_WAIT_STACK, whose `source` tells it from the
 * thread's others. It comes at some time before the WaitRecord that names it.
 */
#pragma once

#include "bpf/records.h"

enum {
    MAX_WAITERS = 16384,
    MAX_WAIT_TARGETS = 64,
    HELD_FRAMES = 128,
};

typedef struct {
    __u64 cgroup_id; /* if not 0, the target */
    __u32 timer;
    __u32 only_uid;
    __u32 pid_count; /* if not 0, the target is these and their new children */
    __u32 pids[MAX_WAIT_TARGETS];
} WaitTarget;

typedef struct {
    __u64 address; /* 0 if it is no futex */
    __u32 operation;
    __u32 expected;
    __u32 owner_tid;
    __u32 owner_offset; /* where that lies from `address`; ~0 if there is none to read */
} FutexUse;

/* A wait that has ended; or a wake, of kind RECORD_WAKE, whose start is FutexCall's since_ns. */
typedef struct {
    RecordHeader header;
    __u32 tid;
    __u32 timer;
    __u32 stack;
    __u32 stands_for; /* so many waits, which the two times include */
    __u64 start_ns;
    __u64 blocked_ns;
    __u64 runnable_ns;
    FutexUse futex;
} WaitRecord;

typedef enum {
    WAITER_RUNS,
    WAITER_HOLDS_STACK, /* which is sent only if the wait turns out to be kept */
    WAITER_SENT_STACK,
    WAITER_SEEMED_TO_RUN, /* when the recording began, and has not been switched since */
} WaiterPhase;

/* One thread of the target. */
typedef struct {
    __u32 phase;
    __u32 padding;
    __u64 woken_ns;   /* 0 while it is blocked */
    __u64 resumed_ns; /* when its last wait ended */
    __u64 ran_ns;     /* its CPU time when the present wait began */
    __u64 delayed_ns; /* and its runnable time, by schedstat */
    __s64 prepaid_ns; /* see wait_thinning.h */
    WaitRecord wait;  /* the present one, or the last */
    SampleRecord sample;
    __u64 frames[HELD_FRAMES];
} Waiter;

/* What the iterator writes of a thread that was waiting when the recording began. */
typedef struct {
    __u64 key; /* of its Waiter */
    ProcessRecord process;
    CopyRecord copy; /* has no stack_bytes if the thread has no user stack */
} WaiterSighting;

typedef struct {
    __u64 lost_wait_ns;
    __u64 unwatched; /* how often a thread found no room among the waiters */
} WaitLosses;
