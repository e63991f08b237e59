#include "cli/sheet.h"

static void row_clear(void *row)
{
    g_free(((SheetRow *)row)->key);
}

Sheet *sheet_new(int width)
{
    Sheet *sheet = g_new0(Sheet, 1);
    FILE *stream = open_memstream(&sheet->text, &sheet->size_bytes);
    if (!stream)
        g_error("out of memory");
    sheet->screen = (Screen){.stream = stream, .width = width, .colour = true};
    sheet->lines = g_ptr_array_new_with_free_func(g_free);
    sheet->rows = g_array_new(false, false, sizeof(SheetRow));
    g_array_set_clear_func(sheet->rows, row_clear);
    return sheet;
}

void sheet_free(Sheet *sheet)
{
    fclose(sheet->screen.stream);
    free(sheet->text);
    g_ptr_array_unref(sheet->lines);
    g_array_unref(sheet->rows);
    g_free(sheet);
}

unsigned sheet_count_lines(Sheet *sheet)
{
    fflush(sheet->screen.stream);
    const char *start = sheet->text + sheet->split_bytes;
    for (const char *end; (end = strchr(start, '\n')); start = end + 1)
        g_ptr_array_add(sheet->lines, g_strndup(start, end - start));
    sheet->split_bytes = start - sheet->text;
    return sheet->lines->len;
}

void sheet_add_row(Sheet *sheet, unsigned line, char *key)
{
    g_array_append_vals(sheet->rows, &(SheetRow){key, line}, 1);
}
