#include "store/location_cache.h"

/* 4 MB. */
#define SET_BITS 16
#define WAYS 4

typedef struct {
    uint64_t address;
    uint32_t owner; /* the module and the role */
    uint32_t id;
} Entry;

struct LocationCache {
    Entry sets[1 << SET_BITS][WAYS]; /* each with its newest first */
};

LocationCache *location_cache_new(void)
{
    return g_new0(LocationCache, 1);
}

void location_cache_free(LocationCache *cache)
{
    g_free(cache);
}

static uint64_t owner_of(int64_t module_id, AddressRole role)
{
    return (uint64_t)module_id << 2 | role;
}

static size_t set_of(uint64_t owner, uint64_t address)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    return (owner * odd + address) * odd >> (64 - SET_BITS);
}

int64_t location_cache_find(const LocationCache *cache, int64_t module_id, uint64_t address,
                            AddressRole role)
{
    uint64_t owner = owner_of(module_id, role);
    const Entry *set = cache->sets[set_of(owner, address)];
    for (int way = 0; way < WAYS; way++)
        if (set[way].address == address && set[way].owner == owner)
            return set[way].id;
    return 0;
}

void location_cache_add(LocationCache *cache, int64_t module_id, uint64_t address, AddressRole role,
                        int64_t id)
{
    uint64_t owner = owner_of(module_id, role);
    if (owner > UINT32_MAX || id > UINT32_MAX)
        return;
    Entry *set = cache->sets[set_of(owner, address)];
    memmove(set + 1, set, (WAYS - 1) * sizeof *set);
    set[0] = (Entry){address, owner, id};
}
