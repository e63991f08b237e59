#include "symbolizer/go/locate.h"

/* In bytes, in the runtime's pcHeader and moduledata. */
enum {
    HEADER_TEXT = 24,
    HEADER_NAMES_OFFSET = 32,
    MODULE_NAMES = 8,
    MODULE_TEXT = 22 * 8,
    MODULE_FUNCTION_DATA_1_18 = 38 * 8,
    MODULE_FUNCTION_DATA_1_20 = 40 * 8,
};

enum {
    HEADER_BYTES = 72,
    MAX_HEADER_PADDING = 64,
    NOTE_SEARCH_BYTES = 4096
};

/* What follows the version byte: the rest of the magic number, and the sizes of the smallest
 * instruction and of a pointer. */
#define HEADER_MARK "\xff\xff\xff\0\0\x01\x08"

static bool read_header(Image *image, uint64_t address, GoPlaces *places)
{
    Cursor header = image_at(image, address);
    Cursor names = cursor_after(header, HEADER_NAMES_OFFSET);
    uint8_t version = cursor_u8(&header);
    if ((version != 0xf0 && version != 0xf1) || !cursor_accept_literal(&header, HEADER_MARK) ||
        cursor_u64(&names) - HEADER_BYTES > MAX_HEADER_PADDING)
        return false;
    *places = (GoPlaces){address, version == 0xf1, image_pointer(image, address + HEADER_TEXT), 0};
    return true;
}

static bool is_from_go(const Image *image)
{
    static const char note[] = "\x04\0\0\0Go\0\0"; /* the type and the owner of Go's build id */
    GElf_Shdr header;
    return elf_find_section(image->elf, ".go.buildinfo", &header) ||
           (image->file.at &&
            memmem(image->file.at, MIN(cursor_left(&image->file), NOTE_SEARCH_BYTES), note,
                   sizeof note - 1));
}

/* The first aligned address outside code at which `matches` says yes. */
static bool search_data(Image *image, GoPlaces *places, bool only_writable,
                        bool (*matches)(Image *image, uint64_t address, GoPlaces *places))
{
    for (guint i = 0; i < image->segments->len; i++) {
        const Segment *segment = &g_array_index(image->segments, Segment, i);
        if (segment->executable || (only_writable && !segment->writable))
            continue;
        for (uint64_t done = -segment->address % 8; done < segment->size_bytes; done += 8)
            if (matches(image, segment->address + done, places))
                return true;
    }
    return false;
}

/* The module's record starts with pointers to the header and to the names. */
static bool read_module(Image *image, uint64_t address, GoPlaces *places)
{
    if (image_pointer(image, address) != places->address)
        return false;
    Cursor names = image_at(image, places->address + HEADER_NAMES_OFFSET);
    if (image_pointer(image, address + MODULE_NAMES) != places->address + cursor_u64(&names))
        return false;
    places->text = image_pointer(image, address + MODULE_TEXT);
    places->data =
        image_pointer(image, address + (places->is_from_1_20 ? MODULE_FUNCTION_DATA_1_20
                                                             : MODULE_FUNCTION_DATA_1_18));
    return true;
}

bool go_locate(Image *image, GoPlaces *places)
{
    GElf_Shdr header;
    bool has_section = elf_find_section(image->elf, ".gopclntab", &header) ||
                       elf_find_section(image->elf, ".data.rel.ro.gopclntab", &header);
    /* A C linker merges the table into another section. */
    if (has_section ? !read_header(image, header.sh_addr, places)
                    : !is_from_go(image) || !search_data(image, places, false, read_header))
        return false;
    search_data(image, places, true, read_module);
    return places->text != 0 && places->text <= INT64_MAX;
}
