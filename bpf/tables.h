/* The unwind tables in the kernel.
 *
 * The daemon writes a table into `arena` through mmap, and then enters the file in `tables`. To
 * make room it empties `tables` and raises `tables_epoch`; a walk that sees the epoch move is
 * thrown away.
 */
#pragma once

#include "bpf/shared.h"

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, TABLE_FILES);
    __type(key, FileKey);
    __type(value, TablePlace);
} tables SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(TableArena));
} arena SEC(".maps");

__noinline int find_rule(const TablePlace *table, __u32 file_offset, UnwindRule *rule)
{
    __u32 zero = 0;
    const TableArena *all = bpf_map_lookup_elem(&arena, &zero);
    if (!all || !table || !rule)
        return false;
    *rule = all->rules[paged_table_rule(all->words, table, file_offset)];
    return true;
}
