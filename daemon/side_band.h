/* The kernel's reports of fork, exec, mmap and exit: one ring for each CPU, merged by time.
 *
 * A mapped file is opened as soon as its report is read, ahead of the report's turn.
 */
#pragma once

#include "bpf/records.h"
#include "daemon/address_space.h"
#include "daemon/binaries.h"
#include "daemon/target.h"

typedef enum {
    CHANGE_FORK, /* of a thread, if parent_pid is pid */
    CHANGE_EXEC,
    CHANGE_MAP,
    CHANGE_EXIT, /* of one thread */
    CHANGE_LOST, /* a ring was full: reports from time_ns to lost_until_ns may be missing */
} ChangeKind;

typedef struct {
    ChangeKind kind;
    int64_t time_ns;
    pid_t pid;
    pid_t tid;
    union {
        pid_t parent_pid;
        char comm[COMM_BYTES];
        Mapping mapping;
        int64_t lost_until_ns;
    };
} Change;

typedef struct SideBand SideBand;

/* `on_filling` is called when a ring should be read soon. `target` outlives the side band. */
SideBand *side_band_new(sd_event *loop, const Target *target, Binaries *binaries,
                        sd_event_io_handler_t on_filling, void *context, GError **error);
void side_band_free(SideBand *side_band);

/* Covers `target` in place of the one before, unless that was everything. */
bool side_band_follow(SideBand *side_band, const Target *target, GError **error);

void side_band_add_cpu(SideBand *side_band, int cpu);

/* Empties the rings into the queue. */
void side_band_read(SideBand *side_band);

/* The earliest change in the queue, unless it is later than `until_ns`. Valid until the next call
 * of either function. */
const Change *side_band_next(SideBand *side_band, int64_t until_ns);

/* Whether this pid has been given to another program by a change whose turn has not come. Reads the
 * rings, and leaves the last side_band_next() invalid. O(queue). */
bool side_band_will_replace(SideBand *side_band, pid_t pid);
