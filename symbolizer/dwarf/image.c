#include "symbolizer/dwarf/image.h"

static const char *const section_names[SECTION_COUNT] = {
    [SECTION_INFO] = ".debug_info",         [SECTION_ABBREV] = ".debug_abbrev",
    [SECTION_STR] = ".debug_str",           [SECTION_STR_OFFSETS] = ".debug_str_offsets",
    [SECTION_ADDR] = ".debug_addr",         [SECTION_RANGES] = ".debug_ranges",
    [SECTION_RNGLISTS] = ".debug_rnglists", [SECTION_LINE] = ".debug_line",
    [SECTION_LINE_STR] = ".debug_line_str",
};

DwarfSections dwarf_sections_read(ElfFile *file, const char *suffix)
{
    DwarfSections sections;
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        g_autofree char *name = g_strconcat(section_names[i], suffix, NULL);
        sections.bytes[i] = elf_file_section(file, name);
    }
    /* libdw trusts the last string to end. */
    const DwarfSection texts[] = {SECTION_STR, SECTION_LINE_STR};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        Cursor *text = &sections.bytes[texts[i]];
        while (cursor_left(text) > 0 && text->end[-1] != '\0')
            text->end--;
    }
    return sections;
}

static Elf_Scn *add_section(Elf *elf, size_t name_offset, uint32_t type, Cursor bytes)
{
    Elf_Scn *section = elf_newscn(elf);
    Elf_Data *data = elf_newdata(section);
    GElf_Shdr header = {.sh_name = name_offset, .sh_type = type, .sh_size = cursor_left(&bytes)};
    if (!data || !gelf_update_shdr(section, &header))
        return NULL;
    data->d_buf = (void *)bytes.at;
    data->d_size = cursor_left(&bytes);
    return section;
}

static bool assemble(DwarfImage *image, Elf *original)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(original, &header) || !gelf_newehdr(image->elf, gelf_getclass(original)))
        return false;
    GString *names = image->section_names;
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        Cursor bytes = image->sections.bytes[i];
        if (cursor_left(&bytes) > 0 && !add_section(image->elf, names->len, SHT_PROGBITS, bytes))
            return false;
        g_string_append_len(names, section_names[i], strlen(section_names[i]) + 1);
    }
    Cursor name_bytes = cursor_over(names->str, names->len);
    header.e_shstrndx = elf_ndxscn(add_section(image->elf, 0, SHT_STRTAB, name_bytes));
    return gelf_update_ehdr(image->elf, &header);
}

DwarfImage *dwarf_image_new(const ElfFile *file, const DwarfSections *sections)
{
    g_autoptr(DwarfImage) image = g_new0(DwarfImage, 1);
    image->sections = *sections;
    image->section_names = g_string_new_len("", 1);
    image->elf = elf_clone(elf_file_elf(file), ELF_C_EMPTY);
    if (assemble(image, elf_file_elf(file)))
        image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    return image->dwarf ? g_steal_pointer(&image) : NULL;
}

void dwarf_image_free(DwarfImage *image)
{
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    g_string_free(image->section_names, true);
    g_free(image);
}

const char *entry_text(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(entry, name, &attribute));
}

uint64_t entry_number(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &value) == 0 ? value : 0;
}
