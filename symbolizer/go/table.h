/* The function table that Go's runtime keeps in every binary, stripped or not: .gopclntab.
 *
 * Reads the layouts of Go 1.18 and of Go 1.20 on. Nothing is copied: strings point into the image.
 */
#pragma once

#include "common/location.h"
#include "symbolizer/image.h"

typedef struct GoTable GoTable;

/* NULL if the image has no such table. The image must outlive it. */
GoTable *go_table_new(Image *image);
void go_table_free(GoTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GoTable, go_table_free)

typedef struct {
    uint64_t start;
    uint64_t end; /* the next function's start */
    const char *name;
    bool is_outermost;
    bool writes_stack_pointer; /* in a way that the frame sizes do not show */
    Cursor record;             /* private */
} GoFunction;

/* Functions are in ascending order and do not overlap. False if this one's record is malformed. */
size_t go_table_count(const GoTable *table);
bool go_table_function(const GoTable *table, size_t index, GoFunction *function);

/* O(log functions). */
bool go_table_find(const GoTable *table, uint64_t address, GoFunction *function);

/* A value that changes along a function: it holds from `start` up to `end`. */
typedef struct {
    uint64_t start;
    uint64_t end;
    int32_t value;
    uint64_t limit; /* private, as is the rest */
    Cursor changes;
} GoValues;

/* The bytes between rsp and the return address. */
GoValues go_frame_sizes(const GoTable *table, const GoFunction *function);

/* Moves to the first range, or the next. No range is empty. */
bool go_values_next(GoValues *values);

/* Gives a location without frames those of the address, inlined ones too, and its function's start.
 * `own` is left false. False if it is not in Go code. Linear in the size of the function. */
bool go_table_lookup(const GoTable *table, uint64_t address, Location *location);
