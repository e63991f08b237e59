/* What USDT notes say in the assembler's language. */
#pragma once

#include "common/probe_site.h"
#include "symbolizer/contents.h"

/* Reads an argument such as "-4@8(%rbp)" or "8f@%rax", of the probe at `address`. False if it is
 * malformed, or in a register or a variable that a probe cannot reach. */
bool operand_parse(const Contents *contents, const char *text, uint64_t address,
                   ProbeOperand *operand);

bool is_usdt_nop(Cursor code);
