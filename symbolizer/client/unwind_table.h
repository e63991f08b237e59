/* An unwind table as the daemon holds it, and the steps of a walk over a copied stack.
 *
 * The bytes come from the worker, which a crafted binary may control, so they are checked once and
 * nothing in them can make a step read out of bounds or run long. Needs neither libelf nor libdw.
 */
#pragma once

#include "bpf/unwind_x86_64.h"

#include <glib.h>
#include <stdint.h>

typedef struct UnwindTable UnwindTable;

/* Keeps a reference to `bytes`, which are aligned to 8 and never change. */
UnwindTable *unwind_table_new(GBytes *bytes, GError **error);
void unwind_table_free(UnwindTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(UnwindTable, unwind_table_free)

/* There is at least one row, and the first starts at offset 0. */
const UnwindRow *unwind_table_rows(const UnwindTable *table, size_t *count);
const UnwindRule *unwind_table_rules(const UnwindTable *table, size_t *count);

/* Never NULL. O(log rows). */
const UnwindRule *unwind_table_find(const UnwindTable *table, uint64_t file_offset);

typedef struct StackCopy {
    uint64_t address; /* of bytes[0], in the sampled process */
    const uint8_t *bytes;
    size_t size_bytes;
} StackCopy;

/* As unwind_step(), and runs programs too. `table` may be NULL unless the rule is RULE_PROGRAM. */
UnwindResult unwind_table_step(const UnwindTable *table, const UnwindRule *rule, UnwindState *state,
                               const StackCopy *stack);
