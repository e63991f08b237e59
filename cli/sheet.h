/* What a report prints, kept in memory, and the rows at which a cursor can stop.
 *
 * The lines before the first row are the heading, which does not scroll.
 */
#pragma once

#include "cli/screen.h"

typedef struct {
    char *key; /* names the same thing in the next sheet of this view */
    unsigned line;
} SheetRow;

typedef struct {
    Screen screen;        /* to print to */
    GPtrArray *lines;     /* with the screen's styles; complete after sheet_count_lines() */
    GArray *rows;         /* of SheetRow, by line */
    unsigned opening_row; /* where the cursor starts */
    char *text;
    size_t size_bytes;
    size_t split_bytes;
} Sheet;

Sheet *sheet_new(int width);
void sheet_free(Sheet *sheet);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sheet, sheet_free)

/* Of all that has been printed. */
unsigned sheet_count_lines(Sheet *sheet);

/* Takes `key`. */
void sheet_add_row(Sheet *sheet, unsigned line, char *key);

static inline const SheetRow *sheet_row(const Sheet *sheet, unsigned index)
{
    return &g_array_index(sheet->rows, SheetRow, index);
}
