/* /etc/ld.so.cache, where ldconfig lists the system's libraries. */
#pragma once

#include <glib.h>

/* From a library's name to its paths, best first, in a GPtrArray. Empty without a usable cache. */
GHashTable *library_cache_read(void);
