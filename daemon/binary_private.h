/* Shared by binary.c, which opens binaries, and binary_reading.c, which has them read. */
#pragma once

#include "daemon/binary.h"

typedef enum {
    READING_NOT_ASKED,
    READING_UNDER_WAY,
    READING_OVER,
} Reading;

struct Binary {
    ModuleInfo module;
    unsigned references;
    const Readers *readers;
    FileFormat format;
    int fd;
    int root_fd;        /* of the process that first mapped it */
    struct stat status; /* of a perf map that is not found yet: the owner and the time to expect */
    int64_t unchanged_at_ns; /* when `status` was last seen to hold, from the epoch */
    char *perf_map_path;
    bool knows_if_public;
    bool is_public;

    Reading description_reading;
    Description *description; /* NULL if it could not be read */
    Reading table_reading;
    UnwindTable *table;
    LoadedTable loaded;
    char *problem; /* once set, nothing more is read */
};

/* WorkerRequest.open. */
int binary_open_for_worker(Binary *binary, const char *debug_path);

/* Whether its bytes have changed since it was opened. */
bool binary_was_written(const Binary *binary);

/* Whether the kernel means this very file. Every process will use the table that is bound to a key,
 * and a process can mislead the daemon about its own mappings, as mremap() goes unreported. */
bool binary_has_key(const Binary *binary, const FileKey *key);
