#pragma once

#include "symbolizer/client/links.h"

/* Reads only the file's headers and notes. Fails unless it is for x86-64. */
Links *read_links(int fd, const char *path, GError **error);
