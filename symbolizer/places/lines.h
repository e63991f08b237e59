/* The sites at which a source line begins, in every function that has a copy of it. */
#pragma once

#include "symbolizer/client/place_answer.h"
#include "symbolizer/contents.h"

/* Answer LIST_FILES and FIND_LINE. */
void lines_list_files(const Contents *contents, const char *text, PlaceAnswer *answer);
void lines_find(const Contents *contents, const PlaceQuestion *question, PlaceAnswer *answer);
