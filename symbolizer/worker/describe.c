#include "symbolizer/worker/describe.h"

#include "common/error.h"
#include "symbolizer/elf_file.h"

#include <elfutils/libdwelf.h>
#include <gelf.h>

enum {
    MAX_BUILD_ID_BYTES = 64,
};

static char *read_build_id(Elf *elf)
{
    const uint8_t *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, (const void **)&bytes);
    return size > 0 && size <= MAX_BUILD_ID_BYTES ? build_id_to_text(cursor_over(bytes, size))
                                                  : NULL;
}

Description *describe_elf(Elf *elf, GError **error)
{
    g_autoptr(Description) description = description_new();
    size_t size_bytes = 0;
    const char *image = elf_rawfile(elf, &size_bytes);
    if (!image || size_bytes < SELFMAG || memcmp(image, ELFMAG, SELFMAG) != 0)
        return g_steal_pointer(&description);

    GElf_Ehdr header;
    size_t count;
    if (!gelf_getehdr(elf, &header) || elf_getphdrnum(elf, &count) < 0) {
        fail(error, "its ELF header is damaged (%s)", elf_errmsg(-1));
        return NULL;
    }

    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(hash, (void *)&size_bytes, sizeof size_bytes);
    g_checksum_update(hash, (void *)&header, sizeof header);
    GElf_Phdr segment;
    for (size_t i = 0; i < count && gelf_getphdr(elf, i, &segment); i++) {
        g_checksum_update(hash, (void *)&segment, sizeof segment);
        CodeSegment code = {segment.p_offset, segment.p_filesz, segment.p_vaddr};
        if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
            g_array_append_val(description->segments, code);
    }

    description->recognized = true;
    description->build_id = read_build_id(elf);
    /* Without a build id, two builds that differ in one constant have the same headers. */
    for (size_t i = 0; !description->build_id && i < description->segments->len; i++) {
        const CodeSegment *code = &g_array_index(description->segments, CodeSegment, i);
        if (code->file_offset <= size_bytes && code->size_bytes <= size_bytes - code->file_offset)
            g_checksum_update(hash, (void *)(image + code->file_offset), code->size_bytes);
    }
    description->identity =
        g_strdup_printf("%s-%.32s", description->build_id ? description->build_id : "",
                        g_checksum_get_string(hash));
    return g_steal_pointer(&description);
}
