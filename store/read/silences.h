/* The stretches in which always-on profiles have no samples at all. */
#pragma once

#include "store/read/profile.h"

/* Appends each as a TimeRange, in order and within `range`. It reads only the heads of blocks.
 * `recordings` is of Recording. */
bool silences_read(Store *store, GPtrArray *recordings, TimeRange range, GArray *silences,
                   GError **error);
