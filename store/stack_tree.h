/* The part of a catalog that gives ids to stacks. A stack's id is higher than its callers'.
 *
 * This is the hot path. An entry that is where it was in the thread's previous sample costs one
 * comparison, and any other that is known costs one hash look-up.
 */
#pragma once

#include "store/catalog.h"

typedef struct StackTree StackTree;

StackTree *stack_tree_new(Catalog *catalog);
void stack_tree_free(StackTree *tree);

/* `handler` may be NULL. */
int64_t stack_tree_add(StackTree *tree, const Sample *sample, NewLocationHandler handler,
                       void *context);

/* The stack of a location on top of another stack, or of nothing if `callers_id` is 0. */
int64_t stack_tree_push(StackTree *tree, int64_t callers_id, int64_t location_id);

/* Whether a stack of the always-on profile has a row in the table stack_lookup. */
static inline bool stack_needs_lookup(int64_t id, int64_t callers_id)
{
    return callers_id == 0 || id != callers_id + 1;
}

size_t stack_tree_size(const StackTree *tree);
void stack_tree_forget(StackTree *tree);
