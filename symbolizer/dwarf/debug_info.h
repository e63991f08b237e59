/* A binary's DWARF: from an address to its source frames.
 *
 * Opening reads the address ranges of every unit and nothing else of them. .debug_aranges is not
 * used, because clang leaves it out. All that is read later is kept.
 */
#pragma once

#include "symbolizer/companions.h"
#include "symbolizer/dwarf/line_table.h"
#include "symbolizer/range_map.h"

/* Its strings belong to the DebugInfo, and are NULL where unknown. */
typedef struct {
    const char *function; /* qualified */
    const char *symbol;
    bool name_is_bare; /* `function` has no scope, and no mangled name vouches for that */
    bool is_implicit;  /* a constructor, destructor or assignment that the compiler wrote */
    SourceLine place;
    uint32_t function_line; /* 0 unless the function is declared in the file of `place` */
} SourceFrame;

typedef struct DebugInfo DebugInfo;

/* NULL if the file has no DWARF that can be read. The arguments must outlive the result. */
DebugInfo *debug_info_new(ElfFile *file, Companions *companions);
void debug_info_free(DebugInfo *info);

/* Appends to `frames`, of SourceFrame, innermost first; nothing if the address is not described.
 * Gives the piece of the function that holds the address, if known. */
Range debug_info_find(DebugInfo *info, uint64_t address, GArray *frames);

/* False if only the toolchain's own code came with lines, as in a Rust program built without -g. */
bool debug_info_has_user_code(DebugInfo *info);

/* A function's code in one place: out of line, or inlined at one call. */
typedef struct {
    const char *function;
    const char *symbol;
    SourceLine declaration;
    SourceLine call;
    uint32_t parent; /* the copy that it is inlined into; parents come first */
    uint64_t entry;  /* of an inlined copy, if the compiler tells it */
    /* It only leads to the real function of that name, as _FORTIFY_SOURCE's wrappers do. */
    bool is_wrapper;
} SourceCopy;

/* One function's code. It borrows from the DebugInfo. */
typedef struct {
    GArray *ranges;  /* of Range */
    GArray *copies;  /* of SourceCopy: the function itself, and then all that is inlined into it */
    RangeMap *calls; /* the innermost inlined copy at an address, counted from copies[1] */
    LineTable *lines;
    bool is_from_gcc; /* as C or C++ */
} SourceBody;

size_t debug_info_unit_count(const DebugInfo *info);
LineTable *debug_info_unit_lines(DebugInfo *info, size_t unit);

/* Of SourceBody. The first call for a unit reads all of it. */
const GPtrArray *debug_info_unit_bodies(DebugInfo *info, size_t unit);
