/* A node is made from the places in the call tree that it merges. Each of them takes one step, down
 * or up, and where they arrive is grouped by function: those groups are the node's children. */
#include "analysis/function_tree.h"

typedef struct {
    uint32_t node; /* of the call tree */
    uint32_t frame;
    int64_t weight_ns;
} Position;

/* A node that waits for its turn. */
typedef struct {
    uint32_t parent;
    uint32_t function;
    int64_t weight_ns;
    uint32_t first; /* in `positions` */
    uint32_t count;
} Group;

typedef struct {
    const FunctionTable *table;
    const CallTree *calls;
    FunctionTreeShape shape;
    GArray *nodes;
    GArray *groups;     /* a stack */
    GArray *positions;  /* a stack too: the top group's are on top */
    GArray *arrivals;   /* of Position */
    uint32_t *group_of; /* by function: 1 + its index in `groups` while arrivals are grouped */
} Builder;

static const ProfileLocation *location_of(const CallTree *calls, uint32_t node)
{
    return profile_location(calls->profile, calls->nodes[node].location);
}

/* On the way up, neighbours come together. From there on they take each step as one. */
static void push_position(GArray *positions, Position position)
{
    Position *last =
        positions->len ? &g_array_index(positions, Position, positions->len - 1) : NULL;
    if (last && last->node == position.node && last->frame == position.frame)
        last->weight_ns += position.weight_ns;
    else
        g_array_append_val(positions, position);
}

static void arrive(Builder *builder, FunctionNode *from, Position position)
{
    bool again = from->depth && builder->table->of_frame[position.frame] == from->function;
    if (again && builder->shape.fold_recursion) {
        from->recursive = true;
        g_array_append_val(builder->positions, position);
    } else {
        push_position(builder->arrivals, position);
    }
}

static void arrive_at_children(Builder *builder, FunctionNode *from, uint32_t node)
{
    const CallNode *nodes = builder->calls->nodes;
    for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end) {
        uint32_t frame = location_of(builder->calls, child)->outermost;
        arrive(builder, from, (Position){child, frame, nodes[child].total_ns});
    }
}

static void step_down(Builder *builder, FunctionNode *from, Position at)
{
    if (at.frame > location_of(builder->calls, at.node)->innermost)
        arrive(builder, from, (Position){at.node, at.frame - 1, at.weight_ns});
    else
        arrive_at_children(builder, from, at.node);
}

static void step_up(Builder *builder, FunctionNode *from, Position at)
{
    uint32_t parent = builder->calls->nodes[at.node].parent;
    if (at.frame < location_of(builder->calls, at.node)->outermost)
        arrive(builder, from, (Position){at.node, at.frame + 1, at.weight_ns});
    else if (parent)
        arrive(builder, from,
               (Position){parent, location_of(builder->calls, parent)->innermost, at.weight_ns});
}

static void arrive_at_outermost_starts(Builder *builder, FunctionNode *root)
{
    const CallTree *calls = builder->calls;
    root->total_ns = 0;
    for (uint32_t node = 1; node < calls->count;) {
        const ProfileLocation *location = call_tree_location(calls, node);
        uint32_t frame = location->outermost;
        while (frame > location->innermost && !builder->shape.start_frames[frame])
            frame--;
        if (!builder->shape.start_frames[frame]) {
            node++;
            continue;
        }
        arrive(builder, root, (Position){node, frame, calls->nodes[node].total_ns});
        root->total_ns += calls->nodes[node].total_ns;
        node = calls->nodes[node].end;
    }
}

/* By node: the last start frame on the way there that was called by a frame that is none, unless
 * that only entered the same function again. */
static Position *find_last_entries(const Builder *builder)
{
    const CallTree *calls = builder->calls;
    const bool *starts = builder->shape.start_frames;
    const uint32_t *function_of = builder->table->of_frame;
    Position *entries = g_new0(Position, calls->count);
    for (uint32_t node = 1; node < calls->count; node++) {
        const ProfileLocation *location = call_tree_location(calls, node);
        uint32_t parent = calls->nodes[node].parent, caller = location_of(calls, parent)->innermost;
        Position entry = entries[parent];
        for (uint32_t frame = location->outermost + 1; frame-- > location->innermost;) {
            bool again = entry.node && function_of[frame] == function_of[entry.frame];
            if (starts[frame] && !starts[caller] && !again)
                entry = (Position){.node = node, .frame = frame};
            caller = frame;
        }
        entries[node] = entry;
    }
    return entries;
}

static void arrive_at_last_entries(Builder *builder, FunctionNode *root)
{
    const CallTree *calls = builder->calls;
    g_autofree Position *entries = find_last_entries(builder);
    root->total_ns = 0;
    for (uint32_t node = 1; node < calls->count; node++)
        entries[entries[node].node].weight_ns += calls->nodes[node].self_ns;
    for (uint32_t node = 1; node < calls->count; node++) {
        if (entries[node].weight_ns)
            arrive(builder, root, entries[node]);
        root->total_ns += entries[node].weight_ns;
    }
}

static int compare_groups(const void *left, const void *right)
{
    const Group *a = left, *b = right;
    if (a->weight_ns != b->weight_ns)
        return a->weight_ns < b->weight_ns ? -1 : 1;
    return a->function > b->function ? -1 : 1;
}

/* Pushes a group for each function among the arrivals, the heaviest on top. Gives their time. */
static int64_t weigh_arrivals(Builder *builder, uint32_t parent)
{
    GArray *groups = builder->groups;
    unsigned first = groups->len;
    int64_t sum_ns = 0;
    for (unsigned i = 0; i < builder->arrivals->len; i++) {
        const Position *position = &g_array_index(builder->arrivals, Position, i);
        uint32_t function = builder->table->of_frame[position->frame];
        if (!builder->group_of[function]) {
            g_array_append_vals(groups, &(Group){.parent = parent, .function = function}, 1);
            builder->group_of[function] = groups->len;
        }
        Group *group = &g_array_index(groups, Group, builder->group_of[function] - 1);
        group->weight_ns += position->weight_ns;
        group->count++;
        sum_ns += position->weight_ns;
    }
    if (groups->len > first + 1)
        qsort(&g_array_index(groups, Group, first), groups->len - first, sizeof(Group),
              compare_groups);
    return sum_ns;
}

static void place_arrivals(Builder *builder, unsigned first_group)
{
    Group *groups = (Group *)builder->groups->data;
    uint32_t end = builder->positions->len;
    for (unsigned i = first_group; i < builder->groups->len; i++) {
        builder->group_of[groups[i].function] = i + 1;
        end += groups[i].count;
        groups[i].first = end;
    }
    g_array_set_size(builder->positions, end);
    for (unsigned i = 0; i < builder->arrivals->len; i++) {
        Position position = g_array_index(builder->arrivals, Position, i);
        Group *group = &groups[builder->group_of[builder->table->of_frame[position.frame]] - 1];
        g_array_index(builder->positions, Position, --group->first) = position;
    }
    for (unsigned i = first_group; i < builder->groups->len; i++)
        builder->group_of[groups[i].function] = 0;
    g_array_set_size(builder->arrivals, 0);
}

static void add_node(Builder *builder, FunctionNode node)
{
    unsigned first_group = builder->groups->len;
    node.self_ns = node.total_ns - weigh_arrivals(builder, builder->nodes->len);
    node.end = builder->nodes->len + 1;
    place_arrivals(builder, first_group);
    g_array_append_val(builder->nodes, node);
}

static int compare_site_places(const void *left, const void *right)
{
    const CallSite *a = left, *b = right;
    if (a->file != b->file)
        return g_strcmp0(a->file, b->file);
    return (a->line > b->line) - (a->line < b->line);
}

static int compare_site_weights(const void *left, const void *right)
{
    const CallSite *a = left, *b = right;
    return (a->weight_ns < b->weight_ns) - (a->weight_ns > b->weight_ns);
}

static GArray *list_sites(const Builder *builder, const Group *group)
{
    GArray *sites = g_array_new(false, false, sizeof(CallSite));
    for (uint32_t i = group->first; i < group->first + group->count; i++) {
        const Position *position = &g_array_index(builder->positions, Position, i);
        const ProfileFrame *frame = profile_frame(builder->calls->profile, position->frame);
        CallSite site = {frame->line ? frame->file : NULL, frame->line, position->weight_ns};
        unsigned index = 0;
        if (g_array_binary_search(sites, &site, compare_site_places, &index)) {
            g_array_index(sites, CallSite, index).weight_ns += site.weight_ns;
            continue;
        }
        for (index = sites->len; index > 0; index--)
            if (compare_site_places(&g_array_index(sites, CallSite, index - 1), &site) < 0)
                break;
        g_array_insert_val(sites, index, site);
    }
    g_array_sort(sites, compare_site_weights);
    return sites;
}

static void visit(Builder *builder, Group group)
{
    const FunctionTreeShape *shape = &builder->shape;
    FunctionNode node = {
        .parent = group.parent,
        .function = group.function,
        .depth = g_array_index(builder->nodes, FunctionNode, group.parent).depth + 1,
        .total_ns = group.weight_ns,
        .inlined = true,
    };
    if (node.total_ns < shape->least_ns || (shape->most_depth && node.depth > shape->most_depth)) {
        g_array_set_size(builder->positions, group.first);
        return;
    }
    if (shape->inverted && node.depth > 1)
        node.sites = list_sites(builder, &group);
    /* Folded recursion pushes positions while these are popped. */
    for (GArray *positions = builder->positions; positions->len > group.first;) {
        Position at = g_array_index(positions, Position, positions->len - 1);
        g_array_set_size(positions, positions->len - 1);
        node.inlined &= at.frame != location_of(builder->calls, at.node)->outermost;
        (shape->inverted ? step_up : step_down)(builder, &node, at);
    }
    add_node(builder, node);
}

static void build(Builder *builder)
{
    FunctionNode root = {.total_ns = builder->calls->weight_ns};
    if (builder->shape.inverted)
        arrive_at_last_entries(builder, &root);
    else if (builder->shape.start_frames)
        arrive_at_outermost_starts(builder, &root);
    else
        arrive_at_children(builder, &root, 0);
    add_node(builder, root);
    while (builder->groups->len) {
        Group group = g_array_index(builder->groups, Group, builder->groups->len - 1);
        g_array_set_size(builder->groups, builder->groups->len - 1);
        visit(builder, group);
    }
}

FunctionTree *function_tree_new(const FunctionTable *table, FunctionTreeShape shape)
{
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(Group));
    g_autoptr(GArray) positions = g_array_new(false, false, sizeof(Position));
    g_autoptr(GArray) arrivals = g_array_new(false, false, sizeof(Position));
    g_autofree uint32_t *group_of = g_new0(uint32_t, table->count);
    GArray *nodes = g_array_new(false, false, sizeof(FunctionNode));
    build(&(Builder){table, table->calls, shape, nodes, groups, positions, arrivals, group_of});

    FunctionTree *tree = g_new(FunctionTree, 1);
    *tree = (FunctionTree){.table = table, .count = nodes->len};
    tree->nodes = (FunctionNode *)g_array_free(nodes, false);
    for (uint32_t i = tree->count - 1; i > 0; i--) {
        FunctionNode *parent = &tree->nodes[tree->nodes[i].parent];
        parent->end = MAX(parent->end, tree->nodes[i].end);
    }
    return tree;
}

void function_tree_free(FunctionTree *tree)
{
    for (uint32_t i = 0; i < tree->count; i++)
        g_clear_pointer(&tree->nodes[i].sites, g_array_unref);
    g_free(tree->nodes);
    g_free(tree);
}

int64_t function_tree_left_out_ns(const FunctionTree *tree, uint32_t node)
{
    const FunctionNode *nodes = tree->nodes;
    int64_t left_out_ns = nodes[node].total_ns - nodes[node].self_ns;
    for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end)
        left_out_ns -= nodes[child].total_ns;
    return left_out_ns;
}
