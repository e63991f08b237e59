/* Addresses of one ELF file in; functions, lines, inline chains and instruction parts out.
 *
 * Addresses are the file's own, as objdump shows them. Debug information is read a unit at a time,
 * when an address first needs it. What is not certain is left unknown.
 */
#pragma once

#include "common/location.h"

/* How to reach debug files. The worker can open nothing itself, and asks the daemon. */
typedef struct {
    /* A descriptor for reading, which the symbolizer then owns, or -1. */
    int (*open)(const char *path, void *context);
    void *context;
    const char *const *directories; /* searched before /usr/lib/debug; NULL, or ends in NULL */
} DebugFiles;

typedef struct Symbolizer Symbolizer;

/* Duplicates `fd`. `path` is the file's name where it ran, or "[vdso]": it guides the search for
 * debug files and tells system libraries from the user's code, and is never opened. */
Symbolizer *symbolizer_new(int fd, const char *path, const DebugFiles *debug_files, GError **error);
void symbolizer_free(Symbolizer *symbolizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbolizer, symbolizer_free)

/* The address's own frames and its part. Never NULL. */
Location *symbolizer_lookup(Symbolizer *symbolizer, uint64_t address);

/* What an address on a sampled stack stands for: see AddressRole. Never NULL. */
Location *symbolizer_resolve(Symbolizer *symbolizer, uint64_t address, AddressRole role);

SymbolLevel symbolizer_level(const Symbolizer *symbolizer);

/* A debug file that the binary names and that was not found so far, or NULL. */
const char *symbolizer_missing_file(const Symbolizer *symbolizer);
