/* One side of a comparison: its functions or lines, under keys that outlast a rebuild. */
#pragma once

#include "analysis/diff.h"

/* Of DiffEntry, by `key`. Leaves out a partial run. */
GHashTable *diff_entries_new(const DiffRequest *request, int side_index);

/* Whether a line with that text is in the entry's function, up to a little after the entry. */
bool diff_entry_is_near_text(const DiffSide *side, const DiffEntry *entry, const char *text);
