/* What a blocked thread waits for, by the names on its stack and by its futex call. */
#pragma once

#include "store/read/profile.h"

typedef enum {
    WAIT_OTHER,
    WAIT_LIBC_LOCK,    /* such as malloc's or a FILE's */
    WAIT_MUTEX,        /* glibc's, which knows its owner */
    WAIT_RWLOCK,       /* glibc's, which has several futexes */
    WAIT_OTHER_RWLOCK, /* such as Rust's */
    WAIT_ONCE,         /* a static's guard, or pthread_once() */
    WAIT_LOCK,         /* any other */
    WAIT_CONDITION,
    WAIT_SEMAPHORE,
    WAIT_BARRIER,
    WAIT_JOIN,
    WAIT_FUTEX, /* of no known use, as when a runtime parks a thread */
    WAIT_SLEEP,
    WAIT_EVENTS, /* poll, accept, a signal, a terminal */
    WAIT_CHILD,
    WAIT_READ,
    WAIT_WRITE,
    WAIT_DISK,
    WAIT_KIND_COUNT,
} WaitKind;

static inline bool wait_is_for_lock(WaitKind kind)
{
    return kind >= WAIT_LIBC_LOCK && kind <= WAIT_LOCK;
}

static inline bool wait_is_for_rwlock(WaitKind kind)
{
    return kind == WAIT_RWLOCK || kind == WAIT_OTHER_RWLOCK;
}

static inline bool wait_is_for_io(WaitKind kind)
{
    return kind >= WAIT_READ;
}

/* For JSON: "mutex", "condition". It never changes. */
const char *wait_kind_name(WaitKind kind);

/* For people: one lock, as "read-write lock", or all that is waited for, as "semaphores". */
const char *wait_kind_words(WaitKind kind);

typedef struct {
    uint8_t by_user;   /* WaitKind, by the innermost library function that tells */
    uint8_t by_kernel; /* WaitKind */
    bool in_libc;      /* the innermost frame outside the kernel is libc's, and not syscall() */
} WaitSigns;

/* By stack. O(frames + stacks). */
WaitSigns *wait_signs_read(const Profile *profile);

/* `futex` is NULL if the wait has none. */
WaitKind wait_kind_of(WaitSigns signs, const FutexCall *futex);

/* Whether it is how a lock of three states waits: free, held, and held with waiters. */
bool futex_expects_contention(const FutexCall *futex);

/* Whether it is how glibc waits for a mutex, when it has no time limit or inherits priority. */
bool futex_is_patient(const FutexCall *futex);

/* Whether what such a wait is for may be that the last of several readers leaves. */
bool futex_may_await_readers(const FutexCall *futex, WaitKind kind);

/* The address of the lock that has this futex. */
uint64_t futex_lock_address(const FutexCall *futex, WaitKind kind);
