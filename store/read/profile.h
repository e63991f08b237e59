/* The samples of some recordings, in flat arrays.
 *
 * Rows refer to each other by index. Index 0 of every array but `totals` is a blank that stands for
 * "none", and takes the place of any row that the store lacks. Equal strings of one profile are the
 * same pointer; they are valid UTF-8, and NULL if unknown.
 *
 * Reading takes two steps, so that a recording that lacks what was asked for can be passed over
 * after the cheap one.
 */
#pragma once

#include "common/futex.h"
#include "common/location.h"
#include "common/thread_state.h"
#include "store/read/recordings.h"

typedef struct {
    const char *path;
    const char *build_id;     /* in hexadecimal digits */
    const char *identity;     /* see ModuleInfo */
    const char *problem;      /* why there are no more symbols */
    const char *missing_file; /* a debug file that was not found */
    int64_t modified_ns;      /* 0 if unknown */
    int64_t recording_id;     /* 0 in the always-on profile */
    SymbolLevel level;
} ProfileModule;

typedef struct {
    const char *function;
    const char *symbol;
    const char *file;
    uint32_t line;
    uint32_t function_line; /* of its declaration, or 0 */
    uint32_t location;
    bool own;
} ProfileFrame;

typedef struct {
    uint32_t module;
    uint32_t innermost; /* its frames are innermost..outermost; all but the last are inlined */
    uint32_t outermost;
    AddressRole role;
    InstructionPart part;
    bool follows_body;
    bool unoptimized;
    uint64_t function_start; /* 0 if unknown */
    uint64_t address;        /* as objdump shows it; in a caller, the return address */
} ProfileLocation;

typedef struct {
    int64_t process_id; /* as the views show it */
    uint32_t pid;       /* this and tid are 0 where ageing has dropped them */
    uint32_t tid;
    int64_t process_end_ns; /* at its exit or next exec; 0 if it has not come to that */
    const char *comm;
    const char *process_comm;
    const char *argv;
    const char *unit;
    const char *host;
    /* 0 to Recording.runs - 1. A partial run has Recording.runs, and no comparison may count it. */
    uint32_t run;
} ProfileThread;

/* The same stack may be there several times. */
typedef struct {
    uint32_t callers; /* less than its own index */
    uint32_t location;
} ProfileStack;

/* In a timed profile, it is one sample, one wait, or a stack's total in one always-on bin. */
typedef struct {
    uint32_t stack;
    uint32_t thread;
    int64_t samples : 48;
    uint64_t state : 2;   /* ThreadState */
    uint64_t span_s : 14; /* if timed: its bin's width, or 0 in a `record` */
    int64_t weight_ns;
    int64_t time_ns; /* if timed: the instant of a sample, or the start of a wait or a bin */
} ProfileTotal;

typedef struct {
    FutexCall call;
    int64_t time_ns;
    uint32_t thread;
    uint32_t variable; /* a location, whose frame's function is the variable's name; or 0 */
} ProfileFutex;

typedef struct {
    int64_t start_ns;
    int64_t end_ns; /* not included */
} TimeRange;

#define ALL_TIME ((TimeRange){INT64_MIN, INT64_MAX})

typedef struct {
    TimeRange range; /* of an always-on profile; any other recording is read whole */
    unsigned states; /* a set of ThreadState */
    bool timed;      /* nothing is added up, and the totals are in no order */
} ProfileQuery;

typedef struct {
    GArray *modules;   /* of ProfileModule */
    GArray *frames;    /* of ProfileFrame */
    GArray *locations; /* of ProfileLocation */
    GArray *threads;   /* of ProfileThread */
    GArray *stacks;    /* of ProfileStack */
    GArray *totals;    /* of ProfileTotal */
    GArray *futexes;   /* of ProfileFutex, by time; only where STATE_WAKING was asked for */
    TimeRange covered; /* by the totals: whole bins, so it may exceed what was asked for */
    struct ProfileSource *source;
} Profile;

/* The first step: modules, frames, locations and threads. `recordings` is of Recording, oldest
 * first. It and `store` must last until the second step. Of an always-on profile, it reads what
 * the bins that overlap the range refer to. */
Profile *profile_read_names(Store *store, GPtrArray *recordings, ProfileQuery query,
                            GError **error);
void profile_free(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

/* The index of the thread that has this id in the recording's table, or 0. */
uint32_t profile_thread_index(const Profile *profile, int64_t recording_id, int64_t id);
/* The same for a location. */
uint32_t profile_location_index(const Profile *profile, int64_t recording_id, int64_t id);

/* The second step: stacks and totals. */
bool profile_read_totals(Profile *profile, GError **error);

static inline const ProfileFrame *profile_frame(const Profile *profile, uint32_t index)
{
    return &g_array_index(profile->frames, ProfileFrame, index);
}

static inline const ProfileLocation *profile_location(const Profile *profile, uint32_t index)
{
    return &g_array_index(profile->locations, ProfileLocation, index);
}

static inline const ProfileThread *profile_thread(const Profile *profile, uint32_t index)
{
    return &g_array_index(profile->threads, ProfileThread, index);
}

static inline const ProfileModule *profile_module_of(const Profile *profile,
                                                     const ProfileFrame *frame)
{
    uint32_t index = profile_location(profile, frame->location)->module;
    return &g_array_index(profile->modules, ProfileModule, index);
}
