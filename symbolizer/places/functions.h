/* The sites at which functions are entered and left. */
#pragma once

#include "symbolizer/client/place_answer.h"
#include "symbolizer/contents.h"

/* Answers FIND_ENTRIES and FIND_FRAMES. A function gets all of its sites or none. */
void functions_find(const Contents *contents, const GPtrArray *catalog,
                    const PlaceQuestion *question, PlaceAnswer *answer);
