/* One program run by one process: an exec ends it and starts another. */
#pragma once

#include "bpf/records.h"
#include "daemon/address_space.h"
#include "daemon/binaries.h"

typedef struct {
    ProcessInfo info; /* owns its strings */
    /* These count on CLOCK_MONOTONIC, and are 0 where unknown. */
    int64_t began_ns;
    int64_t ended_ns;
    int64_t task_start_ns; /* with the pid, tells processes apart */
    int64_t scanned_ns;    /* earlier changes are already in `space` */

    AddressSpace *space; /* NULL while its history is unknown */
    bool has_leader;     /* its threads are known as far as `space` is */
    GHashTable *threads; /* a set of the others' tids; NULL until it has had one */
    Mapping text;        /* of the executable; holds no reference of its own */
    Binary *jit;
    bool was_sampled;
} Process;

/* Without an address space. Takes its parent, user, unit and name from `origin` if that is given.
 */
Process *process_new(pid_t pid, int64_t began_ns, const Process *origin);
Process *process_ref(Process *process);
void process_unref(Process *process);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Process, process_unref)

/* Starts its history with one thread and `space`, whose reference it takes over. */
void process_set_space(Process *process, AddressSpace *space);

void process_add_thread(Process *process, pid_t tid);
bool process_has_thread(const Process *process, pid_t tid);
/* Gives whether none is left. */
bool process_remove_thread(Process *process, pid_t tid);

void process_map(Process *process, const Mapping *mapping);

/* Starts its history from /proc. If that no longer shows this program, with no mappings. */
void process_scan(Process *process, Binaries *binaries);

/* Gives whether anything in `info` changed. */
bool process_describe(Process *process, const ProcessRecord *record, const char *unit);

/* Its code that no file holds. `tid` is one of its threads. */
Binary *process_jit(Process *process, const Binaries *binaries, pid_t tid);
