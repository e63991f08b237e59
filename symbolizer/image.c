#include "symbolizer/image.h"

#include "common/error.h"

enum {
    MAX_SEGMENTS = 64,
    MAX_DYNAMIC_ENTRIES = 4096
};

static int compare_segments(const void *first, const void *second)
{
    const Segment *left = first, *right = second;
    return (left->file_offset > right->file_offset) - (left->file_offset < right->file_offset);
}

static bool add_program_header(Image *image, const GElf_Phdr *header, GError **error)
{
    Cursor contents = cursor_after(image->file, header->p_offset);
    uint64_t size_bytes = MIN(header->p_filesz, cursor_left(&contents));
    if (header->p_type == PT_GNU_EH_FRAME)
        image->eh_frame_header = header->p_vaddr;
    if (header->p_type == PT_DYNAMIC)
        image->dynamic =
            cursor_take(&contents, MIN(size_bytes, MAX_DYNAMIC_ENTRIES * sizeof(Elf64_Dyn)));
    if (header->p_type != PT_LOAD || size_bytes == 0 || header->p_vaddr > INT64_MAX)
        return true;

    Segment segment = {header->p_vaddr, header->p_offset, size_bytes, header->p_flags & PF_X,
                       header->p_flags & PF_W};
    if (image->segments->len == MAX_SEGMENTS)
        return fail(error, "the file has over %d loaded segments", MAX_SEGMENTS);
    if (segment.executable && segment.file_offset + size_bytes >= UINT32_MAX)
        return fail(error, "the file has code past its first 4 GiB");
    g_array_append_val(image->segments, segment);
    return true;
}

static bool needs_libc(const Image *image)
{
    Cursor names = image_at(image, image_dynamic(image, DT_STRTAB)), entries = image->dynamic;
    for (Elf64_Dyn entry; cursor_copy(&entries, &entry, sizeof entry) && entry.d_tag != DT_NULL;) {
        Cursor name = cursor_after(names, entry.d_un.d_val);
        if (entry.d_tag == DT_NEEDED && cursor_accept_literal(&name, "libc.so"))
            return true;
    }
    return false;
}

static bool read_headers(Image *image, GError **error)
{
    GElf_Ehdr header;
    size_t count = 0, size_bytes = 0;
    if (!gelf_getehdr(image->elf, &header) || header.e_machine != EM_X86_64 ||
        header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB)
        return fail(error, "not an x86-64 ELF file");
    const char *bytes = elf_rawfile(image->elf, &size_bytes);
    image->file = cursor_over(bytes, size_bytes);
    image->entry = header.e_entry;

    /* Copied out by hand, as libelf would point at headers that are not aligned. */
    Cursor headers = cursor_after(image->file, header.e_phoff);
    for (GElf_Phdr next; count < header.e_phnum && cursor_copy(&headers, &next, sizeof next);
         count++)
        if (!add_program_header(image, &next, error))
            return false;
    g_array_sort(image->segments, compare_segments);
    image->may_hold_libc = !needs_libc(image);
    return true;
}

Image *image_new(Elf *elf, GError **error)
{
    g_autoptr(Image) image = g_new0(Image, 1);
    image->elf = elf;
    image->segments = g_array_new(false, false, sizeof(Segment));
    image->dynamic = cursor_over(NULL, 0);
    return read_headers(image, error) ? g_steal_pointer(&image) : NULL;
}

void image_free(Image *image)
{
    if (!image)
        return;
    g_array_unref(image->segments);
    g_clear_pointer(&image->relocations, g_hash_table_unref);
    g_free(image);
}

const Segment *image_segment(const Image *image, uint64_t address)
{
    for (guint i = 0; i < image->segments->len; i++) {
        const Segment *segment = &g_array_index(image->segments, Segment, i);
        if (address - segment->address < segment->size_bytes)
            return segment;
    }
    return NULL;
}

Cursor image_at(const Image *image, uint64_t address)
{
    const Segment *segment = image_segment(image, address);
    if (!segment)
        return cursor_over(NULL, 0);
    Cursor contents = cursor_over(image->file.at + segment->file_offset, segment->size_bytes);
    return cursor_after(contents, address - segment->address);
}

Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    size_t names = 0;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS && header->sh_size > 0 &&
            g_strcmp0(elf_strptr(elf, names, header->sh_name), name) == 0)
            return section;
    return NULL;
}

uint64_t image_dynamic(const Image *image, int64_t tag)
{
    Cursor entries = image->dynamic;
    for (Elf64_Dyn entry; cursor_copy(&entries, &entry, sizeof entry) && entry.d_tag != DT_NULL;)
        if (entry.d_tag == tag)
            return entry.d_un.d_val;
    return 0;
}

static GHashTable *read_relocations(const Image *image)
{
    GHashTable *values = g_hash_table_new(NULL, NULL);
    Cursor rest = image_at(image, image_dynamic(image, DT_RELA));
    Cursor entries = cursor_take(&rest, image_dynamic(image, DT_RELASZ));
    for (Elf64_Rela entry; cursor_copy(&entries, &entry, sizeof entry);) {
        Cursor place = image_at(image, entry.r_offset);
        if (ELF64_R_TYPE(entry.r_info) == R_X86_64_RELATIVE && cursor_u64(&place) == 0)
            g_hash_table_insert(values, GSIZE_TO_POINTER(entry.r_offset),
                                GSIZE_TO_POINTER(entry.r_addend));
    }
    return values;
}

uint64_t image_pointer(Image *image, uint64_t address)
{
    Cursor place = image_at(image, address);
    uint64_t value = cursor_u64(&place);
    if (value != 0 || place.failed)
        return value;
    /* lld leaves the place empty. */
    if (!image->relocations)
        image->relocations = read_relocations(image);
    return GPOINTER_TO_SIZE(g_hash_table_lookup(image->relocations, GSIZE_TO_POINTER(address)));
}
