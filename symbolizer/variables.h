/* The variables that a binary's symbol tables name. A symbol covers its own size and no more. */
#pragma once

#include "common/location.h"
#include "symbolizer/elf_file.h"

typedef struct Variables Variables;

/* Reads .symtab and .dynsym of each file in `files`, which ends in NULL. They must outlive it. */
Variables *variables_new(ElfFile *const *files);
void variables_free(Variables *variables);

/* The variable stands as the frame's function: "name", or "name+0x28" inside it. The frame is
 * empty if none covers the address. */
Frame variables_describe(Variables *variables, uint64_t address);

/* The address of the one variable with this linker's name, or 0. Linear in their number. */
uint64_t variables_find(const Variables *variables, const char *symbol);
