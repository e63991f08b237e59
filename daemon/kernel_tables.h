/* The daemon's side of bpf/tables.h: places unwind tables where the kernel can walk with them.
 *
 * Space is handed out in order. When it runs out every table is dropped, and those still in use
 * come back through the stack copies that their absence causes. That happens at most every few
 * seconds; a table that finds no room meanwhile is walked in user space.
 */
#pragma once

#include "bpf/records.h"

#include <glib.h>
#include <stdint.h>

typedef struct KernelTables KernelTables;

KernelTables *kernel_tables_new(int places_fd, int arena_fd, volatile __u32 *epoch, GError **error);
void kernel_tables_free(KernelTables *tables);

typedef struct {
    const UnwindRow *rows;
    size_t row_count;
    const UnwindRule *rules;
    size_t rule_count;
} TableContents;

/* Kept by the caller for each table; all zero at first. */
typedef struct {
    TablePlace place;
    FileKey file;
} LoadedTable;

/* Makes the kernel use this table for this file. O(1) if it is loaded already. */
void kernel_tables_bind(KernelTables *tables, const FileKey *file, const TableContents *contents,
                        LoadedTable *loaded);
