/* The addresses at which a file itself says that functions start. */
#pragma once

#include "symbolizer/image.h"

/* Of uint64_t, with repeats: the start-up and exit functions that the loader or the C library
 * calls, and the function symbols. */
GArray *entries_collect(Image *image);
