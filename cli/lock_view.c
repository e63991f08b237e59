#include "cli/lock_view.h"

#include "analysis/file_names.h"
#include "analysis/names.h"
#include "cli/describe.h"
#include "cli/format.h"
#include "common/text.h"

#define MOST_LINES 5
#define MOST_IDLE_LINES 3
#define FIGURES_WIDTH 20
#define MOST_PLACE_WIDTH 40
#define MOST_CODE_WIDTH 48
#define LEAST_CODE_WIDTH 16
/* A line, or a lock, is shown if it has one part in so many. */
#define LEAST_LINE_PART 100
#define LEAST_LOCK_PART 200

typedef struct {
    const Screen *screen;
    const Profile *profile;
    LineTexts *texts;
    GHashTable *file_names;
} View;

/* Each string is new, and not yet printable. `code` and `note` may be NULL. */
typedef struct {
    char *place;
    char *code;
    char *note;
    int64_t weight_ns;
} Row;

typedef Row RowMaker(const View *view, const WaitLine *line);

static void row_clear(void *pointer)
{
    Row *row = pointer;
    g_free(row->place);
    g_free(row->code);
    g_free(row->note);
}

static char *name_of(const View *view, uint32_t frame)
{
    return frame ? name_of_frame(view->profile, profile_frame(view->profile, frame))
                 : g_strdup("(outside your code)");
}

static bool has_line(const View *view, uint32_t frame)
{
    return profile_frame(view->profile, frame)->line;
}

/* "server.c:14", or else the function. */
static char *place_of(const View *view, uint32_t index)
{
    const ProfileFrame *frame = profile_frame(view->profile, index);
    const char *file = frame->line ? g_hash_table_lookup(view->file_names, frame->file) : NULL;
    return file ? g_strdup_printf("%s:%u", file, frame->line) : name_of(view, index);
}

static Row source_row(const View *view, const WaitLine *line)
{
    const ProfileFrame *frame = profile_frame(view->profile, line->frame);
    const char *text = frame->line ? line_texts_get(frame, frame->line, view->texts) : NULL;
    return (Row){place_of(view, line->frame), text ? g_strchug(format_source(text)) : NULL,
                 .weight_ns = line->weight_ns};
}

static Row waiter_row(const View *view, const WaitLine *line)
{
    Row row = source_row(view, line);
    uint32_t named = has_line(view, line->frame) ? line->frame : line->via;
    g_autofree char *name = name_of(view, named);
    row.note = named ? g_strconcat("in ", name, NULL) : NULL;
    return row;
}

static Row holder_row(const View *view, const WaitLine *line)
{
    Row row = {name_of(view, line->frame), .weight_ns = line->weight_ns};
    g_autofree char *place = place_of(view, line->caller ?: line->frame);
    if (line->tid && !line->frame) {
        g_free(row.place);
        row.place = g_strdup_printf("thread %u", line->tid);
        row.code = g_strdup("not seen to unlock");
    } else if (line->tid) {
        row.code = g_strdup_printf("in thread %u, not seen to unlock", line->tid);
    } else if (line->caller && line->caller != line->frame) {
        row.code = g_strdup_printf("unlocks as it returns to %s", place);
    } else if (line->caller) {
        row.code = g_strdup("unlocks as it returns");
    } else if (has_line(view, line->frame)) {
        row.code = g_strdup_printf("unlocks at %s", place);
    }
    return row;
}

static const char *doing_words(const WaitLine *line)
{
    if (line->state != STATE_BLOCKED)
        return line->state == STATE_CPU ? "running" : "waiting for a CPU";
    if (wait_is_for_lock(line->kind))
        return "waiting for a lock";
    return wait_is_for_io(line->kind) ? "waiting for I/O" : "asleep";
}

static Row doing_row(const View *view, const WaitLine *line)
{
    if (!line->frame && line->state == STATE_CPU)
        return (Row){g_strdup("(no line sampled)"), NULL, g_strdup("running"), line->weight_ns};
    Row row = source_row(view, line);
    g_autofree char *via = line->via && !row.code ? name_of(view, line->via) : NULL;
    row.note = g_strconcat(doing_words(line), via ? " in " : NULL, via, NULL);
    return row;
}

static bool is_worth_a_row(const Lock *lock, int64_t weight_ns)
{
    return weight_ns > 0 && weight_ns >= lock->waited_ns / LEAST_LINE_PART;
}

static void add_rest(GArray *rows, const Lock *lock, int64_t weight_ns, const char *what)
{
    if (is_worth_a_row(lock, weight_ns))
        g_array_append_vals(rows, &(Row){g_strdup(what), .weight_ns = weight_ns}, 1);
}

static GArray *make_rows(const View *view, const Lock *lock, GArray *lines, RowMaker *make)
{
    GArray *rows = g_array_new(false, false, sizeof(Row));
    g_array_set_clear_func(rows, row_clear);
    int64_t rest_ns = wait_lines_weigh(lines);
    for (unsigned i = 0; i < MIN(lines->len, MOST_LINES); i++) {
        if (!is_worth_a_row(lock, wait_line(lines, i)->weight_ns))
            break;
        Row row = make(view, wait_line(lines, i));
        g_array_append_val(rows, row);
        rest_ns -= row.weight_ns;
    }
    add_rest(rows, lock, rest_ns, "(others)");
    return rows;
}

static char *fit(const char *bytes, int width, Cut cut)
{
    g_autofree char *text = text_printable(bytes ?: "");
    return text_fit(text, width, cut);
}

/* Leaves room for the note, unless too little would be left. */
static int code_width(const Row *row, int room)
{
    int beside_note = room - (row->note ? (int)strlen(row->note) + 2 : 0);
    return MIN(MOST_CODE_WIDTH, beside_note >= LEAST_CODE_WIDTH ? beside_note : room);
}

/* A place without code may reach into that column. */
static void print_rows(const Screen *screen, const Lock *lock, const char *heading, GArray *rows)
{
    int room = MAX(screen->width - FIGURES_WIDTH, 2), place_width = 0;
    for (unsigned i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        g_autofree char *place = fit(row->place, MIN(MOST_PLACE_WIDTH, room / 2), CUT_MIDDLE);
        place_width = MAX(place_width, row->code ? text_width(place) : 0);
    }
    if (rows->len)
        screen_say(screen, STYLE_FAINT, "  %s", heading);
    for (unsigned i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        g_autofree char *share = format_rough_share(row->weight_ns, lock->waited_ns);
        g_autofree char *time = format_duration(row->weight_ns);
        g_autofree char *figures = g_strdup_printf("%9s %8s  ", share, time);
        g_autofree char *place = fit(row->place, row->code ? place_width : room, CUT_MIDDLE);
        g_autofree char *code = fit(row->code, code_width(row, room - place_width - 2), CUT_END);
        int gap = *code ? place_width + 2 - text_width(place) : 0;
        screen_put(screen, style_of_share(row->weight_ns, lock->waited_ns), figures);
        fprintf(screen->stream, "%s%*s%s", place, gap, "", code);
        screen_end_with_note(screen, FIGURES_WIDTH + text_width(place) + gap + text_width(code), 0,
                             FIGURES_WIDTH + 2, row->note ?: "");
    }
}

static void print_lock_heading(const View *view, const Lock *lock, bool has_many_processes)
{
    g_autofree char *label = lock_label(lock), *waited = format_duration(lock->waited_ns);
    g_autofree char *waits = format_count(lock->waits),
                    *longest = format_duration(lock->longest_ns);
    g_autoptr(GString) text = g_string_new(label);
    if (!lock->name)
        text->str[0] = g_ascii_toupper(text->str[0]);
    if (has_many_processes && lock->count == 1)
        g_string_append_printf(text, " in process %u", lock->pid);
    g_string_append_printf(text, ": %s in %s%s wait", waited, lock->is_thinned ? "about " : "",
                           waits);
    if (lock->waits > 1)
        g_string_append_printf(text, "s, the longest %s", longest);
    fputc('\n', view->screen->stream);
    screen_say(view->screen, STYLE_STRONG, "%s", text->str);
    g_autofree char *share = format_rough_share(lock->busiest_ns, lock->waited_ns);
    if (lock->count > 1 && lock->address)
        screen_say(view->screen, STYLE_PLAIN,
                   "  The busiest has %s of that: the %s at 0x%" G_GINT64_MODIFIER
                   "x in process %u.",
                   share, wait_kind_words(lock->kind), lock->address, lock->pid);
}

static void print_lock(const View *view, const Lock *lock)
{
    g_autoptr(GArray) waiters = make_rows(view, lock, lock->waiters, waiter_row);
    print_rows(view->screen, lock, "Waited for at", waiters);

    g_autoptr(GArray) holders = make_rows(view, lock, lock->holders, holder_row);
    add_rest(holders, lock, lock->handover_ns, "(handing over: a woken thread had yet to run)");
    add_rest(holders, lock, lock_unknown_ns(lock), "(unknown)");
    print_rows(view->screen, lock, "Held meanwhile by", holders);

    g_autoptr(GArray) doings = make_rows(view, lock, lock->meanwhile, doing_row);
    if (doings->len)
        add_rest(doings, lock, wait_lines_weigh(lock->holders) - wait_lines_weigh(lock->meanwhile),
                 "(unknown)");
    g_autofree char *asleep = format_rough_share(lock_asleep_ns(lock), lock->waited_ns);
    g_autofree char *heading =
        is_worth_a_row(lock, lock_asleep_ns(lock))
            ? g_strdup_printf("The holder, asleep for %s of the waiting, was at", asleep)
            : g_strdup("The holder was at");
    print_rows(view->screen, lock, heading, doings);
}

static bool has_many_processes(const Locks *locks)
{
    for (unsigned i = 1; i < locks->locks->len; i++)
        if (((Lock *)locks->locks->pdata[i])->pid != ((Lock *)locks->locks->pdata[0])->pid)
            return true;
    return false;
}

static void print_locks(const View *view, const Locks *locks, unsigned limit)
{
    bool is_all = limit >= G_MAXINT, many_processes = has_many_processes(locks);
    int64_t rest_ns = 0, rest = 0;
    for (unsigned i = 0; i < locks->locks->len; i++) {
        const Lock *lock = locks->locks->pdata[i];
        if (i < limit && (is_all || !i || lock->waited_ns >= locks->waited_ns / LEAST_LOCK_PART)) {
            print_lock_heading(view, lock, many_processes);
            print_lock(view, lock);
        } else {
            rest_ns += lock->waited_ns;
            rest += lock->count;
        }
    }
    if (!rest)
        return;
    g_autofree char *time = format_duration(rest_ns), *count = format_count(rest);
    fputc('\n', view->screen->stream);
    screen_say(view->screen, STYLE_FAINT, "%s for %s more lock%s; --limit 0 shows all.", time,
               count, rest == 1 ? "" : "s");
}

static void print_deadlock(const View *view, GArray *circle)
{
    fputc('\n', view->screen->stream);
    screen_say(view->screen, STYLE_HOT, "Deadlock in process %u",
               g_array_index(circle, StuckThread, 0).thread->pid);
    for (unsigned i = 0; i < circle->len; i++) {
        const StuckThread *stuck = &g_array_index(circle, StuckThread, i);
        const StuckThread *holder = &g_array_index(circle, StuckThread, (i + 1) % circle->len);
        g_autofree char *place = place_of(view, stuck->line.frame),
                        *label = lock_label(stuck->lock);
        g_autofree char *who = holder == stuck ? g_strdup("it already")
                                               : g_strdup_printf("thread %u", holder->thread->tid);
        screen_say(view->screen, STYLE_PLAIN, "  Thread %u waits at %s for %s, which %s holds.",
                   stuck->thread->tid, place, label, who);
    }
}

static void print_idle(const View *view, GArray *idle)
{
    int64_t idle_ns = wait_lines_weigh(idle);
    g_autofree char *total = format_duration(idle_ns);
    g_autoptr(GString) list = g_string_new(NULL);
    for (unsigned i = 0; i < MIN(idle->len, MOST_IDLE_LINES); i++) {
        const WaitLine *line = wait_line(idle, i);
        if (line->weight_ns < idle_ns / LEAST_LINE_PART)
            break;
        g_autofree char *time = format_duration(line->weight_ns);
        g_autofree char *place = line->frame ? place_of(view, line->frame) : NULL;
        g_string_append_printf(list, "%s %s for %s%s%s", i ? "," : ":", time,
                               wait_kind_words(line->kind), place ? " at " : "", place ?: "");
    }
    if (!idle_ns)
        return;
    fputc('\n', view->screen->stream);
    screen_say(view->screen, STYLE_PLAIN, "Not counted, %s of idle waiting%s.", total, list->str);
}

void locks_print(const Selection *selection, const Locks *locks, LineTexts *texts, unsigned limit)
{
    g_auto(Screen) screen = screen_open_paged();
    g_autoptr(GHashTable) file_names = file_names_new(selection->profile);
    View view = {&screen, selection->profile, texts, file_names};
    g_autofree char *waited = format_duration(locks->waited_ns);
    g_autofree char *detail = g_strdup_printf("%s waited for locks, summed over threads", waited);
    describe_selection(&screen, selection, NULL,
                       locks->waited_ns ? detail : "no thread waited for a lock");
    for (unsigned i = 0; i < locks->deadlocks->len; i++)
        print_deadlock(&view, locks->deadlocks->pdata[i]);
    print_locks(&view, locks, limit);
    print_idle(&view, locks->idle);
}
