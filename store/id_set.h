/* A set of ids, which takes about two bits for each where they lie close together. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct IdSet IdSet;

IdSet *id_set_new(void);
void id_set_free(IdSet *set);

void id_set_add(IdSet *set, int64_t id);
bool id_set_contains(const IdSet *set, int64_t id);
