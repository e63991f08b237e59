/* Answers questions about the places in one binary. Every site is on an instruction's boundary. */
#pragma once

#include "symbolizer/client/place_answer.h"
#include "symbolizer/symbolizer.h"

typedef struct PlaceFinder PlaceFinder;

/* `symbolizer` must outlive the result. */
PlaceFinder *place_finder_new(Symbolizer *symbolizer);
void place_finder_free(PlaceFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PlaceFinder, place_finder_free)

/* Never NULL. */
PlaceAnswer *place_finder_answer(PlaceFinder *finder, const PlaceQuestion *question);
