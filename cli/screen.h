/* Where text for people goes: its width, its colours and its pager. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* The width of a file or a pipe, where nothing is cut or wrapped. */
#define SCREEN_ENDLESS (1 << 28)

typedef enum {
    STYLE_PLAIN,
    STYLE_STRONG,
    STYLE_FAINT,
    STYLE_HOT,
    STYLE_WARM,
    STYLE_NOTE,
} Style;

typedef struct {
    FILE *stream;
    int width; /* $COLUMNS, else the terminal's */
    bool colour;
    GPid pager;
} Screen;

Screen screen_open(FILE *stream);

/* Standard output, through $PAGER or less if it is a terminal. */
Screen screen_open_paged(void);

/* Waits until the reader has left the pager. */
void screen_close(Screen *screen);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Screen, screen_close)

/* The escape sequence that starts a style; NULL if there is none, or no colour. */
const char *screen_style(const Screen *screen, Style style);

/* How much a share of the profile should stand out. */
Style style_of_share(int64_t part, int64_t whole);

/* Printable text, as it is. */
void screen_put(const Screen *screen, Style style, const char *text);

/* Any text as a line, wrapped at spaces. Its leading spaces stay, and later lines get two more. */
void screen_say(const Screen *screen, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Ends a line that has taken `used` columns with a note, which starts at `column` if it can. A note
 * that does not fit goes below, at `indent`, and is wrapped at its commas. */
void screen_end_with_note(const Screen *screen, int used, int column, int indent, const char *note);
