#pragma once

#include "symbolizer/client/results.h"

#include <libelf.h>

/* A binary's identity, and where its code lies. Reads only headers and notes. */
Description *describe_elf(Elf *elf, GError **error);
