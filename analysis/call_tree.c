#include "analysis/call_tree.h"

/* For each stack, how many sampled stacks it is part of, counting their callers and itself. */
static uint32_t *count_subtrees(const Profile *profile)
{
    uint32_t *sizes = g_new0(uint32_t, profile->stacks->len);
    for (unsigned i = 0; i < profile->totals->len; i++)
        sizes[g_array_index(profile->totals, ProfileTotal, i).stack] = 1;
    sizes[0] = 1;
    for (uint32_t stack = profile->stacks->len - 1; stack > 0; stack--) {
        uint32_t callers = g_array_index(profile->stacks, ProfileStack, stack).callers;
        if (sizes[stack])
            sizes[callers] = MAX(sizes[callers], 1) + sizes[stack];
    }
    return sizes;
}

static uint32_t *find_own_frames(const Profile *profile)
{
    uint32_t *own_frames = g_new0(uint32_t, profile->locations->len);
    for (uint32_t frame = profile->frames->len - 1; frame > 0; frame--)
        if (profile_frame(profile, frame)->own)
            own_frames[profile_frame(profile, frame)->location] = frame;
    return own_frames;
}

/* Turns each stack's size into its node. A node's `end` grows as its children are placed. */
static void place_nodes(CallTree *tree, uint32_t *sizes)
{
    const Profile *profile = tree->profile;
    g_autofree uint32_t *own_frames = find_own_frames(profile);
    uint32_t *node_of = sizes;
    node_of[0] = 0;
    tree->nodes[0].end = 1;
    for (uint32_t i = 1; i < profile->stacks->len; i++) {
        if (!sizes[i])
            continue;
        ProfileStack stack = g_array_index(profile->stacks, ProfileStack, i);
        CallNode *parent = &tree->nodes[node_of[stack.callers]];
        uint32_t node = parent->end;
        parent->end += sizes[i];
        node_of[i] = node;
        tree->nodes[node] = (CallNode){
            .parent = node_of[stack.callers],
            .end = node + 1,
            .location = stack.location,
            .own_frame = own_frames[stack.location] ?: parent->own_frame,
        };
    }
}

static void weigh_nodes(CallTree *tree, const uint32_t *node_of)
{
    for (unsigned i = 0; i < tree->profile->totals->len; i++) {
        const ProfileTotal *total = &g_array_index(tree->profile->totals, ProfileTotal, i);
        CallNode *node = &tree->nodes[node_of[total->stack]];
        node->self_samples += total->samples;
        node->self_ns += total->weight_ns;
        node->total_ns += total->weight_ns;
        tree->samples += total->samples;
    }
    for (uint32_t node = tree->count - 1; node > 0; node--)
        tree->nodes[tree->nodes[node].parent].total_ns += tree->nodes[node].total_ns;
    tree->weight_ns = tree->nodes[0].total_ns;
}

CallTree *call_tree_new(const Profile *profile)
{
    g_autofree uint32_t *by_stack = count_subtrees(profile);
    CallTree *tree = g_new0(CallTree, 1);
    tree->profile = profile;
    tree->count = by_stack[0];
    tree->nodes = g_new0(CallNode, tree->count);
    place_nodes(tree, by_stack);
    weigh_nodes(tree, by_stack);
    return tree;
}

void call_tree_free(CallTree *tree)
{
    g_free(tree->nodes);
    g_free(tree);
}
