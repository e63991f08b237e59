/* A tree of stacks, as the tables `tree` and `stack` hold it.
 *
 * A node is a location on top of another node. Those that a stack adds come one after the other,
 * and are one row in the store. So most children are found right after their parent, and only the
 * first of each stack's own is hashed. A leaf is never the caller of anything.
 *
 * Nodes and stacks count from 1. A tree only grows, and is deleted as a whole. In memory it takes
 * 12 bytes a node, and while it is open about 40 more for each stack.
 */
#pragma once

#include "store/number_map.h"
#include "store/session.h"

/* A stack's key is its tree's id << STACK_BITS | its number. */
#define STACK_BITS 20
/* A tree of this size takes no further stack: there would be no bits for its numbers. */
#define TREE_MOST_NODES 1000000
/* A tree of the always-on profile is read and deleted within one slice of retention. */
#define TREE_CONTINUOUS_NODES 200000

typedef struct {
    uint64_t location : STORE_ID_BITS;
    uint64_t is_leaf : 1;
    uint64_t callers : 63 - STORE_ID_BITS; /* a lower node, or 0 */
} StackNode;

typedef struct {
    int64_t id;     /* 0 until it has been written */
    GArray *nodes;  /* of StackNode */
    GArray *owners; /* of uint32_t: the stack that added each node */
    GArray *leaves; /* of uint32_t: each stack's last node */
    NumberMap children;
    int64_t committed_id;
    uint32_t committed_stacks;
} StackTree;

StackTree *stack_tree_new(void);
StackTree *stack_tree_ref(StackTree *tree);
void stack_tree_unref(StackTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StackTree, stack_tree_unref)

/* Gives the stack's number. `locations` is of int64_t, innermost first, and not empty. */
uint32_t stack_tree_add(StackTree *tree, const GArray *locations);

/* The reverse. An unknown stack has the one location 0. */
void stack_tree_locations(const StackTree *tree, uint32_t stack, GArray *locations);

static inline StackNode stack_tree_node(const StackTree *tree, uint32_t node)
{
    return g_array_index(tree->nodes, StackNode, node);
}

/* 0 for an unknown stack. */
static inline uint32_t stack_tree_leaf(const StackTree *tree, uint32_t stack)
{
    return stack < tree->leaves->len ? g_array_index(tree->leaves, uint32_t, stack) : 0;
}

/* Writes what is not committed, and sets `id`. Call stack_tree_committed() if the session then
 * ends well. */
void stack_tree_write(StackTree *tree, Session *session);
void stack_tree_committed(StackTree *tree);

/* A copy that nothing may be added to. Never NULL: what is damaged or missing is left out. */
StackTree *stack_tree_read(Session *session, int64_t id);

/* Deletes some of a tree's stacks, and the tree with the last of them. */
void stack_tree_delete_slice(Session *session, int64_t id);
