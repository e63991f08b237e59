#include "store/id_set.h"

#include "store/internal.h"

#define BLOCK_IDS 256

typedef struct {
    int64_t number; /* first, for g_int64_hash() */
    uint8_t bits[BLOCK_IDS / 8];
} Block;

struct IdSet {
    GHashTable *blocks;
    Block *latest; /* the one last added to; most ids come close together */
};

IdSet *id_set_new(void)
{
    IdSet *set = g_new0(IdSet, 1);
    set->blocks = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return set;
}

void id_set_free(IdSet *set)
{
    g_hash_table_unref(set->blocks);
    g_free(set);
}

/* A damaged store can hold any number. */
static bool is_an_id(int64_t id)
{
    return (uint64_t)id >> STORE_ID_BITS == 0;
}

static Block *find_block(const IdSet *set, int64_t number)
{
    return set->latest && set->latest->number == number ? set->latest
                                                        : g_hash_table_lookup(set->blocks, &number);
}

void id_set_add(IdSet *set, int64_t id)
{
    if (!is_an_id(id))
        return;
    int64_t number = id / BLOCK_IDS;
    Block *block = find_block(set, number);
    if (!block) {
        block = g_new0(Block, 1);
        block->number = number;
        g_hash_table_add(set->blocks, block);
    }
    block->bits[id % BLOCK_IDS / 8] |= 1U << id % 8;
    set->latest = block;
}

bool id_set_contains(const IdSet *set, int64_t id)
{
    const Block *block = is_an_id(id) ? find_block(set, id / BLOCK_IDS) : NULL;
    return block && block->bits[id % BLOCK_IDS / 8] & 1U << id % 8;
}

static int compare_blocks(const void *one, const void *other)
{
    const Block *a = *(const Block *const *)one;
    const Block *b = *(const Block *const *)other;
    return (a->number > b->number) - (a->number < b->number);
}

static void extend_ranges(GArray *ranges, int64_t id, int64_t bridged)
{
    IdRange *last = ranges->len ? &g_array_index(ranges, IdRange, ranges->len - 1) : NULL;
    if (last && id - last->last <= bridged + 1)
        last->last = id;
    else
        g_array_append_vals(ranges, &(IdRange){id, id}, 1);
}

GArray *id_set_ranges(const IdSet *set, int64_t bridged)
{
    guint count = 0;
    g_autofree void **blocks = g_hash_table_get_keys_as_array(set->blocks, &count);
    qsort(blocks, count, sizeof *blocks, compare_blocks);
    GArray *ranges = g_array_new(false, false, sizeof(IdRange));
    for (guint i = 0; i < count; i++) {
        const Block *block = blocks[i];
        for (int bit = 0; bit < BLOCK_IDS; bit++)
            if (block->bits[bit / 8] & 1U << bit % 8)
                extend_ranges(ranges, block->number * BLOCK_IDS + bit, bridged);
    }
    return ranges;
}
