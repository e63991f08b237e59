/* The ids of locations, in a fixed amount of memory. A new entry may push an old one out. */
#pragma once

#include "common/location.h"

typedef struct LocationCache LocationCache;

LocationCache *location_cache_new(void);
void location_cache_free(LocationCache *cache);

/* 0 if it is not there. */
int64_t location_cache_find(const LocationCache *cache, int64_t module_id, uint64_t address,
                            AddressRole role);
void location_cache_add(LocationCache *cache, int64_t module_id, uint64_t address, AddressRole role,
                        int64_t id);
