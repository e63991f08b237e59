/* The whole terminal, through ncurses. It is put back as it was on any exit, and on any signal that
 * can be caught and would end the program.
 */
#pragma once

#include "cli/screen.h"

typedef enum {
    PRESS_NONE, /* the time ran out, or the key means nothing */
    PRESS_UP,
    PRESS_DOWN,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_FIRST,
    PRESS_LAST,
    PRESS_OPEN,
    PRESS_BACK,
    PRESS_SORT,
    PRESS_PAUSE,
    PRESS_RESIZE,
    PRESS_QUIT, /* also when the terminal has gone */
} Press;

/* Whether there is a terminal to open. */
bool terminal_check(GError **error);
bool terminal_open(GError **error);
void terminal_close(void);

int terminal_width(void);
int terminal_height(void);

/* Replaces a line with printable text, which may hold the sequences of screen_style(). */
void terminal_put_line(int line, const char *text, bool highlighted);

/* Shows the lines that were put, and waits for a key. */
Press terminal_wait(int timeout_ms);
