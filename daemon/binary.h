/* One source of code: a file, the vDSO, the kernel, or all that one process made at run time.
 *
 * A binary holds its file open, and has the workers read it when a sample first needs that.
 * Whatever goes wrong with it costs that binary its names or its table, and nothing else.
 */
#pragma once

#include "daemon/kernel_tables.h"
#include "daemon/mapped_file.h"
#include "store/recording_writer.h"
#include "symbolizer/client/function_code.h"
#include "symbolizer/client/results.h"
#include "symbolizer/client/unwind_table.h"
#include "symbolizer/client/worker.h"

typedef struct Binary Binary;

/* Two workers, so that a large binary's DWARF never holds up the tables that samples wait for. */
typedef struct {
    Worker *tables;
    Worker *symbols;
    int kernel_names_fd;                             /* see kernel_names.h */
    void (*on_ready)(Binary *binary, void *context); /* a description or a table has come */
    void *context;
} Readers;

/* None fails. `readers` outlives every request. */
Binary *binary_new_file(const Readers *readers, const MappedFile *file);
Binary *binary_new_vdso(const Readers *readers);
Binary *binary_new_kernel(const Readers *readers);
Binary *binary_new_jit(const Readers *readers, pid_t pid, pid_t tid, int64_t process_start_ns);

Binary *binary_ref(Binary *binary);
void binary_unref(Binary *binary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Binary, binary_unref)
bool binary_has_one_reference(const Binary *binary);

/* Whether its file is open, is in every way as it was when it was opened, and had those bytes at
 * `mapped_ns` already. Mappings are not heard of in order of time. */
bool binary_is_current(Binary *binary, int64_t mapped_ns);

/* Each asks for what it names, and gives false until Readers.on_ready has been called for it. */
bool binary_await_description(Binary *binary);
bool binary_await_table(Binary *binary);

/* These need the description. */
const ModuleInfo *binary_module(const Binary *binary);
Binary *binary_of_module(const ModuleInfo *module);
uint64_t binary_address(const Binary *binary, uint64_t file_offset);
/* The address of the first byte of a mapping of code, which may begin before its segment. */
bool binary_mapped_address(const Binary *binary, uint64_t file_offset, uint64_t size_bytes,
                           uint64_t *address);
bool binary_is_generated(const Binary *binary); /* code of a JIT, even if it lies in a file */

/* These need the table. `*table` is NULL if there is none. */
const UnwindRule *binary_rule(const Binary *binary, uint64_t file_offset,
                              const UnwindTable **table);
void binary_load_table(Binary *binary, KernelTables *tables, const FileKey *file);

/* Gets `symbols`, or else `problem`. */
typedef void (*SymbolsHandler)(const Symbols *symbols, const char *problem, void *context);

/* At most WORKER_MAX_ADDRESSES. The handler is called exactly once, perhaps at once. */
void binary_symbolize(Binary *binary, const AddressQuery *addresses, size_t count,
                      SymbolsHandler handler, void *context);

/* Whether it is an ELF file that has been described, and can still be read. */
bool binary_has_code(const Binary *binary);

/* Whether every user could read it at its path, when this was first asked. */
bool binary_is_public(Binary *binary);

/* Gets the packed code of a function that holds the address, or NULL. */
typedef void (*CodeHandler)(GBytes *packed, void *context);

/* It must have code. The handler is called exactly once, and never at once. */
void binary_read_code(Binary *binary, uint64_t address, CodeHandler handler, void *context);
