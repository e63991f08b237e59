/* A hash table from one number to another, for the paths that run for every sample. It is one flat
 * array of 24 to 48 bytes an element, and allocates only to grow. All zeros is an empty map. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct __attribute__((packed, aligned(4))) {
    uint64_t key;
    uint32_t value; /* 0 in a free slot */
} NumberSlot;

typedef struct {
    NumberSlot *slots;
    unsigned slot_bits;
    size_t room; /* how many more it takes before it grows */
} NumberMap;

void number_map_clear(NumberMap *map);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NumberMap, number_map_clear)

/* The key's value. A key that is new gets `value`, which is not 0. */
uint32_t number_map_intern(NumberMap *map, uint64_t key, uint32_t value);

/* Starts to fetch the key's slot from memory. */
void number_map_prefetch(const NumberMap *map, uint64_t key);
