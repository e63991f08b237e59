/* Reads from /proc what a process did before the daemon was told of it. */
#include "daemon/process.h"

#include "common/clock.h"
#include "common/files.h"
#include "daemon/target.h"

#include <sys/sysmacros.h>

enum {
    /* Counted from the state, which follows the name in /proc/PID/stat. */
    STAT_START_CODE = 23,
    STAT_END_CODE = 24,
};

typedef struct {
    MappedFile file;
    uint64_t file_offset;
    bool executable;
} MapsLine;

/* "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH". The kernel writes a newline as \012. */
static MapsLine parse_line(char *at, pid_t pid, pid_t tid)
{
    MapsLine line = {.file = {.pid = pid, .tid = tid, .mapped_ns = INT64_MAX}};
    line.file.start = strtoull(at, &at, 16);
    line.file.end = strtoull(at + 1, &at, 16);
    line.executable = at[3] == 'x';
    line.file_offset = strtoull(at + 5, &at, 16);
    unsigned major = strtoul(at, &at, 16);
    unsigned minor = strtoul(at + 1, &at, 16);
    line.file.device = makedev(major, minor);
    line.file.inode = strtoull(at, &at, 10);
    line.file.path = at + strspn(at, " ");
    for (char *escape; (escape = strstr(at, "\\012")); at = escape + 1) {
        *escape = '\n';
        memmove(escape + 1, escape + 4, strlen(escape + 4) + 1);
    }
    return line;
}

static Mapping read_text_range(pid_t tid)
{
    g_autofree char *stat = file_read("/proc/%d/stat", tid);
    const char *name_end = stat ? strrchr(stat, ')') : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end + 2 : "", " ", -1);
    if (g_strv_length(fields) <= STAT_END_CODE)
        return (Mapping){0};
    return (Mapping){.start = strtoull(fields[STAT_START_CODE], NULL, 10),
                     .end = strtoull(fields[STAT_END_CODE], NULL, 10)};
}

static void add_mapping(Process *process, Binaries *binaries, const MapsLine *line,
                        const MapsLine *last_file)
{
    g_autoptr(Binary) binary = binaries_for_mapping(binaries, &line->file);
    Mapping mapping = {line->file.start, line->file.end, line->file_offset, binary};
    if (!binary && mapping.start < process->text.end && mapping.end > process->text.start) {
        /* Text that was copied onto huge pages. Linkers that align it for that keep the distance
         * to the segment before it the same in the file as in memory. */
        bool follows = last_file->file.inode != 0 && last_file->file.end == mapping.start;
        if (!follows)
            return;
        mapping.binary = binary = binaries_for_mapping(binaries, &last_file->file);
        mapping.file_offset = last_file->file_offset + (mapping.start - last_file->file.start);
    }
    address_space_map(&process->space, &mapping);
}

/* A leader that has exited shows no mappings, so any thread may have to serve. */
static bool read_mappings(Process *process, Binaries *binaries, pid_t tid)
{
    g_autofree char *maps = file_read("/proc/%d/maps", tid);
    if (!maps || !*maps)
        return false;
    process->text = read_text_range(tid);
    MapsLine last_file = {0};
    for (char *rest = maps, *text; (text = strsep(&rest, "\n")) && *text;) {
        MapsLine line = parse_line(text, process->info.pid, tid);
        if (line.executable)
            add_mapping(process, binaries, &line, &last_file);
        if (line.file.inode != 0)
            last_file = line;
    }
    return true;
}

void process_scan(Process *process, Binaries *binaries)
{
    process_set_space(process, address_space_new());
    process->scanned_ns = clock_now_ns(CLOCK_MONOTONIC);
    g_autoptr(GArray) threads = process_threads(process->info.pid);
    bool found = false;
    for (size_t i = 0; i < threads->len; i++) {
        pid_t tid = g_array_index(threads, pid_t, i);
        process_add_thread(process, tid);
        if (!found && !(found = read_mappings(process, binaries, tid)))
            process_remove_thread(process, tid);
    }
}
