#include "cli/calls/outline.h"

#include "analysis/file_names.h"
#include "cli/format.h"
#include "common/text.h"

#define SHARES_WIDTH 16
#define FORK_WIDTH 2
#define MOST_NAME_WIDTH 60 /* beside call sites; a longer name pushes its own to the right */
#define MOST_SITES 3

typedef struct {
    uint32_t node;
    char *branches;
    char *label;
} Row;

typedef struct {
    const Outline *outline;
    const Screen *screen;
    GHashTable *file_names;
    GArray *rows;
    int name_width; /* with the branches */
} Page;

static bool is_shown(const Outline *outline, uint32_t node)
{
    return !outline->hidden || !outline->hidden[node];
}

static char *label_of(const Outline *outline, const FunctionNode *node)
{
    g_autofree char *name =
        text_printable(function_table_name(outline->tree->table, node->function));
    bool named = outline->tree->table->functions[node->function].function;
    const char *mark = node->recursive && named ? " (recursive)"
                       : node->inlined          ? " (inlined)"
                                                : "";
    return g_strconcat(name, mark, NULL);
}

/* `forks` has a '|' for each fork above with branches still to come, and a ' ' for the others.
 * Those that do not fit are given as a number. */
static char *draw_branches(const GString *forks, bool starts_branch, size_t most_forks)
{
    GString *text = g_string_new(NULL);
    size_t first = forks->len > most_forks ? forks->len - most_forks + 2 : 0;
    if (first)
        g_string_printf(text, "+%-3zu", first);
    for (size_t i = first; i < forks->len; i++) {
        bool more = forks->str[i] == '|';
        if (starts_branch && i == forks->len - 1)
            g_string_append(text, more ? "├ " : "└ ");
        else
            g_string_append(text, more ? "│ " : "  ");
    }
    return g_string_free(text, false);
}

static void lay_out(Page *page)
{
    typedef struct {
        uint32_t first_child; /* of those shown */
        uint32_t last_child;
        uint32_t forks;
    } Family;

    const FunctionTree *tree = page->outline->tree;
    g_autofree Family *families = g_new0(Family, tree->count);
    for (uint32_t i = 1; i < tree->count; i++) {
        Family *family = &families[tree->nodes[i].parent];
        if (is_shown(page->outline, i))
            *family = (Family){family->first_child ?: i, i, 0};
    }
    g_autoptr(GString) forks = g_string_new(NULL);
    size_t most_forks = (page->screen->width - SHARES_WIDTH) * 2 / 5 / FORK_WIDTH;
    for (uint32_t i = 1; i < tree->count; i++) {
        if (!is_shown(page->outline, i))
            continue;
        const Family *family = &families[tree->nodes[i].parent];
        bool starts_branch = family->first_child != family->last_child;
        g_string_truncate(forks, family->forks);
        if (starts_branch)
            g_string_append_c(forks, i == family->last_child ? ' ' : '|');
        families[i].forks = forks->len;
        Row row = {i, draw_branches(forks, starts_branch, most_forks),
                   label_of(page->outline, &tree->nodes[i])};
        page->name_width = MAX(page->name_width, text_width(row.branches) + text_width(row.label));
        g_array_append_val(page->rows, row);
    }
}

/* "a.c:12", or "a.c:12 75%, :20 25%", with as many as fit. */
static char *format_sites(const Page *page, const FunctionNode *node, int width)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const char *last_file = NULL;
    for (unsigned i = 0; node->sites && i < MIN(node->sites->len, MOST_SITES); i++) {
        const CallSite *site = &g_array_index(node->sites, CallSite, i);
        if (!site->file)
            continue;
        size_t length = text->len;
        g_autofree char *share = format_rough_share(site->weight_ns, node->total_ns);
        g_autofree char *file = text_printable(g_hash_table_lookup(page->file_names, site->file));
        g_string_append_printf(text, "%s%s:%u", length ? ", " : "",
                               site->file == last_file ? "" : file, site->line);
        if (node->sites->len > 1)
            g_string_append_printf(text, " %s", share);
        if (length && text_width(text->str) > width) {
            g_string_truncate(text, length);
            break;
        }
        last_file = site->file;
    }
    return text_fit(text->str, width, CUT_MIDDLE);
}

static void print_row(const Page *page, const Row *row)
{
    const Screen *screen = page->screen;
    const CallQuery *query = page->outline->query;
    const FunctionNode *node = &page->outline->tree->nodes[row->node];
    print_share(screen, node->total_ns, query->selection->tree->weight_ns);
    if (page->outline->inverted)
        print_share(screen, node->total_ns, query->whole_ns);
    else
        print_share(screen, node->self_ns, query->selection->tree->weight_ns);
    screen_put(screen, STYLE_FAINT, row->branches);

    int room = screen->width - SHARES_WIDTH, indent = text_width(row->branches);
    g_autofree char *sites = format_sites(page, node, room - page->name_width - 2);
    int name_room = room - indent - (*sites ? text_width(sites) + 2 : 0);
    g_autofree char *label = text_fit(row->label, name_room, CUT_MIDDLE);
    bool own = query->table->functions[node->function].own;
    screen_put(screen, own ? STYLE_STRONG : STYLE_PLAIN, label);
    if (*sites) {
        fprintf(screen->stream, "%*s  ", MAX(page->name_width - indent - text_width(label), 0), "");
        screen_put(screen, STYLE_NOTE, sites);
    }
    fputc('\n', screen->stream);
}

static void row_clear(void *row)
{
    g_free(((Row *)row)->branches);
    g_free(((Row *)row)->label);
}

bool outline_print_text(const Outline *outline, const Screen *screen)
{
    const FunctionTree *tree = outline->tree;
    g_autoptr(GHashTable) file_names = file_names_new(outline->query->selection->profile);
    g_autoptr(GArray) rows = g_array_new(false, false, sizeof(Row));
    g_array_set_clear_func(rows, row_clear);
    Page page = {outline, screen, file_names, rows, (int)strlen("FUNCTION")};
    lay_out(&page);
    page.name_width = MIN(page.name_width, MOST_NAME_WIDTH);
    page.name_width = MIN(page.name_width, (screen->width - SHARES_WIDTH) * 2 / 3);

    g_autofree char *heading = outline->inverted ? g_strdup_printf(" TOTAL   SHARE  %-*s  LINE",
                                                                   page.name_width, "FUNCTION")
                                                 : g_strdup(" TOTAL    SELF  FUNCTION");
    screen_put(screen, STYLE_FAINT, heading);
    fputc('\n', screen->stream);
    bool left_out = function_tree_left_out_ns(tree, 0);
    uint32_t last_level = outline->query->depth ? outline->query->depth + 1U : UINT32_MAX;
    for (unsigned i = 0; i < rows->len && !ferror(screen->stream); i++) {
        const Row *row = &g_array_index(rows, Row, i);
        print_row(&page, row);
        left_out |=
            tree->nodes[row->node].depth < last_level && function_tree_left_out_ns(tree, row->node);
    }
    return left_out;
}

static json_t *sites_json(const GArray *sites)
{
    json_t *list = json_array();
    for (unsigned i = 0; sites && i < sites->len; i++) {
        const CallSite *site = &g_array_index(sites, CallSite, i);
        json_array_append_new(list, json_pack("{ss? so sI}", "file", site->file, "line",
                                              json_known(site->line), "weight_ns",
                                              (json_int_t)site->weight_ns));
    }
    return list;
}

void outline_print_json(const Outline *outline)
{
    const FunctionTree *tree = outline->tree;
    g_auto(JsonList) list = json_list_open(outline->query, "nodes");
    g_autofree json_int_t *indices = g_new0(json_int_t, tree->count);
    for (uint32_t i = 1; i < tree->count && !ferror(stdout); i++) {
        const FunctionNode *node = &tree->nodes[i];
        if (!is_shown(outline, i))
            continue;
        json_t *object = function_json(tree->table, node->function);
        json_object_update_new(
            object,
            json_pack("{so sI sb sb sI}", "parent",
                      node->parent ? json_integer(indices[node->parent]) : json_null(), "depth",
                      (json_int_t)node->depth - 1, "inlined", node->inlined, "recursive",
                      node->recursive, "total_ns", (json_int_t)node->total_ns));
        if (outline->inverted)
            json_object_set_new(object, "lines", sites_json(node->sites));
        else
            json_object_set_new(object, "self_ns", json_integer(node->self_ns));
        indices[i] = json_list_add(&list, object);
    }
}
