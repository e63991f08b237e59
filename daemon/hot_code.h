/* Keeps the machine code of a recording's hottest functions in the store.
 *
 * It counts sampled addresses, and every few seconds has the worker read the functions around them,
 * hottest first, for as long as the room lasts that the samples so far have earned. It holds a
 * binary only until the end of that round.
 */
#pragma once

#include "store/recording_writer.h"

typedef struct HotCode HotCode;

/* With `only_public`, it passes over the binaries that not every user can read. */
HotCode *hot_code_new(bool only_public);
/* It must be idle. */
void hot_code_free(HotCode *hot);

/* `entries` is a sample's stack, innermost first. O(1). */
void hot_code_count(HotCode *hot, const StackEntry *entries, size_t count);

/* Starts a round if one is due. `last` says that no more samples will come. */
void hot_code_keep(HotCode *hot, RecordingWriter *writer, bool last);

/* Whether no round is under way. */
bool hot_code_is_idle(const HotCode *hot);
