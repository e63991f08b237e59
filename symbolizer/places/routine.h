/* One function's instructions, each with the source that it came from. */
#pragma once

#include "symbolizer/places/graph.h"

typedef struct {
    SourceLine place;
    uint32_t copy; /* the innermost */
} Origin;

/* gcc's optimized code has a row where each statement and each inlined call begins, whatever became
 * of their instructions. */
typedef struct {
    uint32_t step;
    SourceLine place;
} Marker;

typedef struct {
    Graph *graph;
    const SourceBody *body; /* NULL without debug information; then so are the origins */
    Origin *origins;        /* one for each step */
    GArray *markers;        /* of Marker, by step; empty for other compilers */
    uint32_t opening_line;  /* of the function's first row */
} Routine;

Routine *routine_new(const Contents *contents, uint64_t entry, const SourceBody *body,
                     GError **error);
void routine_free(Routine *routine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Routine, routine_free)

static inline const SourceCopy *routine_copy(const Routine *routine, uint32_t copy)
{
    return &g_array_index(routine->body->copies, SourceCopy, copy);
}

/* Whether the step belongs to the copy, or to what is inlined into it. */
bool routine_is_within(const Routine *routine, uint32_t step, uint32_t copy);

/* Where such a step is in the copy's own text. */
SourceLine routine_place_in(const Routine *routine, uint32_t step, uint32_t copy);

/* The index of the first of the rows, of LineRow, that is not before the address. */
size_t rows_find(const GArray *rows, uint64_t address);

static inline bool is_same_line(SourceLine a, SourceLine b)
{
    return a.line == b.line && g_strcmp0(a.file.path, b.file.path) == 0;
}

static inline bool is_same_column(SourceLine a, SourceLine b)
{
    return a.column == b.column && is_same_line(a, b);
}
