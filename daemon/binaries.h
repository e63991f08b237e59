/* The binaries that processes have mapped, one for each version of each file, and their workers.
 *
 * One that nothing maps any more stays for a short while, since its program often runs again. It
 * cannot stay long: an open file keeps its disk space, and its file system mounted.
 */
#pragma once

#include "daemon/binary.h"

typedef struct Binaries Binaries;

Binaries *binaries_new(sd_event *loop, int kernel_names_fd,
                       void (*on_ready)(Binary *binary, void *context), void *context,
                       GError **error);
void binaries_free(Binaries *binaries);

const Readers *binaries_readers(const Binaries *binaries);
Binary *binaries_kernel(const Binaries *binaries);

/* A new reference to what a mapping holds, or NULL for anonymous memory. Opens the file if it is
 * new, so it should be called while the process lives. */
Binary *binaries_for_mapping(Binaries *binaries, const MappedFile *file);

void binaries_forget_unused(Binaries *binaries);
