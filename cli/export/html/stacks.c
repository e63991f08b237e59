#include "cli/export/html/stacks.h"

#include "analysis/timeline/activity.h"
#include "analysis/wait_ends.h"
#include "cli/export/html/cells.h"
#include "cli/export/html/columns.h"
#include "store/number_map.h"

#define FLAG_INLINED 1
#define FLAG_OWN 2
#define LEFT_OUT_SITE 0

typedef struct {
    int32_t function;
    uint32_t line;
    uint32_t flags;
} Site;

typedef struct {
    uint32_t parent; /* less than its own index */
    uint32_t site;
} Node;

typedef struct {
    const HtmlView *view;
    const Profile *profile;
    GArray *sites;
    GArray *nodes;
    uint32_t *node_of_stack;
} Tree;

static Node *node_at(const Tree *tree, uint32_t index)
{
    return &g_array_index(tree->nodes, Node, index);
}

static uint32_t intern_site(Tree *tree, NumberMap *numbers, uint32_t index)
{
    const ProfileFrame *frame = profile_frame(tree->profile, index);
    bool inlined = index != profile_location(tree->profile, frame->location)->outermost;
    Site site = {tree->view->functions->of_frame[index], tree->view->lines->row_of_frame[index],
                 inlined * FLAG_INLINED | frame->own * FLAG_OWN};
    uint64_t key = ((uint64_t)site.function << 32 | site.line) << 2 | site.flags;
    uint32_t number = number_map_intern(numbers, key, tree->sites->len);
    if (number == tree->sites->len)
        g_array_append_val(tree->sites, site);
    return number;
}

/* By stack: the sum of its shares of each state's time, so that no state crowds out another. */
static double *score_stacks(const Profile *profile, const Timeline *timeline)
{
    double *scores = g_new0(double, profile->stacks->len);
    g_auto(WaitEnds) ends = {.profile = profile};
    FOR_EACH_TOTAL(total, profile)
    {
        double whole_ns = MAX(timeline->whole.total_ns[total->state], 1);
        scores[wait_ends_stack(&ends, total)] += total->weight_ns / whole_ns;
    }
    return scores;
}

static void grow(Tree *tree, const double *scores)
{
    const Profile *profile = tree->profile;
    const ProfileStack *stacks = (const ProfileStack *)profile->stacks->data;
    g_autofree bool *is_used = g_new0(bool, profile->stacks->len);
    for (uint32_t i = profile->stacks->len - 1; i > 0; i--) {
        is_used[i] |= scores[i] > 0;
        is_used[stacks[i].callers] |= is_used[i];
    }
    g_autofree uint32_t *sites = g_new0(uint32_t, profile->frames->len);
    g_auto(NumberMap) site_numbers = {0};
    g_auto(NumberMap) children = {0};
    for (uint32_t i = 1; i < profile->stacks->len; i++) {
        if (!is_used[i])
            continue;
        const ProfileLocation *location = profile_location(profile, stacks[i].location);
        uint32_t at = tree->node_of_stack[stacks[i].callers];
        for (uint32_t frame = location->outermost + 1; frame-- > location->innermost;) {
            sites[frame] = sites[frame] ?: intern_site(tree, &site_numbers, frame);
            Node node = {at, sites[frame]};
            at = number_map_intern(&children, (uint64_t)at << 32 | node.site, tree->nodes->len);
            if (at == tree->nodes->len)
                g_array_append_val(tree->nodes, node);
        }
        tree->node_of_stack[i] = at;
    }
}

static int compare_larger_first(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a < b) - (a > b);
}

/* `numbers` has each old node's new index. */
static void renumber(Tree *tree, GArray *nodes, const uint32_t *numbers)
{
    for (uint32_t i = 0; i < tree->profile->stacks->len; i++)
        tree->node_of_stack[i] = numbers[tree->node_of_stack[i]];
    g_array_unref(tree->nodes);
    tree->nodes = nodes;
}

static void keep_above(Tree *tree, const double *scores, double least)
{
    GArray *kept =
        g_array_append_vals(g_array_new(false, false, sizeof(Node)), tree->nodes->data, 1);
    g_autofree uint32_t *numbers = g_new0(uint32_t, tree->nodes->len);
    g_autofree uint32_t *stand_ins = g_new0(uint32_t, tree->nodes->len); /* by their parent */
    for (uint32_t i = 1; i < tree->nodes->len; i++) {
        Node node = *node_at(tree, i);
        if (node.parent && scores[node.parent] <= least) {
            numbers[i] = numbers[node.parent];
        } else if (scores[i] <= least && stand_ins[node.parent]) {
            numbers[i] = stand_ins[node.parent];
        } else {
            numbers[i] = kept->len;
            if (scores[i] <= least) {
                stand_ins[node.parent] = kept->len;
                node.site = LEFT_OUT_SITE;
            }
            g_array_append_vals(kept, &(Node){numbers[node.parent], node.site}, 1);
        }
    }
    renumber(tree, kept, numbers);
}

/* Gives the highest score that was left out, or 0. */
static double prune(Tree *tree, const double *stack_scores)
{
    uint32_t count = tree->nodes->len;
    if (count <= HTML_MOST_NODES)
        return 0;
    g_autofree double *scores = g_new0(double, count);
    for (uint32_t i = 0; i < tree->profile->stacks->len; i++)
        scores[tree->node_of_stack[i]] += stack_scores[i];
    for (uint32_t i = count - 1; i > 0; i--)
        scores[node_at(tree, i)->parent] += scores[i];
    g_autofree double *sorted = g_memdup2(scores, count * sizeof *scores);
    qsort(sorted, count, sizeof *sorted, compare_larger_first);
    keep_above(tree, scores, sorted[HTML_MOST_NODES]);
    return sorted[HTML_MOST_NODES];
}

static void put_in_preorder(Tree *tree)
{
    uint32_t count = tree->nodes->len;
    g_autofree uint32_t *below = g_new0(uint32_t, count), *numbers = g_new0(uint32_t, count);
    g_autofree uint32_t *taken = g_new0(uint32_t, count);
    for (uint32_t i = count - 1; i > 0; i--)
        below[node_at(tree, i)->parent] += below[i] + 1;
    GArray *ordered = g_array_set_size(g_array_new(false, true, sizeof(Node)), count);
    for (uint32_t i = 1; i < count; i++) {
        Node node = *node_at(tree, i);
        numbers[i] = numbers[node.parent] + 1 + taken[node.parent];
        taken[node.parent] += below[i] + 1;
        g_array_index(ordered, Node, numbers[i]) = (Node){numbers[node.parent], node.site};
    }
    renumber(tree, ordered, numbers);
}

static void append_sites(GString *json, const GArray *sites)
{
    static const char *const names[] = {"function", "line", "flags"};
    for (size_t column = 0; column < G_N_ELEMENTS(names); column++) {
        column_begin(json, names[column]);
        for (uint32_t i = 0; i < sites->len; i++) {
            Site site = g_array_index(sites, Site, i);
            column_add(json, (const int64_t[]){site.function, site.line, site.flags}[column]);
        }
        column_end(json);
    }
}

static void append_nodes(GString *json, const Tree *tree)
{
    column_begin(json, "site");
    for (uint32_t i = 0; i < tree->nodes->len; i++)
        column_add(json, node_at(tree, i)->site);
    column_end(json);
    column_begin(json, "rise");
    for (uint32_t i = 0; i < tree->nodes->len; i++) {
        uint32_t rise = 0;
        for (uint32_t at = i ? i - 1 : 0; at != node_at(tree, i)->parent; rise++)
            at = node_at(tree, at)->parent;
        column_add(json, rise);
    }
    column_end(json);
}

void html_stacks_append(GString *json, const HtmlView *whole, const Timeline *timeline)
{
    const Profile *profile = whole->selection.profile;
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(Site));
    g_array_append_vals(sites, &(Site){.function = -1}, 1);
    g_autofree uint32_t *node_of_stack = g_new0(uint32_t, profile->stacks->len);
    g_autofree double *scores = score_stacks(profile, timeline);
    Tree tree = {whole, profile, sites, g_array_new(false, true, sizeof(Node)), node_of_stack};
    g_array_set_size(tree.nodes, 1);
    grow(&tree, scores);
    char least[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_dtostr(least, sizeof least, prune(&tree, scores));
    put_in_preorder(&tree);

    g_string_append_printf(json, "{\"least\":%s", least);
    append_sites(json, sites);
    append_nodes(json, &tree);
    html_cells_append(json, timeline, node_of_stack, tree.nodes->len);
    g_string_append_c(json, '}');
    g_array_unref(tree.nodes);
}
