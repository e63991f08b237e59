/* One mapped ELF file, which holds no descriptor.
 *
 * A compressed section is expanded when it is first asked for, and then kept. A section that is
 * absent, damaged, or larger than SECTION_MAX_BYTES once expanded reads as empty.
 */
#pragma once

#include "symbolizer/image.h"

#define SECTION_MAX_BYTES (UINT64_C(2) << 30)

static inline Cursor cursor_slice(Cursor cursor, uint64_t offset, uint64_t size_bytes)
{
    cursor_bytes(&cursor, offset);
    return cursor_take(&cursor, size_bytes);
}

typedef struct ElfFile ElfFile;

ElfFile *elf_file_new(int fd, const char *path, GError **error);
/* The symbols that a stripped file carries in .gnu_debugdata, or NULL. */
ElfFile *elf_file_new_mini_debug_info(ElfFile *binary);
void elf_file_free(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

Elf *elf_file_elf(const ElfFile *file);
Image *elf_file_image(const ElfFile *file); /* NULL where image_new() fails */
const char *elf_file_path(const ElfFile *file);
Cursor elf_file_contents(const ElfFile *file);

/* In hexadecimal, or NULL. */
const char *elf_file_build_id(const ElfFile *file);
char *build_id_to_text(Cursor bytes);

/* False for executables, position-independent ones included. */
bool elf_file_is_library(const ElfFile *file);

/* NULL unless the section has contents in this file. `header` may be NULL. */
Elf_Scn *elf_file_find_section(const ElfFile *file, const char *name, GElf_Shdr *header);
Cursor elf_file_section(ElfFile *file, const char *name);

/* The contents of a compressed section, from its bytes as they are stored. */
GBytes *elf_section_expand(Elf *elf, Elf_Scn *section, Cursor stored);

/* As image_at(); empty without an image. */
Cursor elf_file_memory(const ElfFile *file, uint64_t address);
