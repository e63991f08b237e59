#include "symbolizer/unwind/entries.h"

enum {
    MAX_ENTRIES = 1 << 22
};

static void add_entry(GArray *entries, uint64_t address)
{
    if (address != 0)
        g_array_append_val(entries, address);
}

static void add_pointers(GArray *entries, Image *image, uint64_t address, uint64_t size_bytes)
{
    Cursor present = image_at(image, address);
    size_bytes = MIN(size_bytes, cursor_left(&present));
    for (uint64_t done = 0; done < MIN(size_bytes, MAX_ENTRIES * 8); done += 8)
        add_entry(entries, image_pointer(image, address + done));
}

static void add_symbols(GArray *entries, const Image *image, const char *section_name)
{
    GElf_Shdr header;
    if (!elf_find_section(image->elf, section_name, &header))
        return;
    Cursor rest = cursor_after(image->file, header.sh_offset);
    Cursor symbols = cursor_take(&rest, MIN(header.sh_size, MAX_ENTRIES * sizeof(Elf64_Sym)));
    for (Elf64_Sym symbol; cursor_copy(&symbols, &symbol, sizeof symbol);) {
        int type = ELF64_ST_TYPE(symbol.st_info);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF)
            continue;
        /* A function's cold part is entered by a jump, with its frame in place. */
        bool is_local = ELF64_ST_BIND(symbol.st_info) == STB_LOCAL;
        const char *name = is_local ? elf_strptr(image->elf, header.sh_link, symbol.st_name) : "";
        if (name && !g_strstr_len(name, 4096, ".cold"))
            add_entry(entries, symbol.st_value);
    }
}

GArray *entries_collect(Image *image)
{
    GArray *entries = g_array_new(false, false, sizeof(uint64_t));
    add_entry(entries, image_dynamic(image, DT_INIT));
    add_entry(entries, image_dynamic(image, DT_FINI));
    add_pointers(entries, image, image_dynamic(image, DT_INIT_ARRAY),
                 image_dynamic(image, DT_INIT_ARRAYSZ));
    add_pointers(entries, image, image_dynamic(image, DT_FINI_ARRAY),
                 image_dynamic(image, DT_FINI_ARRAYSZ));

    /* A static program has no dynamic section. */
    GElf_Shdr header;
    for (size_t i = 0; i < 2 && image->dynamic.failed; i++)
        if (elf_find_section(image->elf, i == 0 ? ".init_array" : ".fini_array", &header))
            add_pointers(entries, image, header.sh_addr, header.sh_size);
    add_symbols(entries, image, ".symtab");
    add_symbols(entries, image, ".dynsym");
    return entries;
}
