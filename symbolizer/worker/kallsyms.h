/* Where the running kernel's code starts, from /proc/kallsyms. */
#pragma once

#include "symbolizer/client/results.h"

/* Reads only as far as _stext. The one segment turns a pointer into an address. */
Description *kallsyms_describe(int fd, GError **error);
