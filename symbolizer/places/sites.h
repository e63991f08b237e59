/* Adds instructions to an answer as sites. */
#pragma once

#include "symbolizer/client/place_answer.h"
#include "symbolizer/places/graph.h"

/* False unless the address is in the file, and for `is_code` in executable memory. */
bool site_offset(const Contents *contents, uint64_t address, bool is_code, uint64_t *offset);

/* Appends to `sites` a copy of `model`, whose strings are borrowed, for each of the steps. Where
 * the kernel cannot probe one, a step that runs with it stands in. */
bool sites_add(GArray *sites, const Contents *contents, const Graph *graph, const GArray *steps,
               const ProbeSite *model, GError **error);

static inline bool answer_is_full(const PlaceAnswer *answer)
{
    return answer->sites->len > MAX_PROBE_SITES;
}
