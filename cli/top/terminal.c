#include "cli/top/terminal.h"

#include "common/error.h"

#include <curses.h>
#include <signal.h>
#include <unistd.h>

#define ESCAPE '\033'
#define ESCAPE_DELAY_MS 50

static const struct {
    attr_t attributes;
    short colour; /* or 0 */
} looks[] = {
    [STYLE_PLAIN] = {A_NORMAL, 0},
    [STYLE_STRONG] = {A_BOLD, 0},
    [STYLE_FAINT] = {A_DIM, 0},
    [STYLE_HOT] = {A_BOLD, COLOR_RED},
    [STYLE_WARM] = {A_NORMAL, COLOR_YELLOW},
    [STYLE_NOTE] = {A_NORMAL, COLOR_CYAN},
};

static const int bindings[][5] = {
    [PRESS_UP] = {KEY_UP, 'k'},
    [PRESS_DOWN] = {KEY_DOWN, 'j'},
    [PRESS_PAGE_UP] = {KEY_PPAGE, 'b'},
    [PRESS_PAGE_DOWN] = {KEY_NPAGE, ' '},
    [PRESS_FIRST] = {KEY_HOME, 'g'},
    [PRESS_LAST] = {KEY_END, 'G'},
    [PRESS_OPEN] = {KEY_RIGHT, KEY_ENTER, '\n', 'l'},
    [PRESS_BACK] = {KEY_LEFT, KEY_BACKSPACE, ESCAPE, 'h'},
    [PRESS_SORT] = {'s'},
    [PRESS_PAUSE] = {'p'},
    [PRESS_RESIZE] = {KEY_RESIZE},
    [PRESS_QUIT] = {'q'},
};

bool terminal_check(GError **error)
{
    return (isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)) ||
           fail(error, "top needs a terminal; in a script, use profctl report --since -1min");
}

static void restore_and_die(int number)
{
    endwin(); // NOLINT(bugprone-signal-handler,cert-sig30-c): as ncurses's own handlers do
    raise(number);
}

static void restore_on_signals(void)
{
    static const int fatal[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM,
                                SIGPIPE, SIGXCPU, SIGABRT, SIGSEGV, SIGBUS,  SIGFPE,  SIGTRAP};
    const struct sigaction action = {.sa_handler = restore_and_die, .sa_flags = SA_RESETHAND};
    for (size_t i = 0; i < G_N_ELEMENTS(fatal); i++)
        sigaction(fatal[i], &action, NULL);
}

static void start_colours(void)
{
    if (!screen_open(stdout).colour || start_color() == ERR || use_default_colors() == ERR)
        return;
    for (size_t style = 1; style < G_N_ELEMENTS(looks); style++)
        init_pair((short)style, looks[style].colour ?: -1, -1);
}

bool terminal_open(GError **error)
{
    /* These would pin the size of a window that can change. */
    g_unsetenv("COLUMNS");
    g_unsetenv("LINES");
    bool known = newterm(NULL, stdout, stdin) != NULL;
    if (!known || !tigetstr("cup")) {
        if (known)
            endwin();
        return fail(error,
                    "cannot draw on a terminal of type '%s'; set TERM, or use profctl report",
                    g_getenv("TERM") ?: "");
    }
    restore_on_signals();
    start_colours();
    cbreak();
    noecho();
    keypad(stdscr, true);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    return true;
}

void terminal_close(void)
{
    endwin();
}

int terminal_width(void)
{
    return COLS;
}

int terminal_height(void)
{
    return LINES;
}

static attr_t attributes_of(const char *sequence)
{
    for (size_t style = 1; style < G_N_ELEMENTS(looks); style++)
        if (g_str_has_prefix(sequence, screen_style(&(Screen){.colour = true}, style)))
            return looks[style].attributes | (COLORS ? COLOR_PAIR(style) : 0);
    return A_NORMAL;
}

/* What is too long runs into the next line, which is put later. */
void terminal_put_line(int line, const char *text, bool highlighted)
{
    move(line, 0);
    clrtoeol();
    attrset(A_NORMAL);
    while (*text) {
        size_t length = strcspn(text, *text == ESCAPE ? "m" : "\033");
        if (*text == ESCAPE) {
            attrset(attributes_of(text));
            length += text[length] == 'm';
        } else {
            addnstr(text, length);
        }
        text += length;
    }
    if (highlighted)
        mvchgat(line, 0, -1, A_REVERSE, 0, NULL);
}

Press terminal_wait(int timeout_ms)
{
    timeout(timeout_ms);
    int key = getch();
    if (key == ERR)
        return isatty(STDIN_FILENO) ? PRESS_NONE : PRESS_QUIT;
    for (size_t press = 0; press < G_N_ELEMENTS(bindings); press++)
        for (const int *bound = bindings[press]; *bound; bound++)
            if (*bound == key)
                return press;
    return PRESS_NONE;
}
