#include "symbolizer/range_map.h"

typedef struct {
    RangeEntry entry;
    uint64_t reach; /* the highest end up to here, which tells a backward search when to stop */
} Slot;

struct RangeMap {
    GArray *slots;
    RangePriority priority;
    bool sorted;
};

RangeMap *range_map_new(RangePriority priority)
{
    RangeMap *map = g_new0(RangeMap, 1);
    map->slots = g_array_new(false, false, sizeof(Slot));
    map->priority = priority;
    return map;
}

void range_map_free(RangeMap *map)
{
    g_array_unref(map->slots);
    g_free(map);
}

void range_map_add(RangeMap *map, Range range, uint32_t value)
{
    if (range.start >= range.end)
        return;
    Slot slot = {.entry = {range, value}};
    g_array_append_val(map->slots, slot);
    map->sorted = false;
}

static int compare_starts(const void *left, const void *right)
{
    uint64_t a = ((const Slot *)left)->entry.range.start;
    uint64_t b = ((const Slot *)right)->entry.range.start;
    return (a > b) - (a < b);
}

static void sort(RangeMap *map)
{
    g_array_sort(map->slots, compare_starts);
    uint64_t reach = 0;
    for (size_t i = 0; i < map->slots->len; i++) {
        Slot *slot = &g_array_index(map->slots, Slot, i);
        reach = MAX(reach, slot->entry.range.end);
        slot->reach = reach;
    }
    map->sorted = true;
}

static bool outranks(const RangeMap *map, const RangeEntry *entry, const RangeEntry *other)
{
    return map->priority == LOWEST_VALUE_WINS ? entry->value < other->value
                                              : entry->value > other->value;
}

const RangeEntry *range_map_find(RangeMap *map, uint64_t address)
{
    if (!map->sorted)
        sort(map);
    const Slot *slots = (const Slot *)map->slots->data;
    size_t low = 0;
    for (size_t high = map->slots->len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (slots[middle].entry.range.start <= address)
            low = middle + 1;
        else
            high = middle;
    }

    const RangeEntry *best = NULL;
    for (size_t i = low; i > 0 && slots[i - 1].reach > address; i--) {
        const RangeEntry *entry = &slots[i - 1].entry;
        if (address < entry->range.end && (!best || outranks(map, entry, best)))
            best = entry;
    }
    return best;
}

const RangeEntry *range_map_at(const RangeMap *map, size_t index)
{
    return index < map->slots->len ? &g_array_index(map->slots, Slot, index).entry : NULL;
}
