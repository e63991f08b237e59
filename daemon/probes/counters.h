/* Takes a recording's hits from the kernel to its writer: by site, and a count's also by caller. */
#pragma once

#include "daemon/probes/layout.h"
#include "store/recording_writer.h"

struct bpf_map;

typedef struct Counters Counters;

/* Gives the sites to `writer`. All four outlive the result. */
Counters *counters_new(const struct bpf_map *map, const ProbeOrder *order,
                       const ProbeLayout *layout, RecordingWriter *writer);
void counters_free(Counters *counters);

/* The writer's number for a site. */
uint32_t counters_probe(const Counters *counters, size_t site);

/* `place` is the frame of the CallerRecord that had this tag. */
void counters_add_caller(Counters *counters, CallerTag tag, StackEntry place);

void counters_write(Counters *counters);
