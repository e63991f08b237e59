/* Every function of one binary by name, with each copy of its code. */
#pragma once

#include "symbolizer/contents.h"

/* Code that runs once for each call that goes through it. */
typedef struct {
    uint64_t entry;         /* of the function that is not inlined */
    const SourceBody *body; /* of that function; NULL without debug information */
    uint32_t copy;          /* in the body: 0 for the function itself */
} Instance;

typedef struct {
    char *name;
    const char *symbol; /* may be NULL */
    bool own;
    GArray *instances; /* of Instance */
} CatalogFunction;

/* Of CatalogFunction. One instance may be under several names. With `exported_only`, no debug
 * information is read; otherwise all of it is. */
GPtrArray *catalog_new(const Contents *contents, bool exported_only);
