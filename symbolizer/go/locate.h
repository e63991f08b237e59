/* Finds Go's runtime tables in a binary, which may have lost its symbols and section headers. */
#pragma once

#include "symbolizer/image.h"

typedef struct {
    uint64_t address;  /* of the function table's header */
    bool is_from_1_20; /* else the layout is that of Go 1.18 */
    uint64_t text;     /* what functions' offsets count from */
    uint64_t data;     /* what the offsets of their inline trees count from, or 0 if not found */
} GoPlaces;

/* Searches only a file with the marks of Go's linker, in time linear in its size. */
bool go_locate(Image *image, GoPlaces *places);
