/* Evaluates the DWARF expressions that call frame information may hold.
 *
 * An expression can loop, so it gets at most 256 operations and a stack of 32 values.
 */
#pragma once

#include "common/cursor.h"

typedef struct {
    bool (*read_register)(const void *context, uint64_t number, uint64_t *value);
    bool (*read_memory)(const void *context, uint64_t address, size_t size_bytes, uint64_t *value);
    const void *context;
} ExpressionInputs;

/* `first`, unless NULL, is on the stack at the start. False if there is no certain result. */
bool expression_evaluate(Cursor code, const ExpressionInputs *inputs, const uint64_t *first,
                         uint64_t *result);
