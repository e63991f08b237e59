/* Finds the bulk of a unit built with -gsplit-dwarf, in a .dwp package or a .dwo file. */
#pragma once

#include "symbolizer/companions.h"
#include "symbolizer/dwarf/image.h"

typedef struct SplitUnits SplitUnits;

/* `skeletons` and `companions` must outlive the result. */
SplitUnits *split_units_new(const DwarfImage *skeletons, Companions *companions);
void split_units_free(SplitUnits *units);

/* Gives the image that holds the unit, and sets *root; both live as long as `units`. Otherwise
 * notes the file as missing and gives NULL. */
const DwarfImage *split_units_find(SplitUnits *units, Dwarf_Die *skeleton, Dwarf_Die *root);
