/* The names that a JIT gives its code in /tmp/perf-PID.map: lines of "START SIZE NAME", in hex.
 *
 * The file is the profiled program's and is not trusted. It grows while the program runs, and a
 * later line replaces the earlier ones that it overlaps. Look-up is O(log n).
 */
#pragma once

#include "common/location.h"

enum {
    PERF_MAP_MAX_BYTES = 256 << 20,
    PERF_MAP_MAX_NAME_BYTES = 1024,
};

typedef struct PerfMap PerfMap;

PerfMap *perf_map_new(void);
void perf_map_free(PerfMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PerfMap, perf_map_free)

/* Reads the whole lines that are new, and passes over malformed ones. Starts again if the file has
 * been rewritten. */
bool perf_map_update(PerfMap *map, int fd, GError **error);

Location *perf_map_resolve(const PerfMap *map, uint64_t address, AddressRole role);
