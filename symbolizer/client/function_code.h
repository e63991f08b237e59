/* One function's machine code, with what its binary tells about it, to and from bytes.
 *
 * The packed form is the worker's answer, and is stored as it is: the function's address and size,
 * and then one zstd frame. The daemon reads only those two numbers. Unpacking trusts nothing.
 */
#pragma once

#include "common/location.h"

enum {
    CODE_MAX_BYTES = 256 << 10, /* of a function */
    CODE_MAX_PACKED_BYTES = 512 << 10,
};

typedef struct {
    uint64_t address;
    uint64_t size_bytes;
} CodeExtent;

typedef struct {
    uint64_t address;
    char *name;
} CodeTarget;

/* A stretch is a run of instructions with the same frames and the same part. */
typedef struct {
    CodeExtent extent;
    uint8_t *bytes;
    GArray *stretch_sizes; /* of uint32_t, in bytes; they add up to the function's */
    Symbols *stretches;    /* a location for each */
    GArray *targets;       /* of CodeTarget: the functions that it calls or jumps to by name */
} FunctionCode;

static inline bool code_extent_holds(CodeExtent extent, uint64_t address)
{
    return address - extent.address < extent.size_bytes;
}

/* Copies the bytes. It has no stretches yet. */
FunctionCode *function_code_new(CodeExtent extent, const uint8_t *bytes);
void function_code_free(FunctionCode *code);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FunctionCode, function_code_free)

/* NULL if the binary has no name for it, or the function does not lead there. */
const char *function_code_target(const FunctionCode *code, uint64_t address);

GBytes *function_code_pack(const FunctionCode *code, GError **error);
FunctionCode *function_code_unpack(GBytes *packed, GError **error);

/* Without unpacking it. Of size 0 if it is malformed or past a limit. */
CodeExtent function_code_extent(GBytes *packed);
