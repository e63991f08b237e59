#include "symbolizer/unwind/cfi.h"

#include "symbolizer/elf_file.h"
#include "symbolizer/unwind/cfi_rules.h"

#include <dwarf.h>

enum {
    MAX_AUGMENTATION_BYTES = 16,
    MAX_CIES = 1 << 16,
    MAX_DEBUG_FRAME_BYTES = 256 << 20,
};

typedef struct {
    const Image *image;
    Cursor bytes;
    uint64_t address;
    bool is_debug_frame;
} Section;

/* What an FDE says of one function. */
typedef struct {
    CodeRange range;
    const Cie *cie;
    const uint8_t *code;
    size_t code_bytes;
} Fde;

static uint64_t read_encoded_number(Cursor *cursor, uint8_t encoding)
{
    switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(cursor);
    case DW_EH_PE_udata2:
        return cursor_unsigned(cursor, 2);
    case DW_EH_PE_udata4:
        return cursor_u32(cursor);
    case DW_EH_PE_sdata2:
        return cursor_signed(cursor, 2);
    case DW_EH_PE_sdata4:
        return cursor_signed(cursor, 4);
    case DW_EH_PE_uleb128:
        return cursor_uleb128(cursor);
    case DW_EH_PE_sleb128:
        return cursor_sleb128(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

static uint64_t read_address(const Section *section, Cursor *cursor, uint8_t encoding)
{
    uint64_t origin = 0;
    if ((encoding & 0xf0) == DW_EH_PE_pcrel && !cursor->failed)
        origin = section->address + (cursor->at - section->bytes.at);
    else if ((encoding & 0xf0) != DW_EH_PE_absptr)
        cursor_fail(cursor);
    return origin + read_encoded_number(cursor, encoding);
}

/* Passes over one entry and returns what follows its id. `cie_offset` is where its CIE starts in
 * the section, or UINT64_MAX if it is one. */
static Cursor read_entry(const Section *section, Cursor *rest, uint64_t *cie_offset)
{
    uint64_t size_bytes = cursor_u32(rest);
    bool is_wide = size_bytes == UINT32_MAX;
    if (is_wide)
        size_bytes = cursor_u64(rest);
    uint64_t id_offset = cursor_left(&section->bytes) - cursor_left(rest);
    Cursor entry = cursor_take(rest, size_bytes);
    if (section->is_debug_frame) {
        *cie_offset = cursor_signed(&entry, is_wide ? 8 : 4);
    } else {
        uint32_t distance = cursor_u32(&entry);
        *cie_offset = distance == 0 ? UINT64_MAX : id_offset - distance;
    }
    return entry;
}

static bool read_augmentation(Cie *cie, const char *letters, Cursor *entry)
{
    if (letters[0] != 'z')
        return letters[0] == '\0';
    cie->has_augmentation_data = true;
    Cursor data = cursor_take(entry, cursor_uleb128(entry));
    for (const char *letter = letters + 1; *letter; letter++) {
        if (*letter == 'R')
            cie->pointer_encoding = cursor_u8(&data);
        else if (*letter == 'P')
            read_encoded_number(&data, cursor_u8(&data));
        else if (*letter == 'L')
            cursor_u8(&data);
        else if (*letter == 'S')
            cie->is_signal_frame = true;
        else
            return false;
    }
    return !data.failed;
}

static Cie *read_cie(Cursor entry)
{
    g_autofree Cie *cie = g_new0(Cie, 1);
    uint8_t version = cursor_u8(&entry);
    const char *augmentation = cursor_string(&entry, MAX_AUGMENTATION_BYTES);
    /* Version 4 adds the sizes of an address and of a segment selector. */
    if (!augmentation ||
        !(version == 1 || version == 3 || (version == 4 && cursor_accept(&entry, "\x08\x00", 2))))
        return NULL;
    cie->code_alignment = cursor_uleb128(&entry);
    cie->data_alignment = cursor_sleb128(&entry);
    cie->return_column = version == 1 ? cursor_u8(&entry) : cursor_uleb128(&entry);
    if (!read_augmentation(cie, augmentation, &entry))
        return NULL;

    CfiMachine machine;
    cfi_machine_start(&machine, cie, entry);
    if (cfi_machine_next(&machine) != UINT64_MAX)
        return NULL;
    cie->initial = machine.row;
    return g_steal_pointer(&cie);
}

static bool read_fde(const Section *section, const Cie *cie, Cursor entry, Fde *fde)
{
    uint64_t address = read_address(section, &entry, cie->pointer_encoding);
    uint64_t size_bytes = read_encoded_number(&entry, cie->pointer_encoding);
    if (cie->has_augmentation_data)
        cursor_bytes(&entry, cursor_uleb128(&entry));

    *fde = (Fde){.cie = cie, .code = entry.at, .code_bytes = cursor_left(&entry)};
    /* Linkers leave the entries of discarded functions at address 0. */
    return !entry.failed && address != 0 &&
           code_range_at(section->image, address, size_bytes, &fde->range);
}

/* `cies` gets the CIEs, by offset. Every linker puts a CIE before the FDEs that use it. */
static GArray *read_entries(const Section *section, GHashTable *cies)
{
    GArray *fdes = g_array_new(false, false, sizeof(Fde));
    for (Cursor rest = section->bytes; cursor_left(&rest) > 0;) {
        uint64_t offset = rest.at - section->bytes.at, cie_offset = 0;
        Cursor entry = read_entry(section, &rest, &cie_offset);
        if (entry.failed)
            break;
        const Cie *cie = g_hash_table_lookup(cies, GSIZE_TO_POINTER(cie_offset));
        Fde fde;
        if (cie_offset == UINT64_MAX && g_hash_table_size(cies) < MAX_CIES)
            g_hash_table_insert(cies, GSIZE_TO_POINTER(offset), read_cie(entry));
        else if (cie && read_fde(section, cie, entry, &fde))
            g_array_append_val(fdes, fde);
    }
    return fdes;
}

static int compare_fdes(const void *first, const void *second)
{
    const CodeRange *left = &((const Fde *)first)->range, *right = &((const Fde *)second)->range;
    return (left->file_offset > right->file_offset) - (left->file_offset < right->file_offset);
}

static void add_function(CfiOutput *output, const Fde *fde)
{
    CfiMachine machine;
    cfi_machine_start(&machine, fde->cie, cursor_over(fde->code, fde->code_bytes));
    for (CodeRange rest = fde->range; rest.size_bytes > 0;) {
        uint64_t row_bytes = cfi_machine_next(&machine);
        bool is_only_row = row_bytes == UINT64_MAX && rest.size_bytes == fde->range.size_bytes;
        if (row_bytes == 0 ||
            (is_only_row && cfi_rules_distrust(output->image, &machine.row, rest)))
            return;
        cfi_rules_add(output, &machine.row, fde->cie->is_signal_frame,
                      code_range_take(&rest, row_bytes));
    }
}

static GArray *read_section(const Section *section, RuleSet *rules)
{
    g_autoptr(GHashTable) cies = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GArray) fdes = read_entries(section, cies);
    g_array_sort(fdes, compare_fdes);

    CfiOutput output = {section->image, rules, layer_new()};
    uint32_t covered_end = 0;
    for (guint i = 0; i < fdes->len; i++) {
        const Fde *fde = &g_array_index(fdes, Fde, i);
        if (fde->range.file_offset < covered_end)
            continue;
        covered_end = fde->range.file_offset + fde->range.size_bytes;
        add_function(&output, fde);
    }
    return output.layer;
}

/* 0 if there is no header. */
static uint64_t address_from_header(const Image *image)
{
    Section header = {image, image_at(image, image->eh_frame_header), image->eh_frame_header,
                      false};
    Cursor cursor = header.bytes;
    uint8_t version = cursor_u8(&cursor);
    uint8_t encoding = cursor_u8(&cursor);
    cursor_bytes(&cursor, 2);
    uint64_t address = read_address(&header, &cursor, encoding);
    return version == 1 && !cursor.failed ? address : 0;
}

GArray *cfi_read_eh_frame(const Image *image, RuleSet *rules)
{
    GElf_Shdr header;
    bool has_section = elf_find_section(image->elf, ".eh_frame", &header);
    uint64_t address = has_section ? header.sh_addr : address_from_header(image);
    if (address == 0)
        return layer_new();
    Cursor bytes = image_at(image, address);
    if (has_section && header.sh_size < cursor_left(&bytes))
        bytes = cursor_take(&bytes, header.sh_size);
    return read_section(&(Section){image, bytes, address, false}, rules);
}

GArray *cfi_read_debug_frame(const Image *image, RuleSet *rules)
{
    GElf_Shdr header;
    Elf_Scn *section = elf_find_section(image->elf, ".debug_frame", &header);
    if (!section)
        return layer_new();
    Cursor bytes = cursor_slice(image->file, header.sh_offset, header.sh_size);
    g_autoptr(GBytes) expanded = NULL;
    if (header.sh_flags & SHF_COMPRESSED) {
        GElf_Chdr compression;
        if (!gelf_getchdr(section, &compression) || compression.ch_size > MAX_DEBUG_FRAME_BYTES)
            return layer_new();
        expanded = elf_section_expand(image->elf, section, bytes);
        bytes = cursor_over(g_bytes_get_data(expanded, NULL), g_bytes_get_size(expanded));
    }
    return read_section(&(Section){image, bytes, 0, true}, rules);
}
