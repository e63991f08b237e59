#include "store/number_map.h"

#define FIRST_SLOT_BITS 4

static size_t slot_count(const NumberMap *map)
{
    return map->slots ? (size_t)1 << map->slot_bits : 0;
}

static size_t home_of(const NumberMap *map, uint64_t key)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    return (key ^ key >> 29) * odd >> (64 - map->slot_bits);
}

static inline NumberSlot *slot_of(const NumberMap *map, uint64_t key)
{
    size_t at = home_of(map, key);
    while (map->slots[at].value != 0 && map->slots[at].key != key)
        at = (at + 1) & (slot_count(map) - 1);
    return &map->slots[at];
}

static void grow(NumberMap *map)
{
    g_auto(NumberMap) old = *map;
    map->slot_bits = MAX(old.slot_bits + 1, FIRST_SLOT_BITS);
    map->slots = g_new0(NumberSlot, (size_t)1 << map->slot_bits);
    map->room = (slot_count(map) - slot_count(&old)) / 2;
    for (size_t i = 0; i < slot_count(&old); i++)
        if (old.slots[i].value != 0)
            *slot_of(map, old.slots[i].key) = old.slots[i];
}

void number_map_clear(NumberMap *map)
{
    g_free(map->slots);
    *map = (NumberMap){0};
}

uint32_t number_map_intern(NumberMap *map, uint64_t key, uint32_t value)
{
    if (map->room == 0)
        grow(map);
    NumberSlot *slot = slot_of(map, key);
    if (slot->value == 0) {
        *slot = (NumberSlot){key, value};
        map->room--;
    }
    return slot->value;
}

void number_map_prefetch(const NumberMap *map, uint64_t key)
{
    if (map->slots)
        __builtin_prefetch(&map->slots[home_of(map, key)]);
}
