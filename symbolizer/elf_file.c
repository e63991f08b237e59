#include "symbolizer/elf_file.h"

#include "common/error.h"

#include <elfutils/libdwelf.h>
#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#ifndef ELFCOMPRESS_ZSTD
#define ELFCOMPRESS_ZSTD 2
#endif

#define MINI_DEBUG_INFO_MAX_BYTES (256 << 20)

struct ElfFile {
    char *path;
    GBytes *contents;
    Elf *elf;
    char *build_id;
    Image *image;
    GHashTable *expanded; /* Elf_Scn to GBytes */
};

static Cursor cursor_of(GBytes *bytes)
{
    return cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

char *build_id_to_text(Cursor bytes)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < cursor_left(&bytes); i++)
        g_string_append_printf(text, "%02x", bytes.at[i]);
    return g_string_free(text, false);
}

static ElfFile *new_from_bytes(GBytes *contents, const char *path)
{
    g_autoptr(ElfFile) file = g_new0(ElfFile, 1);
    file->path = g_strdup(path);
    file->contents = g_bytes_ref(contents);
    file->expanded = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_bytes_unref);

    elf_version(EV_CURRENT);
    Cursor image = cursor_of(contents);
    file->elf = elf_memory((char *)image.at, cursor_left(&image));
    GElf_Ehdr header;
    if (!gelf_getehdr(file->elf, &header) || header.e_ident[EI_DATA] != ELFDATA2LSB)
        return NULL;

    file->image = image_new(file->elf, NULL);
    const void *id;
    ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);
    if (id_size > 1)
        file->build_id = build_id_to_text(cursor_over(id, id_size));
    return g_steal_pointer(&file);
}

ElfFile *elf_file_new(int fd, const char *path, GError **error)
{
    g_autoptr(GMappedFile) mapping = g_mapped_file_new_from_fd(fd, false, NULL);
    if (!mapping) {
        fail(error, "cannot map %s; it must be a regular file that fits in memory", path);
        return NULL;
    }
    g_autoptr(GBytes) contents = g_mapped_file_get_bytes(mapping);
    ElfFile *file = new_from_bytes(contents, path);
    if (!file)
        fail(error, "%s is not a little-endian ELF file; name a program or a shared library", path);
    return file;
}

ElfFile *elf_file_new_mini_debug_info(ElfFile *binary)
{
    Cursor packed = elf_file_section(binary, ".gnu_debugdata");
    for (size_t capacity = cursor_left(&packed) * 8;
         capacity > 0 && capacity <= MINI_DEBUG_INFO_MAX_BYTES; capacity *= 4) {
        g_autofree uint8_t *image = g_try_malloc(capacity);
        uint64_t memory_limit = MINI_DEBUG_INFO_MAX_BYTES;
        size_t read = 0;
        size_t size = 0;
        lzma_ret result = lzma_stream_buffer_decode(&memory_limit, 0, NULL, packed.at, &read,
                                                    cursor_left(&packed), image, &size, capacity);
        if (result == LZMA_OK) {
            g_autoptr(GBytes) contents = g_bytes_new_take(g_steal_pointer(&image), size);
            return new_from_bytes(contents, binary->path);
        }
        if (result != LZMA_BUF_ERROR)
            break;
    }
    return NULL;
}

void elf_file_free(ElfFile *file)
{
    g_hash_table_unref(file->expanded);
    image_free(file->image);
    elf_end(file->elf);
    g_bytes_unref(file->contents);
    g_free(file->build_id);
    g_free(file->path);
    g_free(file);
}

Elf *elf_file_elf(const ElfFile *file)
{
    return file->elf;
}

Image *elf_file_image(const ElfFile *file)
{
    return file->image;
}

const char *elf_file_path(const ElfFile *file)
{
    return file->path;
}

Cursor elf_file_contents(const ElfFile *file)
{
    return cursor_of(file->contents);
}

const char *elf_file_build_id(const ElfFile *file)
{
    return file->build_id;
}

bool elf_file_is_library(const ElfFile *file)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(file->elf, &header) || header.e_type != ET_DYN)
        return false;

    /* libc has an interpreter, and a static PIE has none. Only executables have DT_DEBUG. A debug
     * file has no dynamic entries, which leaves its binary's name. */
    Elf_Data *dynamic = elf_getdata(elf_file_find_section(file, ".dynamic", NULL), NULL);
    if (!dynamic)
        return strstr(file->path, ".so");
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(dynamic, i, &entry); i++)
        if (entry.d_tag == DT_DEBUG || (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE)))
            return false;
    return true;
}

Elf_Scn *elf_file_find_section(const ElfFile *file, const char *name, GElf_Shdr *header)
{
    GElf_Shdr unwanted;
    return elf_find_section(file->elf, name, header ? header : &unwanted);
}

/* libdeflate is over twice as fast as the zlib inside libelf, which also lacks zstd. */
static bool decompress(uint32_t format, Cursor packed, void *output, size_t size)
{
    if (format == ELFCOMPRESS_ZSTD)
        return ZSTD_decompress(output, size, packed.at, cursor_left(&packed)) == size;
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    bool done = format == ELFCOMPRESS_ZLIB && decompressor &&
                libdeflate_zlib_decompress(decompressor, packed.at, cursor_left(&packed), output,
                                           size, NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(decompressor);
    return done;
}

GBytes *elf_section_expand(Elf *elf, Elf_Scn *section, Cursor stored)
{
    Cursor packed = cursor_after(stored, gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT));
    GElf_Chdr header;
    if (packed.failed || !gelf_getchdr(section, &header) || header.ch_size > SECTION_MAX_BYTES)
        return g_bytes_new(NULL, 0);
    g_autofree void *output = g_try_malloc(header.ch_size);
    if (!output || !decompress(header.ch_type, packed, output, header.ch_size))
        return g_bytes_new(NULL, 0);
    return g_bytes_new_take(g_steal_pointer(&output), header.ch_size);
}

Cursor elf_file_section(ElfFile *file, const char *name)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_file_find_section(file, name, &header);
    if (!section)
        return cursor_over(NULL, 0);
    Cursor stored = cursor_slice(elf_file_contents(file), header.sh_offset, header.sh_size);
    if (!(header.sh_flags & SHF_COMPRESSED))
        return stored;
    if (!g_hash_table_contains(file->expanded, section))
        g_hash_table_insert(file->expanded, section,
                            elf_section_expand(file->elf, section, stored));
    return cursor_of(g_hash_table_lookup(file->expanded, section));
}

Cursor elf_file_memory(const ElfFile *file, uint64_t address)
{
    return file->image ? image_at(file->image, address) : cursor_over(NULL, 0);
}
