/* The processes that the daemon knows, by pid, as of the moment up to which it has caught up.
 *
 * Forks, execs and mappings come from the side band. /proc is read only for a process whose history
 * is not known, when a sample or a fork first needs it.
 */
#pragma once

#include "daemon/process.h"
#include "daemon/side_band.h"

typedef struct Processes Processes;

/* `on_change` is told when the `info` of a process that was sampled has changed. */
Processes *processes_new(Binaries *binaries, SideBand *side_band,
                         void (*on_change)(const ProcessInfo *info, void *context), void *context);
void processes_free(Processes *processes);

/* Applies the side band's changes up to this time. */
void processes_catch_up(Processes *processes, int64_t time_ns);

void processes_describe(Processes *processes, const ProcessRecord *record);

/* Never NULL. */
Process *processes_get(Processes *processes, pid_t pid);

/* Gives the process an address space if it has none. */
void processes_need_space(Processes *processes, Process *process);

/* Drops those that ended a while ago. O(processes). */
void processes_forget_ended(Processes *processes);
