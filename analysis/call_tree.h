/* The sampled stacks as one tree, in preorder.
 *
 * A node is a location under its callers. The nodes below node i are i+1 up to its `end`, so "once
 * for each sample" is a comparison of indices and no analysis walks a stack. Node 0 is the root,
 * which has no location of its own. Building is O(stacks + totals). A wait's stack ends as
 * analysis/wait_ends.h says.
 */
#pragma once

#include "store/read/profile.h"

typedef struct {
    uint32_t parent;
    uint32_t end;
    uint32_t location;
    uint32_t own_frame; /* the innermost frame of the user's code, here or above; or 0 */
    int64_t self_ns;
    int64_t total_ns;
} CallNode;

typedef struct {
    int64_t samples;
    int64_t weight_ns;
} Weight;

typedef struct CallTree {
    const Profile *profile;
    CallNode *nodes;
    uint32_t count;
    Weight *self;    /* by location */
    int64_t *own_ns; /* by frame */
    int64_t samples;
    int64_t weight_ns;
    unsigned states;        /* of the totals in it */
    struct CallTree *waits; /* or NULL; see call_tree_add_waits() */
} CallTree;

/* Of all the profile's totals. `profile` outlives the tree. */
CallTree *call_tree_new(const Profile *profile);
CallTree *call_tree_new_of(const Profile *profile, unsigned states);
void call_tree_free(CallTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)

/* For a report that shows the time off the CPU beside the tree's. These stacks keep the scheduler's
 * frames, so that totals are the views' wait_ns. */
void call_tree_add_waits(CallTree *tree);

/* Waits are measured and differ in length, so nothing that goes by numbers of samples holds. */
static inline bool call_tree_has_waits(const CallTree *tree)
{
    return tree->states & STATES_OFF_CPU;
}

/* For formats that want counts: the weight of one. It is the mean sample's, or with waits a
 * microsecond. */
double call_tree_unit_ns(const CallTree *tree);
const char *call_tree_unit_name(const CallTree *tree); /* "samples", "microseconds" */

/* How many of those make that much; at least 1. */
int64_t call_tree_units_for(const CallTree *tree, int64_t weight_ns);

/* For a pass over the nodes in order: it also starts fetching a later node's from memory. */
static inline const ProfileLocation *call_tree_location(const CallTree *tree, uint32_t node)
{
    uint32_t later = MIN(node + 16, tree->count - 1);
    __builtin_prefetch(profile_location(tree->profile, tree->nodes[later].location));
    return profile_location(tree->profile, tree->nodes[node].location);
}

/* For a sum that takes each sample once, however often its stack holds the thing summed. Visit the
 * nodes in order, with `*counted_until` 0 at first. Gives what this node adds. */
static inline int64_t call_tree_count_once(const CallTree *tree, uint32_t node,
                                           uint32_t *counted_until)
{
    if (node < *counted_until)
        return 0;
    *counted_until = tree->nodes[node].end;
    return tree->nodes[node].total_ns;
}
