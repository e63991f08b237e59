/* Which modules, functions and files some locations refer to. */
#pragma once

#include "store/catalog.h"

/* `used` has a set for each Table. For the locations in `ids` that are in their set, adds to the
 * sets of those three. */
void location_names_mark(Session *session, IdRange ids, IdSet **used);
