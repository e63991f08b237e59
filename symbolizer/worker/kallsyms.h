/* The running kernel's function names, from /proc/kallsyms.
 *
 * An address counts from _stext, so that no store tells where the kernel was loaded.
 */
#pragma once

#include "symbolizer/client/results.h"

/* Reads only as far as _stext. The one segment turns a pointer into an address. */
Description *kallsyms_describe(int fd, GError **error);

typedef struct Kallsyms Kallsyms;

Kallsyms *kallsyms_new(void);
void kallsyms_free(Kallsyms *kallsyms);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Kallsyms, kallsyms_free)

/* Reads `fd` on first use, and again if the address is a module's and what was read is old. */
Location *kallsyms_resolve(Kallsyms *kallsyms, int fd, uint64_t address, AddressRole role);
