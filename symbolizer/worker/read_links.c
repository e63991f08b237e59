#include "symbolizer/worker/read_links.h"

#include "common/error.h"
#include "symbolizer/paths.h"
#include "symbolizer/places/usdt.h"

static char *string_at(Cursor bytes, uint64_t offset)
{
    bytes = cursor_after(bytes, offset);
    return g_strdup(cursor_string(&bytes, cursor_left(&bytes)));
}

static char *read_interpreter(const Image *image)
{
    GElf_Ehdr file;
    Cursor headers = cursor_after(image->file, gelf_getehdr(image->elf, &file) ? file.e_phoff : 0);
    GElf_Phdr header;
    for (int i = 0; i < file.e_phnum && cursor_copy(&headers, &header, sizeof header); i++)
        if (header.p_type == PT_INTERP)
            return string_at(image->file, header.p_offset);
    return NULL;
}

static char *dynamic_string(const Image *image, Cursor names, int64_t tag)
{
    uint64_t offset = image_dynamic(image, tag);
    return offset ? string_at(names, offset) : NULL;
}

Links *read_links(int fd, const char *path, GError **error)
{
    g_autoptr(ElfFile) file = elf_file_new(fd, path, NULL);
    const Image *image = file ? elf_file_image(file) : NULL;
    if (!image) {
        fail(error, "it is not an x86-64 ELF file");
        return NULL;
    }
    Links *links = links_new();
    links->is_system = elf_file_is_library(file) && path_is_system_library(path);
    links->has_marks = usdt_has_marks(file);
    links->interpreter = read_interpreter(image);

    Cursor names = image_at(image, image_dynamic(image, DT_STRTAB)), entries = image->dynamic;
    links->soname = dynamic_string(image, names, DT_SONAME);
    links->rpath = dynamic_string(image, names, DT_RPATH);
    links->runpath = dynamic_string(image, names, DT_RUNPATH);
    for (Elf64_Dyn entry; cursor_copy(&entries, &entry, sizeof entry) && entry.d_tag != DT_NULL;)
        if (entry.d_tag == DT_NEEDED)
            g_ptr_array_add(links->needed, string_at(names, entry.d_un.d_val));
    return links;
}
