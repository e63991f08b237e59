#include "daemon/processes.h"

#include "common/clock.h"
#include "daemon/units.h"

#include <errno.h>
#include <signal.h>

/* A process is still sampled after its exit is reported, while the kernel frees its memory. */
static const int64_t linger_ns = 2 * NS_PER_SECOND;
static const int64_t roll_call_interval_ns = 60 * NS_PER_SECOND;

struct Processes {
    Binaries *binaries;
    SideBand *side_band;
    Units *units;
    GHashTable *by_pid;
    int64_t now_ns; /* how far it has caught up */
    int64_t lost_until_ns;
    int64_t roll_call_ns;
    void (*on_change)(const ProcessInfo *info, void *context);
    void *context;
};

Processes *processes_new(Binaries *binaries, SideBand *side_band,
                         void (*on_change)(const ProcessInfo *info, void *context), void *context)
{
    Processes *processes = g_new(Processes, 1);
    *processes = (Processes){
        .binaries = binaries,
        .side_band = side_band,
        .units = units_new(),
        .by_pid = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)process_unref),
        .on_change = on_change,
        .context = context,
    };
    return processes;
}

void processes_free(Processes *processes)
{
    g_hash_table_unref(processes->by_pid);
    units_free(processes->units);
    g_free(processes);
}

static Process *find(const Processes *processes, pid_t pid)
{
    return g_hash_table_lookup(processes->by_pid, GINT_TO_POINTER(pid));
}

static void end(const Processes *processes, Process *process, int64_t time_ns)
{
    if (!process || process->ended_ns)
        return;
    process->ended_ns = time_ns;
    process->info.end_ns = time_ns + clock_epoch_offset_ns();
    if (process->was_sampled)
        processes->on_change(&process->info, processes->context);
}

static Process *insert(Processes *processes, Process *process)
{
    end(processes, find(processes, process->info.pid), processes->now_ns);
    g_hash_table_replace(processes->by_pid, GINT_TO_POINTER(process->info.pid), process);
    return process;
}

Process *processes_get(Processes *processes, pid_t pid)
{
    Process *process = find(processes, pid);
    return process ? process : insert(processes, process_new(pid, 0, NULL));
}

void processes_need_space(Processes *processes, Process *process)
{
    if (process->space)
        return;
    process_scan(process, processes->binaries);
    /* /proc shows the present, and the daemon is a little behind that. */
    if (side_band_will_replace(processes->side_band, process->info.pid)) {
        process_set_space(process, address_space_new());
        process->scanned_ns = 0;
    }
}

/* The change is a copy, because reading the parent's /proc moves the side band's queue. */
static void apply_fork(Processes *processes, Change change, const Process *known)
{
    /* Two events that cover one thread both report it. */
    if (known && !known->ended_ns && known->info.parent_pid == (uint32_t)change.parent_pid &&
        change.time_ns - known->began_ns < NS_PER_MS)
        return;

    Process *parent = change.parent_pid ? processes_get(processes, change.parent_pid) : NULL;
    Process *child = insert(processes, process_new(change.pid, change.time_ns, parent));
    child->info.parent_pid = change.parent_pid;
    if (!parent || change.time_ns < processes->lost_until_ns)
        return;
    processes_need_space(processes, parent);
    if (parent->text.end != 0) {
        process_set_space(child, address_space_ref(parent->space));
        child->text = parent->text;
    }
}

static void apply_exec(Processes *processes, const Change *change, const Process *known)
{
    Process *process = process_new(change->pid, change->time_ns, known);
    g_free((char *)process->info.comm);
    process->info.comm = g_strdup(change->comm);
    if (change->time_ns >= processes->lost_until_ns)
        process_set_space(process, address_space_new());
    insert(processes, process);
}

static void apply_exit(const Processes *processes, const Change *change, Process *process)
{
    bool was_last = process_remove_thread(process, change->tid);
    if (process->space ? was_last : change->tid == change->pid)
        end(processes, process, change->time_ns);
}

static void forget_history(void *pid G_GNUC_UNUSED, void *value, void *context G_GNUC_UNUSED)
{
    Process *process = value;
    g_clear_pointer(&process->space, address_space_unref);
    process->scanned_ns = 0;
}

static void apply(Processes *processes, const Change *change)
{
    Process *process = find(processes, change->pid);
    if (change->kind == CHANGE_LOST) {
        processes->lost_until_ns = change->lost_until_ns;
        g_hash_table_foreach(processes->by_pid, forget_history, NULL);
    } else if (change->kind == CHANGE_FORK && change->pid != change->parent_pid) {
        if (!process || change->time_ns > process->scanned_ns)
            apply_fork(processes, *change, process);
    } else if (change->kind == CHANGE_EXEC) {
        apply_exec(processes, change, process);
    } else if (process && change->kind == CHANGE_EXIT) {
        apply_exit(processes, change, process);
    } else if (process && process->space && change->kind == CHANGE_FORK) {
        process_add_thread(process, change->tid);
    } else if (process && process->space) {
        process_map(process, &change->mapping);
    }
}

void processes_catch_up(Processes *processes, int64_t time_ns)
{
    for (const Change *change; (change = side_band_next(processes->side_band, time_ns));) {
        processes->now_ns = MAX(processes->now_ns, change->time_ns);
        apply(processes, change);
    }
    processes->now_ns = MAX(processes->now_ns, time_ns);
}

void processes_describe(Processes *processes, const ProcessRecord *record)
{
    pid_t pid = record->header.pid;
    Process *process = processes_get(processes, pid);
    if (process->task_start_ns && process->task_start_ns != (int64_t)record->start_ns)
        process = insert(processes, process_new(pid, 0, NULL));
    if (process_describe(process, record, units_find(processes->units, record->cgroup_id)) &&
        process->was_sampled)
        processes->on_change(&process->info, processes->context);
}

void processes_forget_ended(Processes *processes)
{
    /* An exit goes unreported if a ring was full, or if the process left the target's cgroup. */
    bool roll_call = processes->now_ns >= processes->roll_call_ns;
    if (roll_call)
        processes->roll_call_ns = processes->now_ns + roll_call_interval_ns;

    GHashTableIter all;
    Process *process;
    g_hash_table_iter_init(&all, processes->by_pid);
    while (g_hash_table_iter_next(&all, NULL, (void **)&process)) {
        if (process->ended_ns && process->ended_ns + linger_ns < processes->now_ns)
            g_hash_table_iter_remove(&all);
        else if (roll_call && kill(process->info.pid, 0) < 0 && errno == ESRCH)
            end(processes, process, processes->now_ns);
    }
}
