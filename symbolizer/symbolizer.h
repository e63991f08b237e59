/* Addresses of one ELF file in; functions, lines, inline chains and instruction parts out.
 *
 * Addresses are the file's own, as objdump shows them. Debug information is read a unit at a time,
 * when an address first needs it. What is not certain is left unknown.
 */
#pragma once

#include "common/cursor.h"
#include "common/location.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

/* When no local debug file is found, DebugFiles.open is asked for this and the build id in hex. */
#define DEBUGINFOD_PREFIX "debuginfod:"

/* How to reach debug files. The worker can open nothing itself, and asks the daemon. */
typedef struct {
    /* A descriptor for reading, which the symbolizer then owns, or -1. */
    int (*open)(const char *path, void *context);
    void *context;
    const char *const *directories; /* searched before /usr/lib/debug; NULL, or ends in NULL */
} DebugFiles;

typedef struct Symbolizer Symbolizer;

/* Does not keep `fd`. `path` is the file's name where it ran, or "[vdso]": it guides the search for
 * debug files and tells system libraries from the user's code, and is never opened. `debug_files`
 * is copied, and may be NULL; its context must outlive the symbolizer. */
Symbolizer *symbolizer_new(int fd, const char *path, const DebugFiles *debug_files, GError **error);
void symbolizer_free(Symbolizer *symbolizer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbolizer, symbolizer_free)

/* The address's own frames and its part. Never NULL. */
Location *symbolizer_lookup(Symbolizer *symbolizer, uint64_t address);

/* The other functions that share the address's code, as after a linker folded them. `location` is
 * what symbolizer_lookup() gave for it. Never NULL. */
GStrv symbolizer_aliases(Symbolizer *symbolizer, uint64_t address, const Location *location);

/* What an address on a sampled stack stands for: see AddressRole. A function of the user's that
 * shares its code with others is named "first [alias: second]". Never NULL. */
Location *symbolizer_resolve(Symbolizer *symbolizer, uint64_t address, AddressRole role);

/* The machine code of the function that holds the address; empty if its bounds are unknown. */
Cursor symbolizer_function_bytes(Symbolizer *symbolizer, uint64_t address, uint64_t *start);

/* A new string for the function that starts at the address, by the symbols alone; or NULL. */
char *symbolizer_function_name(Symbolizer *symbolizer, uint64_t address);

SymbolLevel symbolizer_level(const Symbolizer *symbolizer);

/* A debug file that the binary names and that was not found so far, or NULL. */
const char *symbolizer_missing_file(const Symbolizer *symbolizer);
