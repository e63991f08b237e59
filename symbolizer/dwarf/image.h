/* libdw, opened on sections of our choosing.
 *
 * Given a file, libdw expands every debug section in it, cannot read zstd or .dwp packages, and
 * opens .dwo and dwz files by itself, which the worker may not do. So it gets an ELF object that
 * exists only in memory and points at the bytes that it needs. Nothing is copied.
 */
#pragma once

#include "symbolizer/elf_file.h"

#include <elfutils/libdw.h>

typedef enum {
    SECTION_INFO,
    SECTION_ABBREV,
    SECTION_STR,
    SECTION_STR_OFFSETS,
    SECTION_ADDR,
    SECTION_RANGES,
    SECTION_RNGLISTS,
    SECTION_LINE,
    SECTION_LINE_STR,
    SECTION_COUNT,
} DwarfSection;

typedef struct {
    Cursor bytes[SECTION_COUNT];
} DwarfSections;

typedef struct {
    DwarfSections sections;
    Elf *elf;
    GString *section_names;
    Dwarf *dwarf;
} DwarfImage;

/* `suffix` is "" or ".dwo". */
DwarfSections dwarf_sections_read(ElfFile *file, const char *suffix);

/* NULL if libdw refuses. `file` and the sections' bytes must outlive the result. */
DwarfImage *dwarf_image_new(const ElfFile *file, const DwarfSections *sections);
void dwarf_image_free(DwarfImage *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DwarfImage, dwarf_image_free)

/* An attribute of this very entry: NULL or 0 if it has none. */
const char *entry_text(Dwarf_Die *entry, unsigned name);
uint64_t entry_number(Dwarf_Die *entry, unsigned name);
