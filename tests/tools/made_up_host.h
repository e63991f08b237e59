/* A made-up machine whose samples go to a store's writer. It is seeded, so every run is the same.
 *
 * Leaves follow the law that g++'s do: the share of the N hottest addresses is the fourth root of
 * their share of all. A stack is about 28 frames deep, and reaches its leaf by one of several ways.
 */
#pragma once

#include "store/recording_writer.h"

typedef struct {
    uint32_t addresses; /* that a program's leaves fall on */
    uint32_t ways;      /* to each function */
    uint32_t processes; /* at a time */
    uint32_t units;
    /* Processes are compilers of up to 4 s and tools of up to 0.1 s, with a command line each. One
     * in ten is a test, whose binary is new. Without it they never end. */
    bool builds;
} HostShape;

/* On 140,000 samples, it has 129,000 stacks and 59,000 leaves. A real g++ had 111,000 and 43,000.
 */
#define BUILD_HOST ((HostShape){.addresses = 80000, .ways = 4096, 64, 2, .builds = true})
/* On 30,000 samples, it has 15,000 stacks where a real SQLite had 5,000. */
#define SERVER_HOST ((HostShape){.addresses = 20000, .ways = 4, .processes = 4, .units = 2})

typedef struct MadeUpHost MadeUpHost;

/* Starts the host's recording. Every address gets a function, a file and a line at once. */
MadeUpHost *made_up_host_new(const HostShape *shape, Store *store, const RecordingInfo *info,
                             bool continuous, GError **error);
void made_up_host_free(MadeUpHost *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MadeUpHost, made_up_host_free)

RecordingWriter *made_up_host_writer(const MadeUpHost *host);
uint64_t made_up_host_processes(const MadeUpHost *host);

/* Adds one sample of the recording's period. Gives its unit, whose name is that number. */
uint32_t made_up_host_sample(MadeUpHost *host, int64_t time_ns);
