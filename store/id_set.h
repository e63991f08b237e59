/* A set of ids, which takes about two bits for each where they lie close together. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct IdSet IdSet;

IdSet *id_set_new(void);
void id_set_free(IdSet *set);

/* Ignores a number that no id can be. */
void id_set_add(IdSet *set, int64_t id);
bool id_set_contains(const IdSet *set, int64_t id);

typedef struct {
    int64_t first;
    int64_t last;
} IdRange;

/* Of IdRange, in rising order. They cover the set, and any gap of up to `bridged` ids. */
GArray *id_set_ranges(const IdSet *set, int64_t bridged);
