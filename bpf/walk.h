/* Walks the current thread's user stack.
 *
 * All state lives in a per-CPU Walk. The verifier knows nothing about a map's contents, so it has
 * one state to check for every frame. A timer's program never interrupts another on its CPU.
 */
#pragma once

#include "bpf/stack_window.h" /* first, since it gives the unwinder its memory */

#include "bpf/mappings.h"
#include "bpf/tables.h"

enum {
    WALK_REGIONS = 8,
    RULE_CACHE_BITS = 9,
    /* A file can be written without any change to its mappings. */
    REGIONS_KEPT_NS = 50000000,
};

/* A mapping that walks have met. Without a table (id 0), it is code made at run time. */
typedef struct Region {
    __u64 start;
    __u64 end;
    __u64 file_offset;
    TablePlace table;
} Region;

/* Finding a mapping takes twenty calls into the kernel, so the next sample uses them again. */
typedef struct {
    MappingsVersion version;
    __u64 kept_until_ns;
    __u32 tables_epoch;
    __u32 met;
    Region last; /* of the last frame */
    Region all[WALK_REGIONS];
} Regions;

typedef struct CachedRule {
    __u64 key; /* a table's id, and a file offset */
    UnwindRule rule;
} CachedRule;

/* A CPU's value may take 32 KB. */
typedef struct Walk {
    SampleRecord sample;
    __u64 frames[MAX_KERNEL_FRAMES + MAX_USER_FRAMES];
    CopyRecord copy;
    __u64 is_hasty;
    Regions regions;
    StackWindow window;
    CachedRule rules[1 << RULE_CACHE_BITS]; /* callers repeat from sample to sample */
} Walk;

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, Walk);
} walks SEC(".maps");

static __always_inline Walk *this_cpus_walk(void)
{
    __u32 zero = 0;
    return bpf_map_lookup_elem(&walks, &zero);
}

/* Sets walk->regions.last, or sets the sample's end and gives false. */
__noinline int look_up_region(Walk *walk, __u64 address)
{
    struct mm_struct *mm = bpf_get_current_task_btf()->mm;
    KernelMapping mapping = {0};
    if (!walk || !mm)
        return false;
    walk->sample.end = WALK_COPIED;
    if (!find_mapping(address, &mapping))
        return false;
    if (!mapping.executable) {
        walk->sample.end = WALK_TRUNCATED;
        return false;
    }

    const TablePlace *table = NULL;
    if (mapping.inode || mapping.start == (__u64)BPF_CORE_READ(mm, context.vdso)) {
        FileKey file; /* Linux 6.1 takes no map key from a global function's argument */
        read_file_key(&mapping, &file);
        table = bpf_map_lookup_elem(&tables, &file);
        if (!table) {
            walk->copy.file = file;
            walk->copy.lacks_table = true;
            walk->copy.file_offset = address - mapping.start + mapping.file_offset;
            return false;
        }
    } else if (mapping.start < mm->end_code && mapping.end > mm->start_code) {
        /* A program may move its own text onto huge pages. Only the daemon knows which file. */
        return false;
    }

    Regions *regions = &walk->regions;
    regions->last = (Region){mapping.start, mapping.end, mapping.file_offset, {0}};
    if (table)
        regions->last.table = *table;
    regions->all[regions->met++ % WALK_REGIONS] = regions->last;
    return true;
}

static __always_inline bool region_holds(const Region *region, __u64 address)
{
    return address >= region->start && address < region->end;
}

__noinline int enter_region(Walk *walk, __u64 address)
{
    if (!walk)
        return false;
    Regions *regions = &walk->regions;
    for (__u32 i = 0; i < WALK_REGIONS && i < regions->met; i++) {
        if (region_holds(&regions->all[i], address)) {
            regions->last = regions->all[i];
            return true;
        }
    }
    return look_up_region(walk, address);
}

static __always_inline void drop_stale_regions(Regions *regions, __u64 now_ns)
{
    MappingsVersion version = mappings_version();
    if (version.space && version.space == regions->version.space &&
        version.changes == regions->version.changes && now_ns < regions->kept_until_ns &&
        regions->tables_epoch == shared.tables_epoch)
        return;
    regions->version = version;
    regions->kept_until_ns = now_ns + REGIONS_KEPT_NS;
    regions->tables_epoch = shared.tables_epoch;
    regions->met = 0;
    regions->last.end = 0;
}

__noinline int fill_rule(CachedRule *cached, const Region *region, __u64 file_offset)
{
    if (!cached || !region)
        return 0;
    cached->key = 0;
    cached->rule.kind = region->table.id ? RULE_NONE : RULE_FRAME_POINTER;
    if (region->table.id && file_offset >> 32 == 0 &&
        find_rule(&region->table, file_offset, &cached->rule))
        cached->key = (__u64)region->table.id << 32 | file_offset;
    return 0;
}

static __always_inline const UnwindRule *rule_in_last_region(Walk *walk, __u64 address)
{
    const Region *region = &walk->regions.last;
    __u64 offset = address - region->start + region->file_offset;
    __u64 key = (__u64)region->table.id << 32 | offset;
    CachedRule *cached = &walk->rules[key * 0x9e3779b97f4a7c15 >> (64 - RULE_CACHE_BITS)];
    if (cached->key != key || !region->table.id || offset >> 32)
        fill_rule(cached, region, offset);
    return &cached->rule;
}

static __always_inline bool add_user_frame(Walk *walk, bool exact)
{
    __u64 index = (__u64)walk->sample.kernel_frames + walk->sample.user_frames;
    barrier_var(index);
    if (index >= MAX_KERNEL_FRAMES + MAX_USER_FRAMES)
        return false;
    walk->frames[index] = walk->copy.state.ip | (exact ? FRAME_IS_EXACT : 0);
    walk->sample.user_frames++;
    return true;
}

__noinline int step_by_any_rule(Walk *walk, const UnwindRule *rule)
{
    return walk && rule ? unwind_step(&walk->copy.state, &walk->window, rule) : UNWIND_FAILED;
}

/* True while there is more to walk. Where the kernel guards returns against speculation, a call
 * costs as much as a whole step, so the usual frame makes none. */
static __always_inline bool walk_frame(Walk *walk)
{
    UnwindState *state = &walk->copy.state;
    __u64 address = unwind_lookup_address(state);
    if (!region_holds(&walk->regions.last, address) && !enter_region(walk, address))
        return false;
    const UnwindRule *rule = rule_in_last_region(walk, address);
    if (rule->kind == RULE_PROGRAM) {
        walk->sample.end = WALK_COPIED;
        return false;
    }

    walk->sample.end = WALK_TRUNCATED;
    if (!add_user_frame(walk, unwind_frame_is_exact(state, rule)))
        return false;
    UnwindResult result = walk->is_hasty && unwind_rule_is_plain(rule)
                              ? unwind_step_hastily(state, &walk->window, rule)
                              : step_by_any_rule(walk, rule);
    if (result == UNWIND_COMPLETE)
        walk->sample.end = WALK_COMPLETE;
    return result == UNWIND_CONTINUE;
}

static long walk_next(__u32 depth __attribute__((unused)), Walk **walk)
{
    return walk_frame(*walk) ? 0 : 1;
}

/* Starts from walk->copy.state, and sets the sample's user frames and its end. Gives false if the
 * tables were replaced meanwhile, and the walk cannot be trusted. */
__noinline int walk_user_stack(int is_hasty)
{
    Walk *walk = this_cpus_walk();
    if (!walk)
        return false;
    walk->is_hasty = is_hasty;
    bpf_loop(MAX_USER_FRAMES, walk_next, &walk, 0);
    return walk->regions.tables_epoch == shared.tables_epoch;
}

/* A saved register lies in a frame that is already walked, and so outside the copy. */
__noinline int load_saved_register(Walk *walk, __u32 number)
{
    if (!walk)
        return 0;
    UnwindState *state = &walk->copy.state;
    number %= UNWIND_REGISTERS;
    __u64 value = 0;
    if (!unwind_register(state, &walk->window, number, &value))
        state->known &= ~(1U << number);
    state->value[number] = value;
    state->in_memory &= ~(1U << number);
    return 0;
}
