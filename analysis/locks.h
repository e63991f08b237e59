/* The locks that threads waited for, and who held them. docs/locks.md says how that is known.
 *
 * Every time here is time that the selection's threads waited, summed over them: a hold of 1 ms
 * weighs 3 ms if three were waiting. O(n log n) in the recording's samples and waits.
 */
#pragma once

#include "analysis/locks/lines.h"

/* One lock, or many that are waited for at the same line. The lines are of WaitLine, largest
 * first. */
typedef struct {
    char *name;      /* of its variable, or NULL */
    uint64_t offset; /* in that variable */
    WaitKind kind;
    uint32_t count; /* of locks */
    /* These, and the offset, are of the one with the most waiting. */
    uint32_t pid;
    uint64_t address; /* 0 if unknown */
    int64_t busiest_ns;

    int64_t waited_ns; /* blocked, and then runnable */
    int64_t waits;
    int64_t longest_ns;
    int64_t handover_ns; /* while a woken thread had yet to run, and no holder is known */
    bool is_thinned;     /* its figures are estimates */
    bool is_deadlocked;
    GArray *waiters;
    GArray *holders;   /* where they unlocked */
    GArray *meanwhile; /* where the holders were; it may be less than their time */
} Lock;

/* It waits for a lock that the next in its circle holds. */
typedef struct {
    const ProfileThread *thread;
    const Lock *lock;
    WaitLine line;
} StuckThread;

typedef struct {
    Steps *steps;
    GPtrArray *locks;     /* of Lock, the most waited for first */
    GPtrArray *deadlocks; /* of GArray of StuckThread */
    GArray *idle;         /* of WaitLine: the waits on futexes that are no locks */
    int64_t waited_ns;
    GPtrArray *unpicked; /* of Lock: those that only other threads waited for */
} Locks;

/* For a selection of which steps_can_be_read(). It outlives the result. */
Locks *locks_new(const Selection *selection, GError **error);
void locks_free(Locks *locks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Locks, locks_free)

/* The waiting that is neither a holder's nor handing over. */
int64_t lock_unknown_ns(const Lock *lock);

/* The waiting while the holder was blocked, and not for another lock. */
int64_t lock_asleep_ns(const Lock *lock);

/* "queue_mutex", "server+0x28", "the mutex at 0x55d0c8", "64 locks in stripes". A new string. */
char *lock_label(const Lock *lock);
