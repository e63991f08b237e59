#include "daemon/process.h"

#include "common/clock.h"
#include "common/quote.h"

static void set_began(Process *process, int64_t began_ns)
{
    process->began_ns = began_ns;
    process->info.start_ns = began_ns ? began_ns + clock_epoch_offset_ns() : 0;
}

Process *process_new(pid_t pid, int64_t began_ns, const Process *origin)
{
    static uint64_t last_key;
    Process *process = g_rc_box_new0(Process);
    process->info.key = ++last_key;
    process->info.pid = pid;
    set_began(process, began_ns);
    if (origin) {
        process->info.parent_pid = origin->info.parent_pid;
        process->info.uid = origin->info.uid;
        process->info.unit = g_strdup(origin->info.unit);
        process->info.comm = g_strdup(origin->info.comm);
    }
    return process;
}

Process *process_ref(Process *process)
{
    return g_rc_box_acquire(process);
}

static void process_clear(void *pointer)
{
    Process *process = pointer;
    g_free((char *)process->info.comm);
    g_free((char *)process->info.argv);
    g_free((char *)process->info.unit);
    g_clear_pointer(&process->space, address_space_unref);
    g_clear_pointer(&process->jit, binary_unref);
    g_clear_pointer(&process->threads, g_hash_table_unref);
}

void process_unref(Process *process)
{
    g_rc_box_release_full(process, process_clear);
}

void process_set_space(Process *process, AddressSpace *space)
{
    g_clear_pointer(&process->space, address_space_unref);
    process->space = space;
    process->text = (Mapping){0};
    g_clear_pointer(&process->threads, g_hash_table_unref);
    process->has_leader = true;
}

void process_add_thread(Process *process, pid_t tid)
{
    if ((uint32_t)tid == process->info.pid)
        return;
    if (!process->threads)
        process->threads = g_hash_table_new(NULL, NULL);
    g_hash_table_add(process->threads, GINT_TO_POINTER(tid));
}

bool process_has_thread(const Process *process, pid_t tid)
{
    if ((uint32_t)tid == process->info.pid)
        return process->has_leader;
    return process->threads && g_hash_table_contains(process->threads, GINT_TO_POINTER(tid));
}

bool process_remove_thread(Process *process, pid_t tid)
{
    if ((uint32_t)tid == process->info.pid)
        process->has_leader = false;
    else if (process->threads)
        g_hash_table_remove(process->threads, GINT_TO_POINTER(tid));
    return !process->has_leader && (!process->threads || g_hash_table_size(process->threads) == 0);
}

void process_map(Process *process, const Mapping *mapping)
{
    /* An exec maps the executable first. */
    if (process->text.end == 0)
        process->text = (Mapping){.start = mapping->start, .end = mapping->end};

    /* Anonymous memory over that is a copy of it, on huge pages. */
    const Mapping *text = &process->text;
    bool is_copy = !mapping->binary && mapping->start < text->end && mapping->end > text->start;
    if (!is_copy)
        address_space_map(&process->space, mapping);
}

static bool replace(const char **field, const char *value)
{
    if (!value || g_strcmp0(*field, value) == 0)
        return false;
    g_free((char *)*field);
    *field = g_strdup(value);
    return true;
}

bool process_describe(Process *process, const ProcessRecord *record, const char *unit)
{
    ProcessInfo *info = &process->info;
    bool changed = process->task_start_ns == 0 || info->uid != record->uid;
    process->task_start_ns = record->start_ns;
    if (process->began_ns == 0)
        set_began(process, record->start_ns);
    if (info->parent_pid == 0)
        info->parent_pid = record->parent_pid;
    info->uid = record->uid;

    g_autofree char *comm = g_strndup(record->comm, sizeof record->comm);
    g_autofree char *argv = quote_packed_words(record->argv, record->argv_bytes);
    /* In an exec, the next program's name is set before that program is reported. */
    if (argv || !info->comm)
        changed |= replace(&info->comm, comm);
    changed |= replace(&info->argv, argv);
    changed |= replace(&info->unit, unit);
    return changed;
}

Binary *process_jit(Process *process, const Binaries *binaries, pid_t tid)
{
    if (!process->jit)
        process->jit = binary_new_jit(binaries_readers(binaries), process->info.pid, tid,
                                      process->info.start_ns);
    return process->jit;
}
