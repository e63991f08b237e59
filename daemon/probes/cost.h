/* What a hit costs the target on this machine. That differs tenfold between processors and kernels,
 * so the daemon measures it, once, on two functions of its own. */
#pragma once

#include "daemon/probes/instruction.h"

/* Takes a few milliseconds, the first time. */
void hit_cost_measure(void);

/* Hands its uprobe to the closer. While that closes, a probed process cannot start a thread, so
 * this waits for the recording's end. */
void hit_cost_release(void);

/* Of the traps; 0 if it could not be measured. */
int64_t hit_cost_ns(InstructionKind kind);

/* What the BPF program adds, by bench/bench_probes.py. */
#define COUNT_COST_NS 100
#define EVENT_COST_NS 200
