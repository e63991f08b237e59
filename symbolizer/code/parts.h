/* Says of each instruction whether it is prologue, epilogue, return or body.
 *
 * Compilers mix ordinary instructions in among those that build and undo a frame, and mark neither
 * end reliably, so the part comes from decoding the function and reading its CFI. docs/symbols.md
 * defines the parts. A function is decoded once, and then costs a byte for each byte of its code.
 */
#pragma once

#include "common/location.h"
#include "symbolizer/symbol_table.h"

typedef struct Parts Parts;

/* The arguments must outlive the result. */
Parts *parts_new(ElfFile *binary, SymbolTable *symbols, CallFrames *frames);
void parts_free(Parts *parts);

/* Sets `part`, `follows_body` and `unoptimized`, unless the address is not the start of one of the
 * function's instructions. */
void parts_find(Parts *parts, Range function, uint64_t address, Location *location);
