#include "store/id_set.h"

#include <glib.h>

#define BLOCK_IDS 256

typedef struct {
    int64_t number; /* first, for g_int64_hash() */
    uint8_t bits[BLOCK_IDS / 8];
} Block;

struct IdSet {
    GHashTable *blocks;
};

IdSet *id_set_new(void)
{
    IdSet *set = g_new(IdSet, 1);
    set->blocks = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return set;
}

void id_set_free(IdSet *set)
{
    g_hash_table_unref(set->blocks);
    g_free(set);
}

void id_set_add(IdSet *set, int64_t id)
{
    int64_t number = id / BLOCK_IDS;
    Block *block = g_hash_table_lookup(set->blocks, &number);
    if (!block) {
        block = g_new0(Block, 1);
        block->number = number;
        g_hash_table_add(set->blocks, block);
    }
    block->bits[id % BLOCK_IDS / 8] |= 1U << id % 8;
}

bool id_set_contains(const IdSet *set, int64_t id)
{
    int64_t number = id / BLOCK_IDS;
    const Block *block = g_hash_table_lookup(set->blocks, &number);
    return block && block->bits[id % BLOCK_IDS / 8] & 1U << id % 8;
}
