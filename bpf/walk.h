/* Walks the current thread's user stack.
 *
 * All state lives in a per-CPU Walk. The verifier knows nothing about a map's contents, so it has
 * one state to check for every frame. A timer's program never interrupts another on its CPU.
 */
#pragma once

enum {
    WINDOW_BYTES = 2048,
};

/* A read of user memory costs about as much as copying a kilobyte, so it is done by the block. */
typedef struct {
    unsigned long long address;
    unsigned char bytes[WINDOW_BYTES];
} StackWindow;

#define UNWIND_MEMORY StackWindow
#include "bpf/mappings.h"
#include "bpf/tables.h"

enum {
    WALK_REGIONS = 4,
    NO_WINDOW = 1,
};

/* A mapping that this walk has met. Without a table (id 0), it is code made at run time. */
typedef struct {
    __u64 start;
    __u64 end;
    __u64 file_offset;
    TablePlace table;
} Region;

typedef struct {
    SampleRecord sample;
    __u64 frames[MAX_KERNEL_FRAMES + MAX_USER_FRAMES];
    CopyRecord copy;
    StackWindow window;
    Region regions[WALK_REGIONS];
    __u32 regions_met;
    UnwindRule rule;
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

__noinline int read_stack_word(StackWindow *window, __u64 address, __u64 *value)
{
    if (!window || !value)
        return false;
    if (address % 8 != 0)
        return bpf_probe_read_user(value, sizeof *value, (void *)address) == 0;

    __u64 block = address & ~(WINDOW_BYTES - 1ULL);
    if (window->address != block) {
        window->address = NO_WINDOW;
        if (bpf_probe_read_user(window->bytes, WINDOW_BYTES, (void *)block))
            return false;
        window->address = block;
    }
    barrier_var(address); /* keeps the mask below whole, for the verifier */
    *value = *(__u64 *)(window->bytes + (address & (WINDOW_BYTES - 8)));
    return true;
}

UNWIND_INLINE bool unwind_read(StackWindow *memory, __u64 address, __u64 *value)
{
    return read_stack_word(memory, address, value);
}

/* Gives the index of a new region around `address`, or sets the sample's end and gives -1. */
__noinline int enter_region(Walk *walk, __u64 address)
{
    struct mm_struct *mm = bpf_get_current_task_btf()->mm;
    KernelMapping mapping = {0};
    if (!walk || !mm)
        return -1;
    walk->sample.end = WALK_COPIED;
    if (!find_mapping(address, &mapping))
        return -1;
    if (!mapping.executable) {
        walk->sample.end = WALK_TRUNCATED;
        return -1;
    }

    __u32 index = walk->regions_met++ % WALK_REGIONS;
    Region *region = &walk->regions[index];
    *region = (Region){mapping.start, mapping.end, mapping.file_offset, {0}};
    if (!mapping.inode && mapping.start != (__u64)BPF_CORE_READ(mm, context.vdso)) {
        /* A program may move its own text onto huge pages. Only the daemon knows which file. */
        bool was_the_executable = mapping.start < mm->end_code && mapping.end > mm->start_code;
        return was_the_executable ? -1 : (int)index;
    }

    FileKey file; /* Linux 6.1 takes no map key from a global function's argument */
    read_file_key(&mapping, &file);
    const TablePlace *table = bpf_map_lookup_elem(&tables, &file);
    if (!table) {
        walk->copy.file = file;
        walk->copy.lacks_table = true;
        walk->copy.file_offset = address - mapping.start + mapping.file_offset;
        return -1;
    }
    region->table = *table;
    return index;
}

/* Sets walk->rule, or sets the sample's end and gives false. */
__noinline int choose_rule(Walk *walk, __u64 address)
{
    if (!walk)
        return false;
    int index = 0;
    while (index < WALK_REGIONS &&
           (address < walk->regions[index].start || address >= walk->regions[index].end))
        index++;
    if (index == WALK_REGIONS)
        index = enter_region(walk, address);
    if (index < 0)
        return false;

    barrier_var(index);
    const Region *region = &walk->regions[index & (WALK_REGIONS - 1)];
    __u64 offset = address - region->start + region->file_offset;
    if (region->table.id == 0)
        walk->rule.kind = RULE_FRAME_POINTER;
    else if (offset >> 32 || !find_rule(&region->table, offset, &walk->rule))
        walk->rule.kind = RULE_NONE;
    return true;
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

__noinline int step_to_caller(Walk *walk)
{
    return walk ? unwind_step(&walk->copy.state, &walk->window, &walk->rule) : UNWIND_FAILED;
}

/* True while there is more to walk. */
__noinline int walk_frame(void)
{
    Walk *walk = this_cpus_walk();
    if (!walk)
        return false;
    UnwindState *state = &walk->copy.state;
    if (!choose_rule(walk, unwind_lookup_address(state)))
        return false;
    if (walk->rule.kind == RULE_PROGRAM) {
        walk->sample.end = WALK_COPIED;
        return false;
    }

    walk->sample.end = WALK_TRUNCATED;
    if (!add_user_frame(walk, unwind_frame_is_exact(state, &walk->rule)))
        return false;
    UnwindResult result = step_to_caller(walk);
    if (result == UNWIND_COMPLETE)
        walk->sample.end = WALK_COMPLETE;
    return result == UNWIND_CONTINUE;
}

static long walk_next(__u32 depth __attribute__((unused)), void *context __attribute__((unused)))
{
    return walk_frame() ? 0 : 1;
}

/* Starts from walk->copy.state, and sets the sample's user frames and its end. */
static __always_inline void walk_user_stack(Walk *walk)
{
    walk->window.address = NO_WINDOW;
    walk->regions_met = 0;
#pragma unroll
    for (int i = 0; i < WALK_REGIONS; i++)
        walk->regions[i].end = 0;
    bpf_loop(MAX_USER_FRAMES, walk_next, NULL, 0);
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
