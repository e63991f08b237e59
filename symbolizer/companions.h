/* Finds the files that hold a binary's debug information, all through DebugFiles.open.
 *
 * A file is taken only if its build id, checksum or unit id proves that it belongs to the binary.
 * docs/symbols.md lists the places searched.
 */
#pragma once

#include "symbolizer/elf_file.h"
#include "symbolizer/symbolizer.h"

typedef struct Companions Companions;

/* `binary` must outlive the result. Without `debug_files` nothing is ever found. */
Companions *companions_new(ElfFile *binary, const DebugFiles *debug_files);
void companions_free(Companions *companions);

/* The separate debug file, by build id, debuglink or debuginfod; or NULL. */
ElfFile *companions_open_debug_file(Companions *companions);

/* The file into which dwz moved what `debug_file` shares with others; or NULL. */
ElfFile *companions_open_supplement(Companions *companions, ElfFile *debug_file);

/* NULL if it is not an ELF file. */
ElfFile *companions_open(Companions *companions, const char *path);

/* Where a .dwp package, or a .dwo file, might be. The caller checks the unit's id. */
GStrv companions_package_paths(const Companions *companions);
GStrv companions_split_paths(const Companions *companions, const char *directory, const char *name);

/* The first file noted is the one remembered. */
void companions_note_missing(Companions *companions, const char *path);
const char *companions_missing(const Companions *companions);
