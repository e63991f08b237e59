/* The functions of one DWARF unit, and the calls inlined into them.
 *
 * dwarf_getscopes() walks the unit for every address, and misses functions inside namespaces and
 * under LTO. Here the unit's outline is walked once, and a function's inlined calls when an address
 * first falls in it.
 */
#pragma once

#include "symbolizer/dwarf/image.h"
#include "symbolizer/range_map.h"

typedef struct Unit Unit;

Unit *unit_new(Dwarf_Die *root);
Unit *unit_new_split(Dwarf_Die *root, const DwarfImage *image, Dwarf_Die *skeleton);
void unit_free(Unit *unit);

/* Adds the entry's address ranges to `map`, without those that the linker discarded. */
void entry_add_ranges(Dwarf_Die *entry, RangeMap *map, uint32_t value);

/* Appends to `chain`, of Dwarf_Die, the inlined calls around the address, innermost first, and then
 * their function. Gives the piece of the function that holds the address; empty if none does. */
Range unit_find_chain(Unit *unit, uint64_t address, GArray *chain);

#define NO_PARENT UINT32_MAX

typedef struct {
    Dwarf_Die entry;
    uint32_t parent;
} Scope;

typedef struct {
    GArray *scopes; /* of Scope, in the order of the file */
    RangeMap *index;
} ScopeTree;

/* Its namespaces, types and functions. The index has the functions' code. */
ScopeTree *unit_outline(Unit *unit);

/* `function` is a place in the outline. The index gives the innermost call. */
ScopeTree *unit_inlined_calls(Unit *unit, uint32_t function);

/* The namespace, module, type or function in which one of the unit's entries stands. */
bool unit_find_parent(Unit *unit, Dwarf_Die *entry, Dwarf_Die *parent);
