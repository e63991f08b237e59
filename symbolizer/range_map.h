/* Address ranges, which may nest or overlap, each with a number.
 *
 * Add every range, then look up: the first look-up sorts. A look-up costs O(log n), plus the ranges
 * that start between the address and the start of the outermost range around it.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t start;
    uint64_t end; /* exclusive */
} Range;

static inline bool range_contains(Range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

/* Which of the ranges around an address answers for it. */
typedef enum {
    LOWEST_VALUE_WINS,
    HIGHEST_VALUE_WINS,
} RangePriority;

typedef struct {
    Range range;
    uint32_t value;
} RangeEntry;

typedef struct RangeMap RangeMap;

RangeMap *range_map_new(RangePriority priority);
void range_map_free(RangeMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RangeMap, range_map_free)

void range_map_add(RangeMap *map, Range range, uint32_t value);

/* NULL if no range holds the address. Valid until the next addition. */
const RangeEntry *range_map_find(RangeMap *map, uint64_t address);

/* All entries, in no promised order. NULL past the last. */
const RangeEntry *range_map_at(const RangeMap *map, size_t index);
