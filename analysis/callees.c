#include "analysis/callees.h"

#include "analysis/names.h"

/* From a line to one function. */
typedef struct Edge {
    struct Edge *next; /* of the same line */
    uint32_t line;
    bool own;
    const char *callee_key; /* the function's name, or else its module's */
    const ProfileFrame *callee;
    int64_t weight_ns;
    bool indirect;
    uint32_t counted_until;
} Edge;

struct Callees {
    const Breakdown *lines;
    const char *file;
    bool adopt;
    GHashTable *edges;
    Edge **first_edge; /* by line */
    Callees *waits;    /* those of lines->waits, or NULL */
};

/* How far a stack has come: the user's last frame if its line is wanted, and the library call under
 * it, if any. */
typedef struct {
    uint32_t caller;
    uint32_t callee;
    bool indirect;
} Descent;

static unsigned edge_hash(const void *key)
{
    const Edge *edge = key;
    return edge->line * 0x9e3779b1 + g_direct_hash(edge->callee_key);
}

static gboolean edge_equal(const void *left, const void *right)
{
    const Edge *a = left, *b = right;
    return a->line == b->line && a->callee_key == b->callee_key && a->own == b->own;
}

static Edge *edge_between(Callees *callees, uint32_t caller, uint32_t callee, bool own)
{
    const Profile *profile = callees->lines->tree->profile;
    const ProfileFrame *frame = profile_frame(profile, callee);
    Edge key = {
        .line = callees->lines->row_of_frame[caller],
        .own = own,
        .callee_key = frame->function ?: profile_module_of(profile, frame)->path,
        .callee = frame,
    };
    Edge *edge = g_hash_table_lookup(callees->edges, &key);
    if (!edge) {
        key.next = callees->first_edge[key.line];
        edge = callees->first_edge[key.line] = g_memdup2(&key, sizeof key);
        g_hash_table_add(callees->edges, edge);
    }
    return edge;
}

/* The kernel's entry points for faults and interrupts, which no function called. */
static bool is_trap(const Profile *profile, const ProfileFrame *frame)
{
    return frame->function && g_str_has_prefix(frame->function, "asm_") &&
           g_strcmp0(profile_module_of(profile, frame)->path, "[kernel]") == 0;
}

/* A thread that waits under an interrupt has had its CPU taken away. */
static const char *trap_name(const CallTree *tree, const ProfileFrame *frame)
{
    if (!is_trap(tree->profile, frame))
        return NULL;
    if (g_str_equal(frame->function, "asm_exc_page_fault"))
        return "page faults";
    if (g_str_equal(frame->function, "asm_exc_int3") ||
        g_str_equal(frame->function, "asm_exc_debug"))
        return "probes";
    if (!call_tree_has_waits(tree))
        return "interrupts";
    return tree->states & STATES_CPU ? "interrupts or preemption" : "preemption";
}

static bool enters_library(const Profile *profile, const ProfileFrame *callee,
                           const ProfileFrame *frame)
{
    const char *module = profile_module_of(profile, frame)->path;
    if (module == profile_module_of(profile, callee)->path)
        return false;
    if (g_strcmp0(module, "[kernel]") == 0)
        return is_trap(profile, frame);
    return g_strcmp0(module, "[vdso]") != 0;
}

static Descent descend(Callees *callees, Descent descent, uint32_t node, uint32_t index)
{
    const CallTree *tree = callees->lines->tree;
    const Profile *profile = tree->profile;
    const ProfileFrame *frame = profile_frame(profile, index);
    if (frame->own || (callees->adopt && frame->file == callees->file)) {
        /* A lambda on the line that it is passed from is that line still. */
        const uint32_t *line_of = callees->lines->row_of_frame;
        if (callees->file && descent.caller && line_of[descent.caller] != line_of[index]) {
            Edge *edge = edge_between(callees, descent.caller, index, true);
            edge->weight_ns += call_tree_count_once(tree, node, &edge->counted_until);
            edge->indirect |= descent.callee != 0;
        }
        return (Descent){.caller = !callees->file || frame->file == callees->file ? index : 0};
    }
    if (!descent.caller)
        return descent;
    if (!descent.callee)
        return (Descent){descent.caller, index, false};
    if (enters_library(profile, profile_frame(profile, descent.callee), frame))
        return (Descent){descent.caller, index, true};
    return descent;
}

static Callees *find_callees(const Breakdown *lines, const char *file, bool adopt)
{
    Callees *callees = g_new(Callees, 1);
    *callees = (Callees){
        .lines = lines,
        .file = file,
        .adopt = adopt,
        .edges = g_hash_table_new_full(edge_hash, edge_equal, g_free, NULL),
        .first_edge = g_new0(Edge *, lines->rows->len),
    };
    const CallTree *tree = lines->tree;
    g_autofree Descent *descents = g_new0(Descent, tree->count);
    for (uint32_t i = 1; i < tree->count; i++) {
        const CallNode *node = &tree->nodes[i];
        const ProfileLocation *location = call_tree_location(tree, i);
        Descent descent = descents[node->parent];
        for (uint32_t frame = location->outermost + 1; frame-- > location->innermost;)
            descent = descend(callees, descent, i, frame);
        descents[i] = descent;
        if (node->self_ns && descent.callee) {
            Edge *edge = edge_between(callees, descent.caller, descent.callee, false);
            edge->weight_ns += node->self_ns;
            edge->indirect |= descent.indirect;
        }
    }
    return callees;
}

Callees *callees_new(const Breakdown *lines, const char *file, bool adopt)
{
    Callees *callees = find_callees(lines, file, adopt);
    callees->waits = lines->waits ? find_callees(lines->waits, file, adopt) : NULL;
    return callees;
}

void callees_free(Callees *callees)
{
    for (Callees *next; callees; callees = next) {
        next = callees->waits;
        g_hash_table_unref(callees->edges);
        g_free(callees->first_edge);
        g_free(callees);
    }
}

static void callee_clear(void *callee)
{
    g_free(((Callee *)callee)->name);
}

static int compare_callees(const void *left, const void *right)
{
    const Callee *a = left, *b = right;
    return (a->weight_ns < b->weight_ns) - (a->weight_ns > b->weight_ns)
               ?: strcmp(a->name, b->name);
}

static Callee *callee_named(GArray *list, const char *name, bool own)
{
    for (unsigned i = 0; i < list->len; i++) {
        Callee *callee = &g_array_index(list, Callee, i);
        if (callee->own == own && g_str_equal(callee->name, name))
            return callee;
    }
    Callee callee = {.name = g_strdup(name), .own = own, .direct = true};
    g_array_append_val(list, callee);
    return &g_array_index(list, Callee, list->len - 1);
}

GArray *callees_of(const Callees *callees, const BreakdownRow *line)
{
    const CallTree *tree = callees->lines->tree;
    GArray *list = g_array_new(false, false, sizeof(Callee));
    g_array_set_clear_func(list, callee_clear);
    const Edge *edge = callees->first_edge[breakdown_index(callees->lines, line)];
    for (; edge; edge = edge->next) {
        g_autofree char *name = name_of_frame(tree->profile, edge->callee);
        Callee *callee = callee_named(list, trap_name(tree, edge->callee) ?: name, edge->own);
        callee->weight_ns += edge->weight_ns;
        callee->direct &= !edge->indirect;
    }
    g_array_sort(list, compare_callees);
    return list;
}

GArray *callees_waited_in(const Callees *callees, const BreakdownRow *line)
{
    if (callees->waits && line->cost.wait_ns) {
        uint32_t index = breakdown_index(callees->lines, line);
        return callees_of(callees->waits, breakdown_row(callees->waits->lines, index));
    }
    return callees->lines->tree->states & STATES_CPU ? g_array_new(false, false, sizeof(Callee))
                                                     : callees_of(callees, line);
}

/* Any call or upper-case word on the line might be a macro for memcpy, and a function might end by
 * jumping to it. */
bool callee_is_inserted(const Callee *callee, const char *source_text)
{
    static const char *const copies[] = {"memcpy/memmove", "memcpy", "memmove", "memset", NULL};
    if (!source_text || !callee->direct || !g_strv_contains(copies, callee->name))
        return false;
    g_autoptr(GRegex) comments = g_regex_new("/\\*.*?(\\*/|$)|//.*", 0, 0, NULL);
    g_autofree char *code = g_regex_replace_literal(comments, source_text, -1, 0, " ", 0, NULL);
    const char *assignment = "(?<![=!<>])=(?!=).*;";
    const char *call = "\\b(?!(?:for|if|while|sizeof)\\b)\\w+\\s*\\(|[\\])>]\\s*\\(";
    const char *macro = "\\b_*[A-Z][A-Z0-9_]+\\b";
    return code && g_regex_match_simple(assignment, code, 0, 0) &&
           !g_regex_match_simple(call, code, 0, 0) && !g_regex_match_simple(macro, code, 0, 0);
}
