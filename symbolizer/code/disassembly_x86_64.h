/* Machine code as people read it. */
#pragma once

#include "common/cursor.h"

typedef struct {
    uint8_t size_bytes; /* 1 for a byte that starts no instruction */
    uint64_t target;    /* of a direct call or jump; otherwise 0 */
} InstructionExtent;

/* `code` is not empty, and its first byte is at `address`. */
InstructionExtent disassembly_measure(Cursor code, uint64_t address);

/* A new string in Intel's syntax, or "(bad)". */
char *disassembly_text(Cursor code, uint64_t address);
