#pragma once

#include <glib.h>

/* As a whole gzip file. */
GBytes *gzip_compress(const GString *data);
