/* The sampled stacks merged by function, top-down or inverted. An inlined call is a node too.
 *
 * Nodes are in preorder: those below node i are i+1 up to its `end`, so its children are i+1, that
 * one's `end`, and so on, heaviest first. Node 0 is the root, which has no function. A sample
 * counts once in each node along one path, however often its stack holds a function.
 *
 * Building takes time in proportion to the frames that are merged into the nodes that are kept, and
 * nothing recurses. A whole inverted tree has up to (stacks x depth) nodes: give it a `least_ns`.
 */
#pragma once

#include "analysis/function_table.h"

typedef struct {
    bool inverted;       /* children are callers; needs `start_frames` */
    bool fold_recursion; /* a function that calls itself directly is one node */
    int64_t least_ns;    /* lighter nodes are left out */
    uint32_t most_depth; /* deeper nodes are left out; 0 for no limit */
    /* By frame, or NULL. If given, only stacks with such a frame count, and the root's children are
     * the outermost such frame of each. If inverted, they are where each last entered such code,
     * since every stack first enters libc at its start; entering one function again does not count.
     */
    const bool *start_frames;
} FunctionTreeShape;

/* A line in a caller from which the calls were made. */
typedef struct {
    const char *file; /* NULL and 0 if unknown */
    uint32_t line;
    int64_t weight_ns;
} CallSite;

typedef struct {
    uint32_t parent;
    uint32_t end;
    uint32_t function; /* in the table */
    uint32_t depth;    /* the root's is 0 */
    int64_t total_ns;  /* self, the children, and the children that were left out */
    int64_t self_ns;   /* of the stacks that end here; if inverted, that begin here */
    bool inlined;      /* into its caller, in all these stacks */
    bool recursive;    /* calls to itself were folded into it */
    GArray *sites;     /* of CallSite, heaviest first; NULL unless inverted and below depth 1 */
} FunctionNode;

typedef struct {
    const FunctionTable *table;
    FunctionNode *nodes;
    uint32_t count;
} FunctionTree;

/* `table` outlives the tree, and may serve several. */
FunctionTree *function_tree_new(const FunctionTable *table, FunctionTreeShape shape);
void function_tree_free(FunctionTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FunctionTree, function_tree_free)

/* The time of a node's children that were left out. */
int64_t function_tree_left_out_ns(const FunctionTree *tree, uint32_t node);
