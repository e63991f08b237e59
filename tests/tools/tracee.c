#define UNWIND_MEMORY const struct Tracee
struct Tracee;

#include "tests/tools/tracee.h"

#include "common/fd.h"
#include "symbolizer/unwind/build.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/uio.h>

enum {
    MAX_FRAMES = 256,
    MAX_COPY_BYTES = 1 << 19
};

typedef struct {
    uint64_t start, end, file_offset;
    bool executable;
    char path[256];
} Region;

struct Tracee {
    pid_t pid;
    GArray *regions;
    GHashTable *tables; /* by path */
    uint8_t copied[MAX_COPY_BYTES];
};

Tracee *tracee_new(pid_t pid)
{
    Tracee *tracee = g_new0(Tracee, 1);
    tracee->pid = pid;
    tracee->regions = g_array_new(false, false, sizeof(Region));
    tracee->tables =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)unwind_table_free);
    return tracee;
}

void tracee_free(Tracee *tracee)
{
    g_array_unref(tracee->regions);
    g_hash_table_unref(tracee->tables);
    g_free(tracee);
}

static size_t read_memory(const Tracee *tracee, uint64_t address, void *target, size_t size_bytes)
{
    struct iovec local = {target, size_bytes}, remote = {GSIZE_TO_POINTER(address), size_bytes};
    ssize_t read_bytes = process_vm_readv(tracee->pid, &local, 1, &remote, 1, 0);
    return MAX(read_bytes, 0);
}

UNWIND_INLINE bool unwind_read(UNWIND_MEMORY *memory, __u64 address, __u64 *value)
{
    return read_memory(memory, address, value, sizeof *value) == sizeof *value;
}

uint64_t tracee_word(const Tracee *tracee, uint64_t address)
{
    uint64_t word = 0;
    read_memory(tracee, address, &word, sizeof word);
    return word;
}

void tracee_forget_mappings(Tracee *tracee)
{
    g_array_set_size(tracee->regions, 0);
}

static void read_mappings(Tracee *tracee)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", tracee->pid), *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        g_error("cannot read %s", path);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    tracee_forget_mappings(tracee);
    for (char **line = lines; *line; line++) {
        Region region = {0};
        char rights[5];
        if (sscanf(*line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %255[^\n]",
                   &region.start, &region.end, rights, &region.file_offset, region.path) < 4)
            continue;
        region.executable = rights[2] == 'x';
        g_array_append_val(tracee->regions, region);
    }
}

/* A stack grows without a system call, so a miss reads the mappings again. */
static const Region *find_region(Tracee *tracee, uint64_t address)
{
    for (int attempt = 0; attempt < 2; attempt++) {
        if (attempt > 0)
            read_mappings(tracee);
        for (guint i = 0; i < tracee->regions->len; i++) {
            const Region *region = &g_array_index(tracee->regions, Region, i);
            if (address >= region->start && address < region->end)
                return region;
        }
    }
    return NULL;
}

char *tracee_describe(Tracee *tracee, uint64_t address)
{
    const Region *region = find_region(tracee, address);
    return g_strdup_printf("%s+%#" PRIx64, region ? region->path : "",
                           region ? address - region->start + region->file_offset : address);
}

static UnwindTable *build_table(const Tracee *tracee, const Region *region)
{
    size_t size_bytes = region->end - region->start;
    g_autofree char *image = g_malloc(size_bytes);
    auto_fd fd = open(region->path, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    Elf *elf = fd >= 0 ? elf_begin(fd, ELF_C_READ_MMAP, NULL)
                       : elf_memory(image, read_memory(tracee, region->start, image, size_bytes));
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = unwind_table_build(elf, &error);
    elf_end(elf);
    UnwindTable *table = bytes ? unwind_table_new(bytes, &error) : NULL;
    if (!table)
        g_error("%s: %s", region->path, error->message);
    return table;
}

static const UnwindTable *find_table(Tracee *tracee, uint64_t address, uint64_t *file_offset)
{
    const Region *region = find_region(tracee, address);
    if (!region || !region->executable)
        return NULL;
    if (!g_hash_table_contains(tracee->tables, region->path))
        g_hash_table_insert(tracee->tables, g_strdup(region->path), build_table(tracee, region));
    *file_offset = address - region->start + region->file_offset;
    return g_hash_table_lookup(tracee->tables, region->path);
}

static UnwindResult step_as_kernel(const Tracee *tracee, const UnwindTable *table,
                                   uint64_t file_offset, UnwindState *state)
{
    size_t low = 0, high = 0, rule_count = 0;
    const UnwindRow *rows = unwind_table_rows(table, &high);
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(rows[middle].file_offset <= file_offset ? &low : &high) = middle;
    }
    return unwind_step(state, tracee, &unwind_table_rules(table, &rule_count)[rows[low].rule]);
}

static StackCopy copy_stack(Tracee *tracee, uint64_t rsp)
{
    /* rsp can be below the last page that the stack has touched. */
    const Region *region = NULL;
    for (uint64_t probe = rsp; !region && probe < rsp + MAX_COPY_BYTES; probe += 4096)
        region = find_region(tracee, probe);
    if (!region)
        return (StackCopy){0};
    uint64_t start = MAX(rsp - UNWIND_RED_ZONE_BYTES, region->start);
    size_t size_bytes = MIN(region->end - start, MAX_COPY_BYTES);
    return (StackCopy){start, tracee->copied,
                       read_memory(tracee, start, tracee->copied, size_bytes)};
}

/* A signal's stack or Go's leads to another, which needs a copy of its own. */
static UnwindResult step_as_daemon(Tracee *tracee, const UnwindTable *table, uint64_t file_offset,
                                   UnwindState *state, StackCopy *copy)
{
    const UnwindRule *rule = unwind_table_find(table, file_offset);
    __u64 inside = state->value[UNWIND_RSP];
    if (rule->kind == RULE_REGISTER && rule->base == UNWIND_RBP)
        unwind_register(state, tracee, UNWIND_RBP, &inside);
    if (copy->size_bytes == 0)
        *copy = copy_stack(tracee, state->value[UNWIND_RSP]);
    if (inside - copy->address >= copy->size_bytes) {
        for (unsigned i = 0; i < UNWIND_REGISTERS; i++)
            unwind_register(state, tracee, i, &state->value[i]);
        state->in_memory = 0;
        *copy = copy_stack(tracee, inside);
    }
    return unwind_table_step(table, rule, state, copy);
}

static UnwindState with_values(const Tracee *tracee, const StackCopy *copy, UnwindState state)
{
    for (unsigned i = 0; i < UNWIND_REGISTERS; i++) {
        uint64_t place = state.value[i] - copy->address;
        if ((state.in_memory >> i & 1) && copy->size_bytes >= 8 && place <= copy->size_bytes - 8)
            memcpy(&state.value[i], copy->bytes + place, 8);
        else
            unwind_register(&state, tracee, i, &state.value[i]);
    }
    state.in_memory = 0;
    return state;
}

bool tracee_walk(Tracee *tracee, WalkKind kind, UnwindState state, GArray *callers)
{
    StackCopy copy = {0};
    while (callers->len < MAX_FRAMES) {
        uint64_t file_offset = 0;
        const UnwindTable *table = find_table(tracee, unwind_lookup_address(&state), &file_offset);
        if (!table)
            return false;
        UnwindResult result = UNWIND_NEEDS_PROGRAM;
        if (kind == WALK_AS_KERNEL)
            result = step_as_kernel(tracee, table, file_offset, &state);
        if (result == UNWIND_NEEDS_PROGRAM) {
            kind = WALK_AS_DAEMON;
            result = step_as_daemon(tracee, table, file_offset, &state, &copy);
        }
        if (result != UNWIND_CONTINUE)
            return result == UNWIND_COMPLETE;
        UnwindState caller = with_values(tracee, &copy, state);
        g_array_append_val(callers, caller);
    }
    return false;
}
