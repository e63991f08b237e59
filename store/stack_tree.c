#include "store/stack_tree.h"

#define RECENT_THREADS 64

/* The module of a node whose `address` is a location's id. */
#define BY_LOCATION_ID (-1)

/* Keyed by the entry, not by its location, which saves a look-up. */
typedef struct {
    int64_t callers_id;
    uint64_t address;
    int64_t module_id;
    AddressRole role;
    int64_t id;
} Node;

struct StackTree {
    Catalog *catalog;
    GHashTable *nodes;
    GPtrArray *recent[RECENT_THREADS]; /* by tid: nodes of earlier samples, outermost first */
    int64_t last_forgotten_id;         /* all that lies on top of a later stack is in `nodes` */
};

static guint hash_node(const void *pointer)
{
    const Node *node = pointer;
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    return ((node->callers_id * odd + node->address) * odd + node->module_id) * odd >> 32;
}

static gboolean same_node(const void *one, const void *other)
{
    const Node *a = one;
    const Node *b = other;
    return a->callers_id == b->callers_id && a->address == b->address &&
           a->module_id == b->module_id && a->role == b->role;
}

StackTree *stack_tree_new(Catalog *catalog)
{
    StackTree *tree = g_new0(StackTree, 1);
    tree->catalog = catalog;
    tree->nodes = g_hash_table_new_full(hash_node, same_node, g_free, NULL);
    for (size_t i = 0; i < RECENT_THREADS; i++)
        tree->recent[i] = g_ptr_array_new();
    tree->last_forgotten_id = catalog->last_id[TABLE_STACK];
    return tree;
}

void stack_tree_free(StackTree *tree)
{
    g_hash_table_unref(tree->nodes);
    for (size_t i = 0; i < RECENT_THREADS; i++)
        g_ptr_array_unref(tree->recent[i]);
    g_free(tree);
}

static Node *add_node(StackTree *tree, const Node *key, int64_t location_id)
{
    Catalog *catalog = tree->catalog;
    Value callers = sql_number(key->callers_id);
    Value location = sql_number(location_id);
    Node *node = g_memdup2(key, sizeof *key);
    g_hash_table_add(tree->nodes, node);
    if (catalog->continuous && key->callers_id <= tree->last_forgotten_id)
        node->id =
            catalog_find(catalog, TABLE_STACK, "find_stack", VALUES(callers, location), NULL);
    if (node->id != 0)
        return node;

    node->id = ++catalog->last_id[TABLE_STACK];
    Values row = VALUES(callers, location, sql_number(node->id));
    row_log_add(catalog->log, "insert_stack", row);
    if (catalog->continuous && stack_needs_lookup(node->id, key->callers_id))
        row_log_add(catalog->log, "insert_stack_lookup", row);
    return node;
}

int64_t stack_tree_push(StackTree *tree, int64_t callers_id, int64_t location_id)
{
    Node key = {.callers_id = callers_id, .address = location_id, .module_id = BY_LOCATION_ID};
    const Node *node = g_hash_table_lookup(tree->nodes, &key);
    return (node ?: add_node(tree, &key, location_id))->id;
}

static Node *node_of_entry(StackTree *tree, const Node *key, const StackEntry *entry,
                           NewLocationHandler handler, void *context)
{
    Node *node = g_hash_table_lookup(tree->nodes, key);
    if (node)
        return node;
    bool unknown = false;
    int64_t location_id =
        catalog_location(tree->catalog, key->module_id, key->address, key->role, &unknown);
    if (unknown && entry->module && handler)
        handler(entry, location_id, context);
    return add_node(tree, key, location_id);
}

int64_t stack_tree_add(StackTree *tree, const Sample *sample, NewLocationHandler handler,
                       void *context)
{
    GPtrArray *recent = tree->recent[sample->tid % RECENT_THREADS];
    if (recent->len < sample->entry_count)
        g_ptr_array_set_size(recent, sample->entry_count);

    Node key = {0};
    const ModuleInfo *module = NULL;
    if (sample->end == STACK_TRUNCATED)
        key.callers_id = stack_tree_push(tree, 0, catalog_marker(tree->catalog, MARKER_TRUNCATED));
    for (size_t level = 0; level < sample->entry_count; level++) {
        const StackEntry *entry = &sample->entries[sample->entry_count - 1 - level];
        if (entry->module != module) {
            module = entry->module;
            key.module_id = module ? catalog_module(tree->catalog, module) : 0;
        }
        key.address = entry->address;
        key.role = entry->role;
        Node *node = recent->pdata[level];
        if (!node || !same_node(node, &key))
            recent->pdata[level] = node = node_of_entry(tree, &key, entry, handler, context);
        key.callers_id = node->id;
    }
    return key.callers_id;
}

size_t stack_tree_size(const StackTree *tree)
{
    return g_hash_table_size(tree->nodes);
}

void stack_tree_forget(StackTree *tree)
{
    g_hash_table_remove_all(tree->nodes);
    for (size_t i = 0; i < RECENT_THREADS; i++)
        g_ptr_array_set_size(tree->recent[i], 0);
    tree->last_forgotten_id = tree->catalog->last_id[TABLE_STACK];
}
