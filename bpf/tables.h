/* The unwind tables in the kernel, and the search for an address's rule.
 *
 * The daemon writes rows and rules through mmap, and then enters the file in `tables`. To make room
 * it empties `tables` and raises `tables_epoch`; a walk that sees the epoch move is thrown away.
 */
#pragma once

#include "bpf/kernel.h"
#include "bpf/records.h"

enum {
    RULE_CACHE_BITS = 12,
    ROW_SEARCH_STEPS = 22,
};
_Static_assert(TABLE_ROWS <= 1 << ROW_SEARCH_STEPS, "the search must reach every row");

typedef struct {
    __u64 key; /* a table's id, and a file offset */
    UnwindRule rule;
} CachedRule;

volatile __u32 tables_epoch;

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(max_entries, TABLE_FILES);
    __type(key, FileKey);
    __type(value, TablePlace);
} tables SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, TABLE_ROWS);
    __type(key, __u32);
    __type(value, UnwindRow);
} rows SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, TABLE_RULES);
    __type(key, __u32);
    __type(value, UnwindRule);
} rules SEC(".maps");

/* Callers' addresses repeat from sample to sample, and a search misses the CPU's cache often. */
struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1 << RULE_CACHE_BITS);
    __type(key, __u32);
    __type(value, CachedRule);
} rule_cache SEC(".maps");

/* Apart from the search, so that the verifier does not follow each of its 2^22 paths. */
__noinline __u32 later_row_if_reached(__u32 row, __u32 later, __u32 file_offset)
{
    __u32 key = later;
    const UnwindRow *found = bpf_map_lookup_elem(&rows, &key);
    return found && found->file_offset <= file_offset ? later : row;
}

__noinline int find_rule(const TablePlace *table, __u32 file_offset, UnwindRule *rule)
{
    if (!table || !rule)
        return false;
    __u64 key = (__u64)table->id << 32 | file_offset;
    __u32 index = key * 0x9e3779b97f4a7c15 >> (64 - RULE_CACHE_BITS);
    CachedRule *cached = bpf_map_lookup_elem(&rule_cache, &index);
    if (!cached)
        return false;

    if (cached->key != key) {
        __u32 first = table->first_row;
        __u32 count = table->row_count;
        for (int step = 0; step < ROW_SEARCH_STEPS && count > 1; step++) {
            first = later_row_if_reached(first, first + count / 2, file_offset);
            count -= count / 2;
        }
        index = first;
        const UnwindRow *row = bpf_map_lookup_elem(&rows, &index);
        if (!row)
            return false;
        index = table->first_rule + row->rule;
        const UnwindRule *found = bpf_map_lookup_elem(&rules, &index);
        if (!found)
            return false;
        cached->key = key;
        cached->rule = *found;
    }
    *rule = cached->rule;
    return true;
}
