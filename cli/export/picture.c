#include "cli/export/picture.h"

#include "cli/describe.h"
#include "cli/format.h"
#include "cli/sheet.h"
#include "common/text.h"

#define MOST_TITLE_WIDTH 120

CodeKind picture_code_kind(const Function *function)
{
    if (g_strcmp0(function->module, "[kernel]") == 0)
        return CODE_KERNEL;
    if (!function->function)
        return CODE_UNNAMED;
    return function->own ? CODE_OWN : CODE_LIBRARY;
}

char *picture_title(const Selection *selection)
{
    const Recording *recording = selection_recording(selection);
    const char *host = selection->recordings->len == 1 ? recording->host : NULL;
    g_autofree char *title = text_printable(recording->command ?: host ?: "Profile");
    return text_fit(title, MOST_TITLE_WIDTH, CUT_END);
}

GStrv picture_caption(const Selection *selection, bool shows_waits)
{
    g_autofree char *figures = selection_figures(selection);
    g_autoptr(Sheet) sheet = sheet_new(SCREEN_ENDLESS);
    sheet->screen.colour = false;
    describe_selection(&sheet->screen, selection, "", figures);
    if (!shows_waits)
        describe_waiting(&sheet->screen, selection);
    fflush(sheet->screen.stream);
    g_autoptr(GString) text = g_string_new(sheet->text);
    g_string_replace(text, "   ", " · ", 0);
    return g_strsplit(g_strchomp(text->str), "\n", 0);
}

char *picture_escape(const char *bytes)
{
    g_autofree char *printable = text_printable(bytes);
    g_autoptr(GString) text = g_string_new(printable);
    /* XML has no way to write these two. */
    g_string_replace(text, "\xef\xbf\xbe", "\uFFFD", 0);
    g_string_replace(text, "\xef\xbf\xbf", "\uFFFD", 0);
    return g_markup_escape_text(text->str, text->len);
}

void picture_fill(FILE *stream, const char *template, const char *const *values)
{
    g_auto(GStrv) pieces = g_strsplit(template, "@@", 0);
    for (size_t i = 0; pieces[i]; i++) {
        fputs(pieces[i], stream);
        if (pieces[i + 1])
            fputs(values[i], stream);
    }
}
