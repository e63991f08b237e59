/* profctl top: a live view that opens a process, a function, then its source. */
#include "cli/top/terminal.h"
#include "cli/top/views.h"
#include "cli/verbs.h"
#include "common/clock.h"

#define LEAST_WIDTH 40

typedef struct {
    Feed feed;
    Trail trail;
    Sheet *sheet;
    unsigned cursor;         /* a row of the sheet */
    int scrolls[VIEW_COUNT]; /* how many lines below the heading are out of sight */
    bool paused;
    bool row_is_chosen; /* else a list's cursor keeps to the hottest row */
} Top;

static void top_clear(Top *top)
{
    feed_clear(&top->feed);
    g_clear_pointer(&top->sheet, sheet_free);
    for (size_t i = 0; i < VIEW_COUNT; i++)
        g_free(top->trail.keys[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Top, top_clear)

static void move_cursor(Top *top, int64_t row)
{
    if (!top->sheet->rows->len)
        return;
    char **key = &top->trail.keys[top->trail.view];
    top->cursor = CLAMP(row, 0, top->sheet->rows->len - 1);
    g_free(*key);
    *key = g_strdup(sheet_row(top->sheet, top->cursor)->key);
}

/* The cursor follows its row. If that is gone, it stays where it was. */
static void lay_out(Top *top)
{
    g_clear_pointer(&top->sheet, sheet_free);
    top->sheet = view_print(&top->feed, &top->trail, MAX(terminal_width(), LEAST_WIDTH));
    const char *key = top->trail.keys[top->trail.view];
    unsigned row = key ? top->cursor : top->sheet->opening_row;
    for (unsigned i = 0; key && i < top->sheet->rows->len; i++)
        if (g_str_equal(sheet_row(top->sheet, i)->key, key))
            row = i;
    move_cursor(top, row);
}

static int heading_height(const Sheet *sheet)
{
    int most = terminal_height() / 2;
    return sheet->rows->len ? MIN((int)sheet_row(sheet, 0)->line, most) : 0;
}

static int body_height(const Sheet *sheet)
{
    return MAX(terminal_height() - heading_height(sheet) - 1, 1);
}

/* Brings the cursor's row into sight, with the notes below it if they fit. */
static int scroll_to_cursor(const Top *top, int scroll)
{
    const Sheet *sheet = top->sheet;
    if (!sheet->rows->len)
        return 0;
    int heading = heading_height(sheet), height = body_height(sheet), count = sheet->lines->len;
    int first = sheet_row(sheet, top->cursor)->line;
    int end =
        top->cursor + 1 < sheet->rows->len ? (int)sheet_row(sheet, top->cursor + 1)->line : count;
    scroll = MIN(MAX(scroll, end - heading - height), first - heading);
    return MAX(MIN(scroll, count - heading - height), 0);
}

static char *status_line(const Top *top)
{
    static const char *const orders[] = {[ORDER_HOTTEST] = "hottest",
                                         [ORDER_SELF] = "self",
                                         [ORDER_OWN] = "own",
                                         [ORDER_TOTAL] = "total"};
    static const char *const keys[] = {[VIEW_PROCESSES] = "Enter functions",
                                       [VIEW_FUNCTIONS] = "Enter source  ← back  s sort: ",
                                       [VIEW_SOURCE] = "← back"};
    bool live = top->feed.due_ns != INT64_MAX;
    const char *state = top->paused ? "PAUSED  p resume  " : "LIVE  p pause  ";
    return g_strconcat(" ", live ? state : "", "q quit  ↑↓ move  ", keys[top->trail.view],
                       top->trail.view == VIEW_FUNCTIONS ? orders[top->trail.order] : "", NULL);
}

static void draw(Top *top)
{
    const Sheet *sheet = top->sheet;
    int *scroll = &top->scrolls[top->trail.view];
    *scroll = scroll_to_cursor(top, *scroll);
    for (int y = 0; y < terminal_height() - 1; y++) {
        unsigned line = y < heading_height(sheet) ? y : y + *scroll;
        terminal_put_line(y, line < sheet->lines->len ? sheet->lines->pdata[line] : "",
                          sheet->rows->len && line == sheet_row(sheet, top->cursor)->line);
    }
    g_autofree char *status = status_line(top);
    terminal_put_line(terminal_height() - 1, status, true);
}

/* A row opens in the middle of the screen. */
static void open_row(Top *top)
{
    if (!top->sheet->rows->len || top->trail.view == VIEW_SOURCE)
        return;
    View view = ++top->trail.view;
    top->row_is_chosen = view == VIEW_SOURCE;
    g_clear_pointer(&top->trail.keys[view], g_free);
    lay_out(top);
    top->scrolls[view] = (int)top->sheet->opening_row - body_height(top->sheet) / 2;
}

static void obey(Top *top, Press press)
{
    int64_t page = body_height(top->sheet), all = top->sheet->rows->len;
    const int64_t steps[PRESS_QUIT + 1] = {
        [PRESS_UP] = -1,          [PRESS_DOWN] = 1,     [PRESS_PAGE_UP] = -page,
        [PRESS_PAGE_DOWN] = page, [PRESS_FIRST] = -all, [PRESS_LAST] = all,
    };
    if (steps[press]) {
        move_cursor(top, top->cursor + steps[press]);
        top->row_is_chosen = true;
    } else if (press == PRESS_OPEN) {
        open_row(top);
    } else if (press == PRESS_BACK && top->trail.view != VIEW_PROCESSES) {
        top->trail.view--;
        top->row_is_chosen = true;
        lay_out(top);
    } else if (press == PRESS_SORT && top->trail.view == VIEW_FUNCTIONS) {
        top->trail.order = (top->trail.order + 1) % (ORDER_TOTAL + 1);
        g_clear_pointer(&top->trail.keys[VIEW_FUNCTIONS], g_free);
        lay_out(top);
    } else if (press == PRESS_PAUSE) {
        top->paused = !top->paused;
    } else if (press == PRESS_RESIZE) {
        lay_out(top);
    }
}

/* -1 for never. */
static int ms_until_refresh(const Top *top)
{
    if (top->paused || top->feed.due_ns == INT64_MAX)
        return -1;
    return MAX(top->feed.due_ns - clock_now_ns(CLOCK_MONOTONIC), 0) / NS_PER_MS;
}

static void refresh(Top *top)
{
    feed_refresh(&top->feed);
    if (!top->row_is_chosen)
        g_clear_pointer(&top->trail.keys[top->trail.view], g_free);
    lay_out(top);
}

static void run(Top *top)
{
    lay_out(top);
    for (Press press = PRESS_NONE; press != PRESS_QUIT;
         press = terminal_wait(ms_until_refresh(top))) {
        obey(top, press);
        if (ms_until_refresh(top) == 0)
            refresh(top);
        draw(top);
    }
}

int verb_top(int argc G_GNUC_UNUSED, char **argv, GError **error)
{
    static const Usage usage = {
        .summary = "Shows the busiest processes of the last minute, live. Enter opens a process,\n"
                   "then a function's source. Without a daemon it shows your newest recording.",
        .examples = "The arrows move, Enter opens, Left goes back, s sorts, p pauses and q quits.\n"
                    "\nExamples:\n  profctl top --since -5min --unit nginx\n"
                    "  profctl top --recording 7\n",
    };
    const GOptionEntry entries[] = {G_OPTION_ENTRY_NULL};
    g_auto(SelectionOptions) options = {.without_json = true};
    g_auto(GStrv) operands = selection_options_parse(argv, &usage, entries, &options, error);
    if (!operands)
        return 2;
    g_auto(Top) top = {0};
    if (!terminal_check(error) || !feed_open(&top.feed, &options, error) || !terminal_open(error))
        return 1;
    run(&top);
    terminal_close();
    return 0;
}
