#include "store/stack_tree.h"

#include "store/decimal.h"

#define DELETED_STACKS 65536

StackTree *stack_tree_new(void)
{
    StackTree *tree = g_rc_box_new0(StackTree);
    tree->nodes = array_with_blank(sizeof(StackNode));
    tree->owners = array_with_blank(sizeof(uint32_t));
    tree->leaves = array_with_blank(sizeof(uint32_t));
    return tree;
}

StackTree *stack_tree_ref(StackTree *tree)
{
    return g_rc_box_acquire(tree);
}

static void stack_tree_clear(void *pointer)
{
    StackTree *tree = pointer;
    g_array_unref(tree->nodes);
    g_array_unref(tree->owners);
    g_array_unref(tree->leaves);
    number_map_clear(&tree->children);
}

void stack_tree_unref(StackTree *tree)
{
    g_rc_box_release_full(tree, stack_tree_clear);
}

static uint64_t bits_of(StackNode node)
{
    uint64_t bits;
    memcpy(&bits, &node, sizeof bits);
    return bits;
}

/* A new stack of `count` locations, innermost first, on top of a node. */
static uint32_t append_stack(StackTree *tree, uint32_t callers, const int64_t *locations,
                             uint32_t count)
{
    uint32_t stack = tree->leaves->len;
    uint32_t node = tree->nodes->len;
    g_array_set_size(tree->nodes, node + count);
    g_array_set_size(tree->owners, node + count);
    for (; count > 0; count--, callers = node++) {
        g_array_index(tree->nodes, StackNode, node) =
            (StackNode){locations[count - 1], count == 1, callers};
        g_array_index(tree->owners, uint32_t, node) = stack;
    }
    g_array_append_val(tree->leaves, callers);
    return stack;
}

uint32_t stack_tree_add(StackTree *tree, const GArray *locations)
{
    const int64_t *ids = (const int64_t *)locations->data;
    const uint32_t unused = tree->nodes->len;
    uint32_t node = 0;
    for (uint32_t left = locations->len; left > 0; left--) {
        uint64_t wanted = bits_of((StackNode){ids[left - 1], left == 1, node});
        uint32_t child = node + 1;
        if (child == unused || bits_of(stack_tree_node(tree, child)) != wanted)
            child = number_map_intern(&tree->children, wanted, unused);
        if (child == unused)
            return append_stack(tree, node, ids, left);
        node = child;
    }
    return g_array_index(tree->owners, uint32_t, node);
}

void stack_tree_locations(const StackTree *tree, uint32_t stack, GArray *locations)
{
    g_array_set_size(locations, 0);
    uint32_t node = stack_tree_leaf(tree, stack);
    do {
        int64_t location = stack_tree_node(tree, node).location;
        g_array_append_val(locations, location);
        node = stack_tree_node(tree, node).callers;
    } while (node != 0);
}

/* A lone location is smaller as a number than as text. */
static void write_stack(const StackTree *tree, uint32_t stack, GString *text, Session *session)
{
    uint32_t first = stack_tree_leaf(tree, stack - 1) + 1;
    uint32_t last = stack_tree_leaf(tree, stack);
    Value locations = sql_number(stack_tree_node(tree, last).location);
    if (first < last) {
        g_string_truncate(text, 0);
        for (uint32_t node = last; node >= first; node--)
            decimal_append(text, stack_tree_node(tree, node).location, node > first ? ',' : '\0');
        locations = sql_packed(text->str);
    }
    uint32_t callers = stack_tree_node(tree, first).callers;
    uint32_t base = g_array_index(tree->owners, uint32_t, callers);
    session_run(session, "insert_stack",
                VALUES(sql_number(tree->id << STACK_BITS | stack),
                       sql_known(base ? stack - base : 0),
                       sql_number(stack_tree_leaf(tree, base) - callers), locations));
}

void stack_tree_write(StackTree *tree, Session *session)
{
    tree->id = tree->committed_id ?: session_value(session, "insert_tree", NO_VALUES);
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t stack = tree->committed_stacks + 1; stack < tree->leaves->len; stack++)
        write_stack(tree, stack, text, session);
}

void stack_tree_committed(StackTree *tree)
{
    tree->committed_id = tree->id;
    tree->committed_stacks = tree->leaves->len - 1;
}

typedef struct {
    StackTree *tree;
    GArray *locations;
} Reading;

static void parse_locations(sqlite3_value *column, GArray *locations)
{
    g_array_set_size(locations, 0);
    const char *text =
        sqlite3_value_type(column) == SQLITE_TEXT ? (const char *)sqlite3_value_text(column) : NULL;
    for (uint64_t id; text && decimal_next(&text, &id);)
        g_array_append_val(locations, id);
    if (locations->len == 0)
        g_array_append_vals(locations, &(int64_t){sqlite3_value_int64(column)}, 1);
}

static void take_stack(sqlite3_value **row, void *context)
{
    Reading *reading = context;
    StackTree *tree = reading->tree;
    uint32_t stack = sqlite3_value_int64(row[0]) & ((1 << STACK_BITS) - 1);
    uint64_t distance = sqlite3_value_int64(row[1]);
    uint64_t skipped = sqlite3_value_int64(row[2]);
    while (tree->leaves->len < stack)
        g_array_append_vals(tree->leaves, &(uint32_t){0}, 1);
    uint32_t top = distance > 0 && distance < stack ? stack_tree_leaf(tree, stack - distance) : 0;
    parse_locations(row[3], reading->locations);
    append_stack(tree, skipped < top ? top - skipped : 0, (int64_t *)reading->locations->data,
                 reading->locations->len);
}

StackTree *stack_tree_read(Session *session, int64_t id)
{
    g_autoptr(GArray) locations = g_array_new(false, false, sizeof(int64_t));
    Reading reading = {stack_tree_new(), locations};
    reading.tree->id = id;
    session_scan(session, "scan_stacks", VALUES(sql_number(id)), take_stack, &reading);
    return reading.tree;
}

void stack_tree_delete_slice(Session *session, int64_t id)
{
    Values values = VALUES(sql_number(id), sql_number(DELETED_STACKS));
    if (session_run(session, "delete_stacks", values) < DELETED_STACKS)
        session_run(session, "delete_tree", values);
}
