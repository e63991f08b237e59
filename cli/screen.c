#include "cli/screen.h"

#include "cli/caller.h"
#include "cli/format.h"
#include "common/fd.h"
#include "common/text.h"

#include <signal.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

#define LEAST_WIDTH 40

static bool is_set(const char *variable)
{
    const char *value = g_getenv(variable);
    return value && *value;
}

static bool is_capable_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static int width_of(FILE *stream)
{
    guint64 columns = 0;
    struct winsize size = {0};
    if (g_ascii_string_to_unsigned(g_getenv("COLUMNS") ?: "", 10, 1, SCREEN_ENDLESS, &columns,
                                   NULL))
        return MAX(columns, LEAST_WIDTH);
    if (ioctl(fileno(stream), TIOCGWINSZ, &size) != 0)
        return SCREEN_ENDLESS;
    return MAX(size.ws_col ?: 80, LEAST_WIDTH);
}

Screen screen_open(FILE *stream)
{
    return (Screen){
        .stream = stream,
        .width = width_of(stream),
        .colour = is_capable_terminal(stream) && !is_set("NO_COLOR"),
    };
}

/* If the pager does not start, the text goes straight to the terminal. */
static GPid start_pager(void)
{
    g_auto(GStrv) command = NULL;
    if (!g_shell_parse_argv(g_getenv("PAGER") ?: "less", NULL, &command, NULL))
        return 0;
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LESS", "FRX", false);
    environment = g_environ_setenv(environment, "LESSCHARSET", "utf-8", true);
    /* Whoever may run profctl through sudo must not get a root shell out of its pager. */
    if (caller_uid() != getuid())
        environment = g_environ_setenv(environment, "LESSSECURE", "1", true);

    GPid pager = 0;
    auto_fd input = -1;
    if (!g_spawn_async_with_pipes(NULL, command, environment,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL,
                                  &pager, &input, NULL, NULL, NULL))
        return 0;
    dup2(input, STDOUT_FILENO);
    return pager;
}

Screen screen_open_paged(void)
{
    Screen screen = screen_open(stdout);
    if (is_capable_terminal(stdout))
        screen.pager = start_pager();
    return screen;
}

void screen_close(Screen *screen)
{
    if (!screen->pager)
        return;
    /* Ctrl-C is now for the pager, which must not be left behind on the terminal. */
    signal(SIGINT, SIG_IGN);
    fflush(stdout);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    waitpid(screen->pager, NULL, 0);
}

const char *screen_style(const Screen *screen, Style style)
{
    static const char *const sequences[] = {
        [STYLE_STRONG] = "\033[1m", [STYLE_FAINT] = "\033[2m", [STYLE_HOT] = "\033[1;31m",
        [STYLE_WARM] = "\033[33m",  [STYLE_NOTE] = "\033[36m",
    };
    return screen->colour ? sequences[style] : NULL;
}

Style style_of_share(int64_t part, int64_t whole)
{
    if (part >= whole / 10)
        return STYLE_HOT;
    return part >= whole / 50 ? STYLE_WARM : STYLE_PLAIN;
}

void screen_put(const Screen *screen, Style style, const char *text)
{
    const char *start = screen_style(screen, style);
    fprintf(screen->stream, "%s%s%s", start ?: "", text, start ? "\033[0m" : "");
}

/* Fills lines with the pieces of `bytes`, which `joint` and a space keep apart. */
static void wrap(const Screen *screen, Style style, const char *bytes, const char *joint,
                 int indent, int later_indent)
{
    g_autofree char *text = text_printable(bytes);
    g_autofree char *separator = g_strconcat(joint, " ", NULL);
    g_auto(GStrv) pieces = g_strsplit(text, separator, 0);
    int room = screen->width - (int)strlen(joint);
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "%*s", indent, "");
    for (size_t i = 0; pieces[i]; i++) {
        g_autofree char *piece = text_fit(pieces[i], room - later_indent, CUT_MIDDLE);
        if (i > 0 && text_width(line->str) + 1 + text_width(piece) > room) {
            screen_put(screen, style, g_strchomp(line->str));
            fputc('\n', screen->stream);
            g_string_printf(line, "%*s", later_indent - 1, "");
        }
        g_string_append_printf(line, "%s%s%s", i > 0 ? " " : "", piece, pieces[i + 1] ? joint : "");
    }
    screen_put(screen, style, line->str);
    fputc('\n', screen->stream);
}

void screen_say(const Screen *screen, Style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *bytes = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    int indent = strspn(bytes, " ");
    wrap(screen, style, bytes + indent, "", indent, indent + 2);
}

void screen_end_with_note(const Screen *screen, int used, int column, int indent, const char *note)
{
    g_autofree char *text = text_printable(note);
    int start = MAX(used + 2, MIN(column, screen->width - text_width(text)));
    bool fits = start + text_width(text) <= screen->width;
    if (*text && fits) {
        fprintf(screen->stream, "%*s", start - used, "");
        screen_put(screen, STYLE_NOTE, text);
    }
    fputc('\n', screen->stream);
    if (*text && !fits)
        wrap(screen, STYLE_NOTE, note, ",", indent, indent);
}
