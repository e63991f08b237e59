#include "analysis/locks/wait_kinds.h"

#include "analysis/classifier.h"
#include "analysis/names.h"

#include <linux/futex.h>

enum {
    CONTENDED = 2,
    RWLOCK_PHASE_OFFSET = 8, /* the writers' futex follows it */
    RWLOCK_READ_PHASE = 2,   /* with the flag that says that a thread waits */
    RWLOCK_MOST_PHASE = 3,
    GUARD_AWAITED = 0x10100, /* libstdc++'s: pending, and a thread waits */
    ONCE_STATE_MASK = 3,     /* the bits above count forks */
    ONCE_IN_PROGRESS = 1,
};

static const struct {
    const char *name;
    const char *words;
} kinds[WAIT_KIND_COUNT] = {
    [WAIT_OTHER] = {"other", "other things"},
    [WAIT_LIBC_LOCK] = {"libc_lock", "lock of libc"},
    [WAIT_MUTEX] = {"mutex", "mutex"},
    [WAIT_RWLOCK] = {"rwlock", "read-write lock"},
    [WAIT_OTHER_RWLOCK] = {"rwlock", "read-write lock"},
    [WAIT_ONCE] = {"once", "one-time initialization"},
    [WAIT_LOCK] = {"lock", "lock"},
    [WAIT_CONDITION] = {"condition", "condition variables"},
    [WAIT_SEMAPHORE] = {"semaphore", "semaphores"},
    [WAIT_BARRIER] = {"barrier", "barriers"},
    [WAIT_JOIN] = {"join", "threads to end"},
    [WAIT_FUTEX] = {"futex", "other futexes"},
    [WAIT_SLEEP] = {"sleep", "sleeps to end"},
    [WAIT_EVENTS] = {"events", "events"},
    [WAIT_CHILD] = {"child", "child processes"},
    [WAIT_READ] = {"read", "reads"},
    [WAIT_WRITE] = {"write", "writes"},
    [WAIT_DISK] = {"disk", "the disk"},
};

#define LIBC "_*(GI_+)?(libc_|new_)?"
#define RUST "std::sys(::\\w+)*::"

static const char *const user_patterns[WAIT_KIND_COUNT] = {
    [WAIT_LIBC_LOCK] = LIBC "lll_lock_wait_private",
    [WAIT_MUTEX] = LIBC "(pthread_mutex_(cond_|timed|clock)?lock\\w*|mtx_(timed)?lock)",
    [WAIT_RWLOCK] = LIBC "pthread_rwlock_(timed|clock)?(rd|wr)lock\\w*",
    [WAIT_OTHER_RWLOCK] = RUST "RwLock::(read|write)_contended|"
                               "parking_lot::\\w+::RawRwLock::lock\\w*_slow",
    [WAIT_ONCE] = LIBC "[pg]thread_once\\w*|(__cxxabiv1::)?__cxa_guard_acquire",
    [WAIT_LOCK] = RUST "Mutex::lock_contended|parking_lot::\\w+::RawMutex::lock\\w*_slow|"
                       "GOMP_critical\\w*_start|omp_set_(nest_)?lock|g_mutex_lock(_slowpath)?",
    [WAIT_CONDITION] = LIBC "(pthread_cond_\\w*wait\\w*|cnd_(timed)?wait)|"
                            "std::condition_variable::wait|" RUST "Condvar::wait\\w*",
    [WAIT_SEMAPHORE] = LIBC "sem_(timed|clock)?wait\\w*",
    [WAIT_BARRIER] = LIBC "pthread_barrier_wait",
    [WAIT_JOIN] = LIBC "(pthread_(timed|clock)?join\\w*|thrd_join)|std::thread::join",
    [WAIT_SLEEP] = LIBC "(clock_)?nanosleep",
    [WAIT_EVENTS] =
        LIBC "(epoll_p?wait2?|p?poll|p?select|accept4?|pause|sig(suspend|\\w*wait\\w*))",
    [WAIT_CHILD] = LIBC "wait(4|pid|id)",
    [WAIT_READ] = LIBC "(p?readv?(64)?|recv(from|m?msg)?)",
    [WAIT_WRITE] = LIBC "(p?writev?(64)?|send(to|m?msg)?|connect)",
    [WAIT_DISK] = LIBC "(f(data)?sync|m?sync(fs)?)",
};

#define CALL "(__(x64|do|se)_|k|__)sys_"

static const char *const kernel_patterns[WAIT_KIND_COUNT] = {
    [WAIT_FUTEX] = CALL "futex\\w*",
    [WAIT_SLEEP] = CALL "(clock_)?nanosleep",
    [WAIT_EVENTS] = CALL "(epoll_p?wait2?|p?poll|p?select6?|accept4?|pause|rt_sig\\w+|"
                         "io_(p?getevents|uring_enter))|"
                         "(n_tty|eventfd|signalfd|timerfd|inotify|fanotify)_read(_iter)?",
    [WAIT_CHILD] = CALL "(wait4|waitid|vfork)",
    [WAIT_READ] = CALL "(p?readv?(2|64)?|recv(from|m?msg))",
    [WAIT_WRITE] = CALL "(p?writev?(2|64)?|send(to|m?msg|file64)|connect)",
    [WAIT_DISK] = CALL "(f(data)?sync|m?sync(fs|_file_range)?)|(blk_)?io_schedule(_timeout)?|"
                       "(folio_wait|wait_on_page)_bit\\w*|__wait_on_buffer|submit_bio_wait|"
                       "jbd2_log_wait_commit|balance_dirty_pages|__iomap_dio_rw",
};

const char *wait_kind_name(WaitKind kind)
{
    return kinds[kind].name;
}

const char *wait_kind_words(WaitKind kind)
{
    return kinds[kind].words;
}

typedef struct {
    uint8_t kind;
    bool in_kernel;
    bool in_libc;
} FrameSign;

static FrameSign *read_frames(const Profile *profile)
{
    g_auto(Classifier) user = classifier_make(user_patterns, WAIT_KIND_COUNT);
    g_auto(Classifier) kernel = classifier_make(kernel_patterns, WAIT_KIND_COUNT);
    FrameSign *signs = g_new0(FrameSign, profile->frames->len);
    for (uint32_t i = 1; i < profile->frames->len; i++) {
        const ProfileFrame *frame = profile_frame(profile, i);
        const char *module = name_base(profile_module_of(profile, frame)->path ?: "");
        signs[i].in_kernel = g_str_equal(module, "[kernel]");
        signs[i].in_libc =
            g_str_has_prefix(module, "libc.so") && g_strcmp0(frame->function, "syscall") != 0;
        signs[i].kind = classifier_find(signs[i].in_kernel ? &kernel : &user, frame->function);
    }
    return signs;
}

/* In a static binary without lines, libc's functions count as the user's too. */
static WaitSigns descend(WaitSigns signs, const ProfileFrame *frame, FrameSign sign)
{
    if (sign.in_kernel) {
        /* io_uring waits for its events in io_schedule(). */
        if (sign.kind && signs.by_kernel != WAIT_EVENTS && signs.by_kernel != WAIT_DISK)
            signs.by_kernel = sign.kind;
        return signs;
    }
    if (sign.kind || (frame->own && frame->file))
        signs.by_user = sign.kind;
    signs.in_libc = sign.in_libc || sign.kind == WAIT_ONCE;
    return signs;
}

WaitSigns *wait_signs_read(const Profile *profile)
{
    g_autofree FrameSign *frames = read_frames(profile);
    WaitSigns *signs = g_new0(WaitSigns, profile->stacks->len);
    for (uint32_t i = 1; i < profile->stacks->len; i++) {
        ProfileStack stack = g_array_index(profile->stacks, ProfileStack, i);
        const ProfileLocation *location = profile_location(profile, stack.location);
        signs[i] = signs[stack.callers];
        for (uint32_t frame = location->outermost + 1; frame-- > location->innermost;)
            signs[i] = descend(signs[i], profile_frame(profile, frame), frames[frame]);
    }
    return signs;
}

static bool inherits_priority(const FutexCall *futex)
{
    uint32_t command = futex->operation & FUTEX_CMD_MASK;
    return command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2;
}

/* A join waits for a tid, which can be 2 as well, but not privately. */
bool futex_expects_contention(const FutexCall *futex)
{
    return futex->expected == CONTENDED && futex->operation & FUTEX_PRIVATE_FLAG;
}

bool futex_is_patient(const FutexCall *futex)
{
    bool is_plain = (futex->operation & FUTEX_CMD_MASK) == FUTEX_WAIT;
    return inherits_priority(futex) ||
           (is_plain && (futex->expected == CONTENDED || futex->expected & FUTEX_WAITERS));
}

/* The initializer runs below pthread_once() too, and may wait for anything. */
static bool awaits_initializer(WaitSigns signs, const FutexCall *futex)
{
    return (futex->operation & FUTEX_CMD_MASK) == FUTEX_WAIT &&
           (futex->expected == GUARD_AWAITED ||
            (signs.in_libc && (futex->expected & ONCE_STATE_MASK) == ONCE_IN_PROGRESS));
}

/* A stripped libc has no name for the function in which a condition variable takes its mutex back,
 * nor for those that pthread_mutex_timedlock, sem_wait and the lock of a robust mutex jump to. */
static WaitKind kind_of_futex(WaitSigns signs, const FutexCall *futex)
{
    if (inherits_priority(futex) || (signs.by_user == WAIT_CONDITION && futex_is_patient(futex)))
        return WAIT_MUTEX;
    if (signs.by_user && signs.by_user <= WAIT_FUTEX)
        return signs.by_user;
    bool is_as_mutex = futex_expects_contention(futex) || futex->expected & FUTEX_WAITERS;
    return signs.in_libc && is_as_mutex ? WAIT_MUTEX : WAIT_FUTEX;
}

WaitKind wait_kind_of(WaitSigns signs, const FutexCall *futex)
{
    if (signs.by_user == WAIT_ONCE && !(futex && awaits_initializer(signs, futex)))
        signs.by_user = WAIT_OTHER;
    if (futex)
        return kind_of_futex(signs, futex);
    return signs.by_kernel && signs.by_kernel != WAIT_FUTEX ? signs.by_kernel
                                                            : signs.by_user ?: signs.by_kernel;
}

bool futex_may_await_readers(const FutexCall *futex, WaitKind kind)
{
    return kind == WAIT_OTHER_RWLOCK ||
           (kind == WAIT_RWLOCK && futex->expected == RWLOCK_READ_PHASE);
}

uint64_t futex_lock_address(const FutexCall *futex, WaitKind kind)
{
    if (kind != WAIT_RWLOCK || futex->expected > RWLOCK_MOST_PHASE)
        return futex->address;
    return futex->address / RWLOCK_PHASE_OFFSET * RWLOCK_PHASE_OFFSET - RWLOCK_PHASE_OFFSET;
}
