/* A large tree does not fit the processor's caches. So the sums are made in the store's order, in
 * small records, and each node is written only once to its scattered place. */
#include "analysis/call_tree.h"

#include "analysis/wait_ends.h"

#include <math.h>

#define MICROSECOND_NS 1000

typedef struct {
    union {
        uint32_t size; /* of its subtree, in nodes; 0 if it has no samples */
        uint32_t node; /* once it is placed */
    };
    uint32_t next_child; /* where that will be placed */
} Placement;

static Weight *weigh_stacks(CallTree *tree, unsigned states, bool whole_waits)
{
    const Profile *profile = tree->profile;
    g_auto(WaitEnds) ends = {.profile = profile};
    Weight *weights = g_new0(Weight, profile->stacks->len);
    for (unsigned i = 0; i < profile->totals->len; i++) {
        const ProfileTotal *total = &g_array_index(profile->totals, ProfileTotal, i);
        if (!(states & 1U << total->state))
            continue;
        Weight *weight = &weights[whole_waits ? total->stack : wait_ends_stack(&ends, total)];
        weight->samples += total->samples;
        weight->weight_ns += total->weight_ns;
        tree->states |= 1U << total->state;
    }
    return weights;
}

static Placement *measure_subtrees(const Profile *profile, const Weight *weights)
{
    Placement *placements = g_new0(Placement, profile->stacks->len);
    for (uint32_t i = profile->stacks->len - 1; i > 0; i--) {
        uint32_t callers = g_array_index(profile->stacks, ProfileStack, i).callers;
        placements[i].size += placements[i].size || weights[i].samples;
        placements[callers].size += placements[i].size;
    }
    placements[0].size++;
    return placements;
}

static void place_nodes(CallTree *tree, Placement *placements, const Weight *weights)
{
    const Profile *profile = tree->profile;
    tree->nodes[0] = (CallNode){.end = tree->count, .total_ns = weights[0].weight_ns};
    tree->samples = weights[0].samples;
    placements[0] = (Placement){.node = 0, .next_child = 1};
    for (uint32_t i = 1; i < profile->stacks->len; i++) {
        if (!placements[i].size)
            continue;
        ProfileStack stack = g_array_index(profile->stacks, ProfileStack, i);
        Placement *parent = &placements[stack.callers];
        uint32_t node = parent->next_child;
        parent->next_child += placements[i].size;
        placements[i] = (Placement){.node = node, .next_child = node + 1};
        tree->nodes[node] = (CallNode){
            .parent = parent->node,
            .end = parent->next_child,
            .location = stack.location,

            .self_ns = weights[i].weight_ns,
            .total_ns = weights[i].weight_ns,
        };
        if (weights[i].samples) {
            tree->self[stack.location].samples += weights[i].samples;
            tree->self[stack.location].weight_ns += weights[i].weight_ns;
            tree->samples += weights[i].samples;
        }
    }
}

static void find_own_frames(CallTree *tree)
{
    const Profile *profile = tree->profile;
    g_autofree uint32_t *by_location = g_new0(uint32_t, profile->locations->len);
    for (uint32_t frame = profile->frames->len - 1; frame > 0; frame--)
        if (profile_frame(profile, frame)->own)
            by_location[profile_frame(profile, frame)->location] = frame;
    for (CallNode *node = tree->nodes + 1; node < tree->nodes + tree->count; node++) {
        node->own_frame = by_location[node->location] ?: tree->nodes[node->parent].own_frame;
        if (node->self_ns)
            tree->own_ns[node->own_frame] += node->self_ns;
    }
}

static CallTree *build(const Profile *profile, unsigned states, bool whole_waits)
{
    CallTree *tree = g_new0(CallTree, 1);
    tree->profile = profile;
    g_autofree Weight *weights = weigh_stacks(tree, states, whole_waits);
    g_autofree Placement *placements = measure_subtrees(profile, weights);
    tree->count = placements[0].size;
    tree->nodes = g_new(CallNode, tree->count);
    tree->self = g_new0(Weight, profile->locations->len);
    tree->own_ns = g_new0(int64_t, profile->frames->len);
    place_nodes(tree, placements, weights);
    find_own_frames(tree);
    for (uint32_t node = tree->count - 1; node > 0; node--)
        tree->nodes[tree->nodes[node].parent].total_ns += tree->nodes[node].total_ns;
    tree->weight_ns = tree->nodes[0].total_ns;
    return tree;
}

CallTree *call_tree_new(const Profile *profile)
{
    return build(profile, STATES_WITH_FUTEXES, false);
}

CallTree *call_tree_new_of(const Profile *profile, unsigned states)
{
    return build(profile, states, false);
}

void call_tree_add_waits(CallTree *tree)
{
    tree->waits = build(tree->profile, STATES_OFF_CPU, true);
}

void call_tree_free(CallTree *tree)
{
    for (CallTree *next; tree; tree = next) {
        next = tree->waits;
        g_free(tree->nodes);
        g_free(tree->self);
        g_free(tree->own_ns);
        g_free(tree);
    }
}

double call_tree_unit_ns(const CallTree *tree)
{
    return call_tree_has_waits(tree)
               ? MICROSECOND_NS
               : (double)MAX(tree->weight_ns, 1) / (double)MAX(tree->samples, 1);
}

const char *call_tree_unit_name(const CallTree *tree)
{
    return call_tree_has_waits(tree) ? "microseconds" : "samples";
}

int64_t call_tree_units_for(const CallTree *tree, int64_t weight_ns)
{
    return MAX(llround((double)weight_ns / call_tree_unit_ns(tree)), 1);
}
