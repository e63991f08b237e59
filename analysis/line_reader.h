/* How an analysis gets at source text, which only the command line's code reads. */
#pragma once

#include "store/read/profile.h"

/* That line of the frame's file, which stays the reader's. NULL if it may not match the binary. */
typedef const char *LineReader(const ProfileFrame *frame, uint32_t line, void *context);
