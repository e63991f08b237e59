/* The recordings in a store. */
#pragma once

#include "common/events.h"
#include "store/store.h"

typedef enum {
    RECORDING_FINISHED,
    RECORDING_UNFINISHED,  /* it is being written */
    RECORDING_INTERRUPTED, /* its writer died */
} RecordingStatus;

typedef struct {
    int64_t id;
    char *uuid;
    char *name; /* this, host and command may be NULL */
    char *host;
    char *command;
    char *event;
    bool continuous; /* the always-on profile */
    RecordingStatus status;
    uint32_t owner_uid;
    uint32_t frequency_hz;
    int64_t period_ns;
    int64_t start_ns;
    int64_t end_ns;
    int64_t samples;
    int64_t lost;
    int64_t truncated;
    int64_t kernel_only;   /* samples with no user stack */
    int64_t cpu_ns;        /* the weight of all samples */
    int64_t kernel_cpu_ns; /* the kernel's own count, or 0 */
    uint32_t runs;         /* the whole runs of a repeated command; otherwise 1 */
    bool partial_run;      /* one more run failed or was cut short; see ProfileThread.run */
    bool off_cpu;          /* waits were recorded; the counts above leave them out */
    int64_t blocked_ns;
    int64_t runnable_ns;
    int64_t lost_wait_ns; /* time off the CPU that is in no sample */
} Recording;

/* If not, its period and all of its weights count events, whatever their names say. */
static inline bool recording_counts_time(const Recording *recording)
{
    return g_strcmp0(recording->event, CLOCK_EVENT_NAME) == 0;
}

/* From here until the store is closed, every read sees the store as it is now. */
bool store_begin_snapshot(Store *store, GError **error);

/* Of Recording, oldest first. */
GPtrArray *store_read_recordings(Store *store, GError **error);

/* "finished", "unfinished" or "interrupted". */
const char *recording_status_name(RecordingStatus status);
