/* Reads that a target can stall, as of its memory in a file system that it serves.
 *
 * They run in a few other threads. One that is given up keeps its thread until it ends, and while
 * all threads are kept, reads fail at once.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* open(2) and pread(2). Gives -1 if they fail or take too long. */
ssize_t timed_read(const char *path, void *buffer, size_t size_bytes, off_t offset,
                   int64_t limit_ns);
