/* Reads the call frame information in .eh_frame or .debug_frame into a layer.
 *
 * A malformed entry costs its own function the rules from that point on. A malformed length ends
 * the section. An entry that starts inside another is ignored.
 */
#pragma once

#include "symbolizer/image.h"
#include "symbolizer/unwind/rule_set.h"

/* Found through PT_GNU_EH_FRAME where section headers are gone. */
GArray *cfi_read_eh_frame(const Image *image, RuleSet *rules);

/* Ignored if it takes over 256 MiB once decompressed. */
GArray *cfi_read_debug_frame(const Image *image, RuleSet *rules);
