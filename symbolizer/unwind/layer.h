/* The rows that one source of unwind rules gives, and how sources are laid over each other.
 *
 * A layer is a GArray of UnwindRow, sorted, with a first row at offset 0 and a last row that is
 * UNCOVERED. Neighbours have different rules.
 */
#pragma once

#include "symbolizer/client/unwind_format.h"
#include "symbolizer/image.h"

/* The index of RULE_NONE in every RuleSet. It lets lower layers show through. */
enum {
    UNCOVERED = 0
};

/* Bytes of one executable segment. */
typedef struct {
    uint64_t address;
    uint32_t file_offset;
    uint32_t size_bytes;
} CodeRange;

/* False unless all these bytes lie in one executable segment. */
bool code_range_at(const Image *image, uint64_t address, uint64_t size_bytes, CodeRange *range);

/* Splits off the first bytes of a range, or all of it if it is shorter. */
static inline CodeRange code_range_take(CodeRange *range, uint64_t size_bytes)
{
    CodeRange first = {range->address, range->file_offset, MIN(size_bytes, range->size_bytes)};
    range->address += first.size_bytes;
    range->file_offset += first.size_bytes;
    range->size_bytes -= first.size_bytes;
    return first;
}

GArray *layer_new(void);

/* Ranges come in ascending order: whatever lies before the end of an earlier one is dropped. So is
 * whatever is past UNWIND_MAX_ROWS. */
void layer_add(GArray *layer, CodeRange range, uint32_t rule);

uint32_t layer_rule_at(const GArray *layer, uint32_t file_offset);

/* A new layer: `top`, and `bottom` where that is UNCOVERED. Frees both. O(rows). */
GArray *layer_merge(GArray *top, GArray *bottom);
