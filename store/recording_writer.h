/* Writes one recording.
 *
 * Everything gathers in memory until recording_writer_flush() commits it as one transaction. A
 * failed flush keeps it for the next; past a bound on memory, new samples are counted as lost.
 * Strings are bytes, and are stored as valid UTF-8. Instants count from the Unix epoch.
 */
#pragma once

#include "common/futex.h"
#include "common/location.h"
#include "common/thread_state.h"
#include "store/store.h"

typedef struct {
    const char *name; /* NULL if the user gave none */
    const char *host;
    const char *command;
    const char *event;
    uint32_t owner_uid;
    uint32_t frequency_hz; /* as asked for */
    int64_t period_ns;     /* the timer's true period, which is the weight of most samples */
    int64_t start_ns;
    bool off_cpu; /* its waits are recorded too */
} RecordingInfo;

/* One program run by one process. Unknown strings are NULL, and unknown numbers 0. */
typedef struct {
    uint64_t key; /* the caller's; never 0 and never reused */
    uint32_t pid;
    uint32_t parent_pid;
    uint32_t uid;
    const char *comm;
    const char *argv; /* as a shell would quote it */
    const char *unit;
    int64_t start_ns;
    int64_t end_ns;
} ProcessInfo;

typedef struct {
    uint64_t key;     /* the caller's; never 0 and never reused */
    const char *path; /* or "[kernel]", "[vdso]", "[jit]" */
    const char *build_id;
    /* The build id plus a hash of the headers and the size; NULL for a file that was not read.
     * Keys with the same identity and path are one module. */
    const char *identity;
    int64_t modified_ns;
} ModuleInfo;

typedef struct {
    const ModuleInfo *module; /* NULL where nothing is known to be mapped */
    uint64_t address;         /* as objdump shows it */
    AddressRole role;
} StackEntry;

typedef enum {
    STACK_COMPLETE,
    STACK_TRUNCATED,   /* the writer adds the outermost frame "[truncated]" */
    STACK_KERNEL_ONLY, /* there was no user stack to walk */
} StackEnd;

typedef struct {
    int64_t time_ns; /* of a wait, its start */
    int64_t weight_ns;
    const ProcessInfo *process;
    uint32_t tid;
    const char *comm;
    const StackEntry *entries; /* innermost first; at least one */
    size_t entry_count;
    StackEnd end;
    ThreadState state;
    const FutexCall *futex;    /* may be NULL */
    StackEntry futex_variable; /* with ROLE_DATA; has no module if it is in no binary */
} Sample;

/* Called during recording_writer_add_sample() for each entry with a module that the recording has
 * not seen. The answer goes to recording_writer_set_location() at any later time, or never. */
typedef void (*NewLocationHandler)(const StackEntry *entry, int64_t location_id, void *context);

typedef struct RecordingWriter RecordingWriter;

/* Commits the recording's row at once. `store` outlives the writer. */
RecordingWriter *recording_writer_new(Store *store, const RecordingInfo *info,
                                      NewLocationHandler handler, void *context, GError **error);

/* Continues the store's always-on profile, or starts it. It keeps totals in bins of
 * CONTINUOUS_BIN_NS, and is best flushed that often. Its memory stays bounded: what it has
 * forgotten it finds again in the store, and the handler then hears again of entries that are still
 * unknown. To change the frequency, finish and free the writer, and make another. `info->name` is
 * ignored. */
RecordingWriter *recording_writer_new_continuous(Store *store, const RecordingInfo *info,
                                                 NewLocationHandler handler, void *context,
                                                 GError **error);
#define CONTINUOUS_BIN_NS INT64_C(5000000000)

/* Drops what was not flushed. Without a finish, the recording counts as interrupted. */
void recording_writer_free(RecordingWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordingWriter, recording_writer_free)

int64_t recording_writer_id(const RecordingWriter *writer);

/* Samples come in roughly their order of time. O(entries). */
void recording_writer_add_sample(RecordingWriter *writer, const Sample *sample);
void recording_writer_add_lost(RecordingWriter *writer, uint64_t count);
void recording_writer_add_lost_wait(RecordingWriter *writer, int64_t wait_ns);

/* For a command that is repeated. The first run begins with the recording. Beginning another
 * completes the one before, all of whose samples must have been added. */
void recording_writer_begin_run(RecordingWriter *writer);
void recording_writer_complete_run(RecordingWriter *writer);

/* How many samples this writer has turned away because its flushes failed for too long. */
uint64_t recording_writer_dropped(const RecordingWriter *writer);

/* How many it has stored as "[other]" because retention had not made room for their stacks. */
uint64_t recording_writer_folded(const RecordingWriter *writer);

/* Whether so much has gathered that a flush should not wait for its time. */
bool recording_writer_is_laden(const RecordingWriter *writer);

/* Rewrites a process that has samples in this recording, and ignores any other. */
void recording_writer_update_process(RecordingWriter *writer, const ProcessInfo *process);

void recording_writer_set_location(RecordingWriter *writer, int64_t location_id,
                                   const Location *location);

/* `problem` says why there are no more symbols than that; `missing_file` names a debug file that
 * was not found. Either may be NULL. Ignores a module without samples in this recording. */
void recording_writer_set_symbols(RecordingWriter *writer, const ModuleInfo *module,
                                  SymbolLevel level, const char *problem, const char *missing_file);

/* Keeps a function's code (symbolizer/client/function_code.h) in a `record`. Ignores a module
 * without samples in this recording, and a function that it has already. */
void recording_writer_add_code(RecordingWriter *writer, const ModuleInfo *module, uint64_t address,
                               uint64_t size_bytes, GBytes *packed);

/* Commits what has gathered, and moves the recording's end to `now_ns`. Waits only a moment
 * for another process's transaction; if that is all that stands in the way, it succeeds and leaves
 * the work to the next call. */
bool recording_writer_flush(RecordingWriter *writer, int64_t now_ns, GError **error);

/* The last flush, which marks the recording as finished. `kernel_cpu_ns` is the kernel's own count
 * of the target's CPU time, or 0 if there is none. Waits for other writers. */
bool recording_writer_finish(RecordingWriter *writer, int64_t end_ns, int64_t kernel_cpu_ns,
                             GError **error);
