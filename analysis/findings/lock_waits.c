/* Waiting for locks. A lock's waiting is split between its holder's sleep and the rest. */
#include "analysis/findings/finder.h"
#include "analysis/names.h"

#include <inttypes.h>
#include <math.h>

#define ONCE_REMEDY                                                                                \
    "Threads queue while one of them initializes this. Do that before they start, or make it "     \
    "shorter."

/* "parse (server.c:14)", or only the function. */
static char *describe_line(const Inquiry *inquiry, const WaitLine *line)
{
    const ProfileFrame *frame = profile_frame(inquiry->profile, line->frame);
    g_autofree char *name =
        line->frame ? inquiry_name(inquiry, line->frame) : g_strdup("a library");
    return frame->line && !line->caller
               ? g_strdup_printf("%s (%s:%u)", name, name_base(frame->file), frame->line)
               : g_steal_pointer(&name);
}

static long percent_of(const Lock *lock, int64_t weight_ns)
{
    return lround(100.0 * weight_ns / lock->waited_ns);
}

static void add_sleep(Inquiry *inquiry, const Lock *lock)
{
    g_autoptr(GArray) lines = wait_lines_new();
    for (unsigned i = 0; i < lock->meanwhile->len; i++)
        if (wait_line_is_asleep(wait_line(lock->meanwhile, i)))
            g_array_append_vals(lines, wait_line(lock->meanwhile, i), 1);
    bool is_io = wait_is_for_io(wait_line(lines, 0)->kind);
    g_autofree char *label = lock_label(lock);
    g_autofree char *waiter = describe_line(inquiry, wait_line(lock->waiters, 0));
    Finding *finding = inquiry_add_waits(inquiry, "sleep_under_lock", lock_asleep_ns(lock), lines);
    finding->title =
        g_strdup_printf("%s while holding %s", is_io ? "Doing I/O" : "Sleeping", label);
    finding->evidence = g_strdup_printf(
        "Threads queue for this lock, most of all in %s. For %ld%% of that contention, its holder "
        "was blocked itself. See profctl locks.",
        waiter, percent_of(lock, finding->weight_ns));
    finding->remedy =
        g_strdup(lock->kind == WAIT_ONCE ? ONCE_REMEDY
                 : is_io ? "Unlock before the I/O: copy what it needs, and lock again "
                           "to store its result."
                         : "Unlock before you sleep or wait, and lock again after.");
}

static char *describe_contention(const Inquiry *inquiry, const Lock *lock)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Threads had to wait for it %s%" PRId64 " time%s.",
                    lock->is_thinned ? "about " : "", lock->waits, lock->waits == 1 ? "" : "s");
    const WaitLine *holder = lock->holders->len ? wait_line(lock->holders, 0) : NULL;
    if (holder && holder->frame && percent_of(lock, holder->weight_ns)) {
        g_autofree char *name = inquiry_name(inquiry, holder->frame);
        g_string_append_printf(text, " For %ld%% of that time, %s held it.",
                               percent_of(lock, holder->weight_ns), name);
    }
    const WaitLine *doing = lock->meanwhile->len ? wait_line(lock->meanwhile, 0) : NULL;
    if (doing && doing->frame && doing->weight_ns > lock->waited_ns / 5) {
        g_autofree char *place = describe_line(inquiry, doing);
        g_string_append_printf(text, " The holder was most often in %s.", place);
    }
    if (lock->handover_ns > lock->waited_ns / 5)
        g_string_append_printf(text, " For %ld%%, a thread that was woken had yet to run.",
                               percent_of(lock, lock->handover_ns));
    if (lock_unknown_ns(lock) > lock->waited_ns / 5)
        g_string_append_printf(text, " For %ld%%, its holder is unknown.",
                               percent_of(lock, lock_unknown_ns(lock)));
    g_string_append(text, " See profctl locks.");
    return g_string_free(text, false);
}

static const char *contention_remedy(const Lock *lock)
{
    if (lock->kind == WAIT_ONCE)
        return ONCE_REMEDY;
    if (lock->kind == WAIT_LIBC_LOCK)
        return "Threads queue inside libc, as for malloc's arena or for one FILE. Call it less "
               "often, or give each thread its own buffer or stream.";
    if (lock->handover_ns > lock->waited_ns / 2)
        return "Take the lock less often, and run no more threads than there are CPUs: do more "
               "work each time, or give each thread its own data.";
    return "Hold it for less time: move work out from under it, or split the data among several "
           "locks.";
}

static void add_lock(Inquiry *inquiry, const Lock *lock)
{
    int64_t rest_ns = lock->waited_ns;
    if (inquiry_wait_is_notable(inquiry, lock_asleep_ns(lock), LEAST_COST_SHARE)) {
        add_sleep(inquiry, lock);
        rest_ns -= lock_asleep_ns(lock);
    }
    if (rest_ns < lock->waited_ns / 5 ||
        !inquiry_wait_is_notable(inquiry, rest_ns, LEAST_COST_SHARE))
        return;
    g_autofree char *label = lock_label(lock);
    Finding *finding = inquiry_add_waits(inquiry, "lock_contention", rest_ns, lock->waiters);
    finding->title = g_strdup_printf("Contention for %s", label);
    finding->evidence = describe_contention(inquiry, lock);
    finding->remedy = g_strdup(contention_remedy(lock));
}

static void add_deadlock(Inquiry *inquiry, GArray *circle)
{
    g_autoptr(GArray) lines = wait_lines_new();
    GString *evidence = g_string_new(NULL);
    for (unsigned i = 0; i < circle->len; i++) {
        const StuckThread *stuck = &g_array_index(circle, StuckThread, i);
        const StuckThread *holder = &g_array_index(circle, StuckThread, (i + 1) % circle->len);
        g_autofree char *label = lock_label(stuck->lock);
        g_string_append_printf(evidence, "%sThread %u waits for %s, which thread %u holds.",
                               i ? " " : "", stuck->thread->tid, label, holder->thread->tid);
        g_array_append_vals(lines, stuck->lock->waiters->data, stuck->lock->waiters->len);
    }
    Finding *finding = inquiry_add_waits(inquiry, "deadlock", wait_lines_weigh(lines), lines);
    finding->title = g_strdup("Deadlock");
    finding->evidence = g_string_free(evidence, false);
    finding->remedy =
        g_strdup(circle->len > 1 ? "Take these locks in the same order everywhere."
                                 : "Do not take a lock that the thread holds already.");
}

void find_lock_waits(Inquiry *inquiry)
{
    const Locks *locks = inquiry->request->locks;
    for (unsigned i = 0; i < locks->deadlocks->len; i++)
        add_deadlock(inquiry, locks->deadlocks->pdata[i]);
    for (unsigned i = 0; i < locks->locks->len; i++)
        if (!((const Lock *)locks->locks->pdata[i])->is_deadlocked)
            add_lock(inquiry, locks->locks->pdata[i]);
}
