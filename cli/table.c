#include "cli/table.h"

#include "analysis/names.h"
#include "cli/format.h"
#include "common/text.h"

#include <libsmartcols.h>

#define GAP "  "
#define LEAST_CUT_WIDTH 8

typedef struct libscols_table Grid;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grid, scols_unref_table)

/* A column that is shown. */
typedef struct {
    const Column *column;
    GPtrArray *cells; /* printable; the heading comes first */
    int width;
    bool numeric;
} Strip;

static char *format_value(const json_t *value)
{
    if (json_is_string(value))
        return text_printable(json_string_value(value));
    return json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
}

static char *format_cell(const json_t *value, CellKind kind, int64_t whole_ns)
{
    if (!value || json_is_null(value))
        return g_strdup("");
    switch (kind) {
    case CELL_SHARE:
        return format_share(json_integer_value(value), whole_ns);
    case CELL_DURATION:
        return format_duration(json_integer_value(value));
    case CELL_WAIT:
        return format_wait(json_integer_value(value));
    case CELL_INSTANT:
        return format_instant(json_integer_value(value), "%F %R");
    case CELL_COUNT:
        return format_count(json_integer_value(value));
    case CELL_PATH:
        return text_printable(name_base(json_string_value(value)));
    default:
        return format_value(value);
    }
}

static void strip_clear(void *strip)
{
    g_ptr_array_unref(((Strip *)strip)->cells);
}

static GArray *format_strips(const Column *columns, const json_t *rows, int64_t whole_ns)
{
    GArray *strips = g_array_new(false, false, sizeof(Strip));
    g_array_set_clear_func(strips, strip_clear);
    for (const Column *column = columns; column->heading; column++) {
        Strip strip = {.column = column, .cells = g_ptr_array_new_with_free_func(g_free)};
        g_ptr_array_add(strip.cells, text_printable(column->heading));
        for (size_t i = 0; i < json_array_size(rows); i++) {
            const json_t *value = json_object_get(json_array_get(rows, i), column->key);
            g_ptr_array_add(strip.cells, format_cell(value, column->kind, whole_ns));
            strip.width = MAX(strip.width, text_width(strip.cells->pdata[i + 1]));
            strip.numeric |= column->kind == CELL_FIGURE ||
                             (json_is_number(value) && column->kind != CELL_INSTANT);
        }
        bool empty = strip.width == 0;
        strip.width = MAX(strip.width, text_width(strip.cells->pdata[0]));
        if (empty && column->optional)
            strip_clear(&strip);
        else
            g_array_append_val(strips, strip);
    }
    return strips;
}

/* Takes columns from the widest text first, and counts a name as half as wide: it matters most. */
static void narrow(GArray *strips, int width)
{
    int excess = -width - (int)strlen(GAP);
    for (unsigned i = 0; i < strips->len; i++)
        excess += g_array_index(strips, Strip, i).width + (int)strlen(GAP);
    for (; excess > 0; excess--) {
        Strip *widest = NULL;
        int most = 0;
        for (unsigned i = 0; i < strips->len; i++) {
            Strip *strip = &g_array_index(strips, Strip, i);
            int weight = strip->width * (strip->column->kind == CELL_NAME ? 1 : 2);
            if (strip->column->kind >= CELL_NAME && strip->width > LEAST_CUT_WIDTH &&
                weight > most) {
                widest = strip;
                most = weight;
            }
        }
        if (!widest)
            return;
        widest->width--;
    }
}

static void fill_line(const Screen *screen, struct libscols_line *line, GArray *strips,
                      const json_t *rows, size_t index, int64_t whole_ns)
{
    for (unsigned i = 0; i < strips->len; i++) {
        const Strip *strip = &g_array_index(strips, Strip, i);
        CellKind kind = strip->column->kind;
        g_autofree char *text = text_fit(strip->cells->pdata[index], strip->width,
                                         kind == CELL_TEXT ? CUT_END : CUT_MIDDLE);
        scols_line_set_data(line, i, text);

        Style style = index == 0 ? STYLE_FAINT : STYLE_PLAIN;
        if (index > 0 && kind == CELL_SHARE) {
            json_t *value = json_object_get(json_array_get(rows, index - 1), strip->column->key);
            style = style_of_share(json_integer_value(value), whole_ns);
        }
        scols_cell_set_color(scols_line_get_cell(line, i), screen_style(screen, style));
    }
}

void table_print(const Screen *screen, const Column *columns, const json_t *rows, int64_t whole_ns)
{
    g_autoptr(GArray) strips = format_strips(columns, rows, whole_ns);
    narrow(strips, screen->width);

    g_autoptr(Grid) grid = scols_new_table();
    scols_table_set_stream(grid, screen->stream);
    scols_table_set_termforce(grid, SCOLS_TERMFORCE_NEVER);
    scols_table_set_column_separator(grid, GAP);
    scols_table_enable_colors(grid, screen->colour);
    scols_table_enable_noheadings(grid, true);
    scols_table_enable_minout(grid, true);
    scols_table_enable_noencoding(grid, true);
    for (unsigned i = 0; i < strips->len; i++)
        scols_table_new_column(grid, "", 0,
                               g_array_index(strips, Strip, i).numeric ? SCOLS_FL_RIGHT : 0);
    for (size_t index = 0; index <= json_array_size(rows); index++)
        fill_line(screen, scols_table_new_line(grid, NULL), strips, rows, index, whole_ns);
    scols_print_table(grid);
}

void json_print(const json_t *value)
{
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    putchar('\n');
}

json_t *json_text(const char *bytes)
{
    g_autofree char *text = bytes ? g_utf8_make_valid(bytes, -1) : NULL;
    return text ? json_string(text) : json_null();
}

json_t *json_known(int64_t number)
{
    return number ? json_integer(number) : json_null();
}
