/* Probes and events for a scratch store. */
#pragma once

#include "tests/unit/scratch_store.h"

#include "analysis/selection.h"
#include "store/event_writer.h"

/* At line N of function "fN" in "a.c" of "/bin/a", as scratch_sample() has them. */
ProbeSite scratch_site(ProbeRole role, const char *name, uint32_t line);
uint32_t scratch_probe(RecordingWriter *writer, ProbeRole role, const char *name, uint32_t line);

/* Times count from SCRATCH_START_NS. A thread is of the process whose pid is the hundreds of its
 * id, so thread 100 is the one that scratch_sample() makes for pid 100. */
ProbeEvent scratch_event_at(int64_t after_ns, uint32_t tid, uint32_t probe);
void scratch_event(RecordingWriter *writer, int64_t after_ns, uint32_t tid, uint32_t probe);

/* One sample in "fN", or one wait. */
void scratch_state(RecordingWriter *writer, int64_t after_ns, uint32_t tid, ThreadState state,
                   int64_t weight_ns, uint64_t address);

void scratch_finish(RecordingWriter *writer, int64_t after_ns);

/* Reads the events too. */
Selection *scratch_select_events(const ScratchStore *scratch, SelectionRequest request);
