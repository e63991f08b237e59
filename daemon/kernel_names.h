/* The names of the running kernel's functions, from the kernel itself.
 *
 * That takes microseconds an address, where printing and parsing /proc/kallsyms takes 100 ms.
 */
#pragma once

#include "common/location.h"

/* `program_fd` is that of bpf/kernel_names.h. Addresses count from `text_start`, so that no store
 * tells where the kernel was loaded. */
Symbols *kernel_names_resolve(int program_fd, uint64_t text_start, const AddressQuery *addresses,
                              size_t count);
