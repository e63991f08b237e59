/* Finds what is mapped at an address of the current process, in the kernel's own tree of mappings.
 *
 * That is never stale, and needs no word from the daemon about a new process. bpf_find_vma() cannot
 * serve: it works once per interrupt. The tree is read without its lock, so each answer is checked
 * against the mapping itself. A race, or a kernel with another layout, gives "not found", which
 * costs a stack copy and never a wrong frame.
 */
#pragma once

#include "bpf/kernel.h"
#include "bpf/records.h"

enum {
    MAPLE_NODE_MASK = 255,
    MAPLE_LEAF = 1,
    MAPLE_RANGE_WITH_GAPS = 3,
    MAPLE_MAX_PIVOTS = 15,
    MAPLE_PIVOTS_WITH_GAPS = 9,
    MAPLE_MAX_HEIGHT = 10,
};

typedef struct KernelMapping {
    __u64 start;
    __u64 end;
    __u64 file_offset;
    __u64 inode; /* a kernel pointer; 0 for anonymous memory */
    __u64 executable;
} KernelMapping;

/* While this stays the same, so do a process's mappings. `space` is 0 if that cannot be told. */
typedef struct {
    __u64 space;
    __u64 changes;
} MappingsVersion;

/* Since Linux 6.4, each release of the lock for writing is counted. Memory spaces are numbered. */
static __always_inline MappingsVersion mappings_version(void)
{
    struct mm_struct *mm = bpf_get_current_task_btf()->mm;
    struct mm_struct___before_6_14 *older = (void *)mm;
    if (mm && bpf_core_field_exists(mm->mm_lock_seq.sequence))
        return (MappingsVersion){mm->context.ctx_id, mm->mm_lock_seq.sequence};
    if (mm && bpf_core_field_exists(older->mm_lock_seq))
        return (MappingsVersion){mm->context.ctx_id, older->mm_lock_seq};
    return (MappingsVersion){0};
}

/* A pointer to a node carries the node's type in bits 3 to 6. */
static __always_inline __u32 maple_type(__u64 entry)
{
    return entry >> 3 & 0xf;
}

/* Slot N holds the addresses up to pivot N. Unused pivots are 0. */
__noinline __u64 maple_child(__u64 entry, __u64 address)
{
    bool with_gaps = maple_type(entry) == MAPLE_RANGE_WITH_GAPS;
    __u32 count = with_gaps ? MAPLE_PIVOTS_WITH_GAPS : MAPLE_MAX_PIVOTS;
    struct maple_range_64 *node = (void *)(entry & ~(__u64)MAPLE_NODE_MASK);
    __u64 pivots[MAPLE_MAX_PIVOTS];
    if (bpf_probe_read_kernel(pivots, sizeof pivots, &node->pivot))
        return 0;

    __u32 slot = 0;
    while (slot < count && pivots[slot] != 0 && pivots[slot] < address)
        slot++;

    void *slots = with_gaps ? (void *)&((struct maple_arange_64 *)node)->slot : (void *)&node->slot;
    __u64 child = 0;
    bpf_probe_read_kernel(&child, sizeof child, slots + slot * sizeof child);
    return child;
}

__noinline int find_mapping(__u64 address, KernelMapping *mapping)
{
    struct mm_struct *mm = bpf_get_current_task_btf()->mm;
    if (!mapping || !mm || !bpf_core_field_exists(mm->mm_mt))
        return false;

    __u64 entry = (__u64)BPF_CORE_READ(mm, mm_mt.ma_root);
    for (int level = 0; level < MAPLE_MAX_HEIGHT && entry; level++) {
        bool is_leaf = maple_type(entry) == MAPLE_LEAF;
        entry = maple_child(entry, address);
        if (is_leaf)
            break;
    }

    struct vm_area_struct *vma = (void *)entry;
    mapping->start = BPF_CORE_READ(vma, vm_start);
    mapping->end = BPF_CORE_READ(vma, vm_end);
    if (BPF_CORE_READ(vma, vm_mm) != mm || address < mapping->start || address >= mapping->end)
        return false;

    struct file *file = BPF_CORE_READ(vma, vm_file);
    mapping->executable = BPF_CORE_READ(vma, vm_flags) & VM_EXEC;
    mapping->inode = file ? (__u64)BPF_CORE_READ(file, f_inode) : 0;
    mapping->file_offset = file ? BPF_CORE_READ(vma, vm_pgoff) * PAGE_BYTES : 0;
    return true;
}

/* The change time moves with every write, and no program can set it. */
static __always_inline __u64 inode_changed_ns(struct inode *inode)
{
    const __u32 queried_flag = 1U << 31;
    struct inode___before_6_11 *middle = (void *)inode;
    struct inode___before_6_6 *old = (void *)inode;
    __u64 seconds = 0;
    __u32 nanoseconds = 0;
    if (bpf_core_field_exists(inode->i_ctime_sec)) {
        seconds = BPF_CORE_READ(inode, i_ctime_sec);
        nanoseconds = BPF_CORE_READ(inode, i_ctime_nsec);
    } else if (bpf_core_field_exists(middle->__i_ctime)) {
        seconds = BPF_CORE_READ(middle, __i_ctime.tv_sec);
        nanoseconds = BPF_CORE_READ(middle, __i_ctime.tv_nsec);
    } else {
        seconds = BPF_CORE_READ(old, i_ctime.tv_sec);
        nanoseconds = BPF_CORE_READ(old, i_ctime.tv_nsec);
    }
    return seconds * 1000000000 + (nanoseconds & ~queried_flag);
}

static __always_inline void read_file_key(const KernelMapping *mapping, FileKey *key)
{
    struct inode *inode = (void *)mapping->inode;
    if (!inode) {
        *key = (FileKey){0};
        return;
    }
    key->inode = BPF_CORE_READ(inode, i_ino);
    key->size_bytes = BPF_CORE_READ(inode, i_size);
    key->changed_ns = inode_changed_ns(inode);
    key->device = BPF_CORE_READ(inode, i_sb, s_dev);
    key->generation = BPF_CORE_READ(inode, i_generation);
}
