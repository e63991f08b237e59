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

/* The namespace, module, type or function in which one of the unit's entries stands. */
bool unit_find_parent(Unit *unit, Dwarf_Die *entry, Dwarf_Die *parent);
