/* Turns a row of call frame information into rules: those that the kernel can follow wherever they
 * say the same, and a program otherwise.
 */
#pragma once

#include "symbolizer/image.h"
#include "symbolizer/unwind/cfi_row.h"
#include "symbolizer/unwind/rule_set.h"

typedef struct {
    const Image *image;
    RuleSet *rules;
    GArray *layer;
} CfiOutput;

void cfi_rules_add(CfiOutput *output, const CfiRow *row, bool is_signal_frame, CodeRange range);

/* Whether a row that describes a whole function is plainly wrong, and best left out. */
bool cfi_rules_distrust(const Image *image, const CfiRow *row, CodeRange function);
