/* An x86-64 ELF file as the loader sees it: bytes by address, from the program headers alone.
 *
 * Cursors point into the Elf's own bytes, which outlive the image. Open it with ELF_C_READ_MMAP, or
 * libelf reads the whole file. A cursor for something absent is failed and empty.
 */
#pragma once

#include "common/cursor.h"

#include <gelf.h>
#include <glib.h>

typedef struct {
    uint64_t address;
    uint64_t file_offset;
    uint64_t size_bytes; /* in the file */
    bool executable;
    bool writable;
} Segment;

typedef struct {
    Elf *elf;
    Cursor file;
    uint64_t entry;
    GArray *segments;         /* of Segment, the loaded ones, by file offset */
    uint64_t eh_frame_header; /* an address, or 0 */
    Cursor dynamic;
    bool may_hold_libc;      /* it does not ask for libc.so */
    GHashTable *relocations; /* private */
} Image;

/* Fails for another architecture, over 64 loaded segments, or code past the first 4 GiB. */
Image *image_new(Elf *elf, GError **error);
void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)

/* NULL unless the file holds the byte at this address. */
const Segment *image_segment(const Image *image, uint64_t address);

/* From the address to the end of its segment. */
Cursor image_at(const Image *image, uint64_t address);

/* NULL if there is no such section with contents. */
Elf_Scn *elf_find_section(Elf *elf, const char *name, GElf_Shdr *header);

/* The value of the first dynamic entry with this tag, or 0. */
uint64_t image_dynamic(const Image *image, int64_t tag);

/* The pointer at an address, after relative relocation, or 0. The first call may read all
 * relocations. */
uint64_t image_pointer(Image *image, uint64_t address);
