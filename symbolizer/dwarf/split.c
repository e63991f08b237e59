#include "symbolizer/dwarf/split.h"

#include <dwarf.h>

struct SplitUnits {
    const DwarfImage *skeletons;
    Companions *companions;
    GPtrArray *packages; /* of ElfFile; NULL until searched for */
    GPtrArray *files;    /* of ElfFile */
    GPtrArray *images;   /* of DwarfImage */
};

SplitUnits *split_units_new(const DwarfImage *skeletons, Companions *companions)
{
    SplitUnits *units = g_new0(SplitUnits, 1);
    units->skeletons = skeletons;
    units->companions = companions;
    units->files = g_ptr_array_new_with_free_func((GDestroyNotify)elf_file_free);
    units->images = g_ptr_array_new_with_free_func((GDestroyNotify)dwarf_image_free);
    return units;
}

void split_units_free(SplitUnits *units)
{
    g_ptr_array_unref(units->images);
    g_ptr_array_unref(units->files);
    g_clear_pointer(&units->packages, g_ptr_array_unref);
    g_free(units);
}

static uint64_t unit_id(Dwarf_CU *unit)
{
    uint64_t id = 0;
    dwarf_cu_info(unit, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    return id;
}

/* The section that a column of a package's index is about, or SECTION_COUNT. */
static DwarfSection column_section(uint64_t version, uint64_t column)
{
    switch (column) {
    case 1:
        return SECTION_INFO;
    case 3:
        return SECTION_ABBREV;
    case 6:
        return SECTION_STR_OFFSETS;
    case 8:
        return version == 5 ? SECTION_RNGLISTS : SECTION_COUNT;
    default:
        return SECTION_COUNT;
    }
}

/* Narrows a package's sections to one unit's share. The index is in DWARF 5, section 7.3.5. */
static bool narrow_to_unit(DwarfSections *sections, Cursor index, uint64_t id)
{
    uint64_t version = cursor_u32(&index);
    uint64_t row_bytes = 4 * cursor_u32(&index);
    uint64_t row_count = cursor_u32(&index);
    uint64_t slot_count = cursor_u32(&index);
    Cursor ids = cursor_take(&index, 8 * slot_count);
    Cursor row_numbers = cursor_take(&index, 4 * slot_count);
    Cursor columns = cursor_take(&index, row_bytes);

    uint64_t row = 0;
    while (cursor_left(&ids) > 0 && row == 0) {
        uint64_t number = cursor_u32(&row_numbers);
        row = cursor_u64(&ids) == id ? number : 0;
    }
    if (row == 0 || row > row_count)
        return false;
    Cursor offsets = cursor_after(index, (row - 1) * row_bytes);
    Cursor sizes = cursor_after(offsets, row_count * row_bytes);
    while (cursor_left(&columns) > 0) {
        DwarfSection section = column_section(version, cursor_u32(&columns));
        uint64_t offset = cursor_u32(&offsets);
        uint64_t size = cursor_u32(&sizes);
        if (section != SECTION_COUNT)
            sections->bytes[section] = cursor_slice(sections->bytes[section], offset, size);
    }
    return !sizes.failed;
}

static void borrow_from_skeleton(const SplitUnits *units, Dwarf_Die *skeleton,
                                 DwarfSections *sections)
{
    const Cursor *shared = units->skeletons->sections.bytes;
    uint64_t addresses = entry_number(skeleton, DW_AT_addr_base);
    if (!addresses)
        addresses = entry_number(skeleton, DW_AT_GNU_addr_base);
    sections->bytes[SECTION_ADDR] = cursor_after(shared[SECTION_ADDR], addresses);
    sections->bytes[SECTION_RANGES] =
        cursor_after(shared[SECTION_RANGES], entry_number(skeleton, DW_AT_GNU_ranges_base));
}

static bool find_in_file(SplitUnits *units, ElfFile *file, Dwarf_Die *skeleton, Dwarf_Die *root)
{
    uint64_t id = unit_id(skeleton->cu);
    DwarfSections sections = dwarf_sections_read(file, ".dwo");
    Cursor index = elf_file_section(file, ".debug_cu_index");
    if (cursor_left(&index) > 0 && !narrow_to_unit(&sections, index, id))
        return false;
    borrow_from_skeleton(units, skeleton, &sections);

    g_autoptr(DwarfImage) image = dwarf_image_new(file, &sections);
    Dwarf_CU *unit = NULL;
    uint8_t type;
    while (image && dwarf_get_units(image->dwarf, unit, &unit, NULL, &type, root, NULL) == 0) {
        if (type == DW_UT_split_compile && unit_id(unit) == id) {
            g_ptr_array_add(units->images, g_steal_pointer(&image));
            return true;
        }
    }
    return false;
}

static bool find_in_packages(SplitUnits *units, Dwarf_Die *skeleton, Dwarf_Die *root)
{
    if (!units->packages) {
        units->packages = g_ptr_array_new_with_free_func((GDestroyNotify)elf_file_free);
        g_auto(GStrv) paths = companions_package_paths(units->companions);
        for (char **path = paths; *path; path++) {
            ElfFile *package = companions_open(units->companions, *path);
            if (package)
                g_ptr_array_add(units->packages, package);
        }
    }
    for (size_t i = 0; i < units->packages->len; i++)
        if (find_in_file(units, units->packages->pdata[i], skeleton, root))
            return true;
    return false;
}

static bool find_in_own_file(SplitUnits *units, Dwarf_Die *skeleton, Dwarf_Die *root)
{
    const char *name = entry_text(skeleton, DW_AT_dwo_name);
    if (!name)
        name = entry_text(skeleton, DW_AT_GNU_dwo_name);
    if (!name)
        return false;

    const char *directory = entry_text(skeleton, DW_AT_comp_dir);
    g_auto(GStrv) paths = companions_split_paths(units->companions, directory, name);
    for (char **path = paths; *path; path++) {
        g_autoptr(ElfFile) file = companions_open(units->companions, *path);
        if (file && find_in_file(units, file, skeleton, root)) {
            g_ptr_array_add(units->files, g_steal_pointer(&file));
            return true;
        }
    }
    companions_note_missing(units->companions, paths[0]);
    return false;
}

const DwarfImage *split_units_find(SplitUnits *units, Dwarf_Die *skeleton, Dwarf_Die *root)
{
    if (!find_in_packages(units, skeleton, root) && !find_in_own_file(units, skeleton, root))
        return NULL;
    return units->images->pdata[units->images->len - 1];
}
