/* A flame graph as a plain image, with callers above. It has tooltips, and no script. */
#include "analysis/function_tree.h"
#include "cli/export/picture.h"
#include "cli/export/writers.h"
#include "cli/format.h"
#include "cli/weight.h"
#include "common/embed.h"
#include "common/text.h"

EMBED_TEXT(svg_frame, "cli/export/frame.svg");

/* In pixels. The first two follow from frame.svg. */
#define GRAPH_WIDTH 1168
#define CAPTION_TOP 82
#define ROW_HEIGHT 18
#define COLUMN_WIDTH 6.65
#define TEXT_INSET 4

#define MOST_ROWS 256
#define LEAST_LABEL_COLUMNS 3
#define MOST_TOOLTIP_COLUMNS 300
#define MOST_CAPTION_COLUMNS 160

typedef struct {
    const Recording *recording;
    const FunctionTree *tree;
    GString *boxes;
    uint32_t rows;
    bool too_deep;
} Drawing;

/* A function has the same shade wherever it is. */
static const char *colour_of(const Function *function)
{
    static const char *const shades[][4] = {
        [CODE_OWN] = {"#f8b062", "#f9a266", "#f8be63", "#f7966b"},
        [CODE_LIBRARY] = {"#93c1ee", "#9fbaf2", "#8ac8e8", "#a9c8f4"},
        [CODE_KERNEL] = {"#8dd5ae", "#9bd9a2", "#83d2bb", "#a6dcb5"},
        [CODE_UNNAMED] = {"#cdd2da", "#cdd2da", "#cdd2da", "#cdd2da"},
    };
    return shades[picture_code_kind(function)][g_str_hash(function->function ?: "") % 4];
}

static char *escape_fitted(const char *bytes, int columns, Cut cut)
{
    g_autofree char *text = text_printable(bytes);
    g_autofree char *fitted = text_fit(text, columns, cut);
    return picture_escape(fitted);
}

/* As many of them as keep the name from fitting. */
static const char *without_outer_scopes(const char *name, int columns)
{
    const char *end = name + strlen(name);
    for (const char *scope; end - name > columns && (scope = strstr(name, "::"));)
        name = scope + strlen("::");
    return name;
}

static void append_tooltip(const Drawing *drawing, const FunctionNode *node)
{
    const Function *function = &drawing->tree->table->functions[node->function];
    const char *name =
        function->function ?: function_table_name(drawing->tree->table, node->function);
    g_autofree char *text =
        escape_fitted(node->depth ? name : "all", MOST_TOOLTIP_COLUMNS, CUT_MIDDLE);
    g_autofree char *module = picture_escape(function->module ?: "");
    g_autofree char *weight = weight_format(drawing->recording, node->total_ns);
    g_autofree char *share = format_share(node->total_ns, drawing->tree->nodes[0].total_ns);
    g_autofree char *escaped_share = picture_escape(share);
    g_string_append_printf(drawing->boxes, "<title>%s\n%s, %s\n%s%s</title>", text, escaped_share,
                           weight, node->inlined ? "inlined, in " : "", module);
}

static void append_box(const Drawing *drawing, const FunctionNode *node, double x, double width)
{
    const FunctionTable *table = drawing->tree->table;
    unsigned y = node->depth * ROW_HEIGHT;
    g_string_append(drawing->boxes, "<g>");
    append_tooltip(drawing, node);
    g_string_append_printf(
        drawing->boxes,
        "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\" rx=\"2\" fill=\"%s\"%s/>", x, y,
        width - MIN(1, width / 4), ROW_HEIGHT - 1, colour_of(&table->functions[node->function]),
        node->inlined ? " opacity=\".65\"" : "");
    int columns = (int)((width - 2 * TEXT_INSET) / COLUMN_WIDTH);
    if (columns >= LEAST_LABEL_COLUMNS) {
        const char *name = node->depth ? function_table_name(table, node->function) : "all";
        g_autofree char *label =
            escape_fitted(without_outer_scopes(name, columns), columns, CUT_END);
        g_string_append_printf(drawing->boxes, "<text x=\"%.2f\" y=\"%u\">%s</text>",
                               x + TEXT_INSET, y + ROW_HEIGHT - 6, label);
    }
    g_string_append(drawing->boxes, "</g>\n");
}

static void draw_boxes(Drawing *drawing)
{
    const FunctionTree *tree = drawing->tree;
    double next_x[MOST_ROWS + 1] = {0}; /* by depth */
    for (const FunctionNode *node = tree->nodes; node < tree->nodes + tree->count; node++) {
        if (node->depth >= MOST_ROWS) {
            drawing->too_deep = true;
            continue;
        }
        double x = next_x[node->depth];
        double width =
            (double)node->total_ns * GRAPH_WIDTH / (double)MAX(tree->nodes[0].total_ns, 1);
        append_box(drawing, node, x, width);
        next_x[node->depth] = x + width;
        next_x[node->depth + 1] = x;
        drawing->rows = MAX(drawing->rows, node->depth + 1);
    }
}

/* Gives the height so far. */
static unsigned append_caption(GString *text, unsigned y, const char *line)
{
    g_autofree char *escaped = escape_fitted(line, MOST_CAPTION_COLUMNS, CUT_END);
    g_string_append_printf(text, "<text y=\"%u\">%s</text>\n", y, escaped);
    return y + ROW_HEIGHT;
}

void export_svg(const Selection *selection, const SelectionOptions *options G_GNUC_UNUSED,
                FILE *stream)
{
    g_autoptr(FunctionTable) table = function_table_new(selection->tree);
    g_autoptr(FunctionTree) tree = function_tree_new(
        table, (FunctionTreeShape){.least_ns = selection->tree->weight_ns / GRAPH_WIDTH,
                                   .most_depth = MOST_ROWS});
    g_autoptr(GString) boxes = g_string_new(NULL), caption = g_string_new(NULL);
    Drawing drawing = {.recording = selection_recording(selection), .tree = tree, .boxes = boxes};
    draw_boxes(&drawing);

    g_auto(GStrv) lines = picture_caption(selection, false);
    unsigned y = 0;
    for (char **line = lines; *line; line++)
        y = append_caption(caption, y, *line);
    y = append_caption(caption, y,
                       drawing.too_deep ? "Calls under a pixel wide, or deeper than " G_STRINGIFY(
                                              MOST_ROWS) " rows, count in their callers."
                                        : "Calls under a pixel wide count in their callers.");

    g_autofree char *plain_title = picture_title(selection);
    g_autofree char *title = escape_fitted(plain_title, MOST_CAPTION_COLUMNS * 5 / 8, CUT_END);
    g_autofree char *top = g_strdup_printf("%u", CAPTION_TOP + y - ROW_HEIGHT / 3);
    g_autofree char *height =
        g_strdup_printf("%u", CAPTION_TOP + y + (drawing.rows + 1) * ROW_HEIGHT);
    picture_fill(stream, svg_frame,
                 (const char *[]){height, height, title, title, caption->str, top, boxes->str});
}
