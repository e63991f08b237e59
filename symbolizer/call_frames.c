#include "symbolizer/call_frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdlib.h>

#define ENCODING_FORMAT 0x0f
#define ENCODING_BASE 0x70

struct CallFrames {
    ElfFile *binary;
    Dwarf_CFI *cfi;
    RangeMap *functions;
    Dwarf_Frame *row; /* the last one read */
    Range row_range;
};

CallFrames *call_frames_new(ElfFile *binary)
{
    CallFrames *frames = g_new0(CallFrames, 1);
    frames->binary = binary;
    frames->cfi = dwarf_getcfi_elf(elf_file_elf(binary));
    return frames;
}

void call_frames_free(CallFrames *frames)
{
    g_clear_pointer(&frames->functions, range_map_free);
    free(frames->row);
    dwarf_cfi_end(frames->cfi);
    g_free(frames);
}

static uint64_t read_encoded(Cursor *cursor, uint8_t encoding)
{
    switch (encoding & ENCODING_FORMAT) {
    case DW_EH_PE_sdata4:
        return cursor_signed(cursor, 4);
    case DW_EH_PE_udata4:
        return cursor_u32(cursor);
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

/* How the FDEs of this CIE write their addresses. */
static uint8_t address_encoding(const Dwarf_CIE *cie)
{
    Cursor data = cursor_over(cie->augmentation_data, cie->augmentation_data_size);
    for (const char *letter = cie->augmentation; *letter; letter++) {
        if (*letter == 'R')
            return cursor_u8(&data);
        if (*letter == 'L')
            cursor_bytes(&data, 1);
        else if (*letter == 'P')
            read_encoded(&data, cursor_u8(&data));
    }
    return DW_EH_PE_absptr;
}

static Range read_bounds(const Dwarf_FDE *fde, uint8_t encoding, uint64_t field_address)
{
    Cursor fields = cursor_over(fde->start, fde->end > fde->start ? fde->end - fde->start : 0);
    uint64_t start = read_encoded(&fields, encoding);
    uint64_t size = read_encoded(&fields, encoding);
    if ((encoding & ENCODING_BASE) == DW_EH_PE_pcrel)
        start += field_address;
    return fields.failed || start == 0 ? (Range){0} : (Range){start, start + size};
}

/* libdw gives the bounds of rows, and not of the FDE that holds them. */
static RangeMap *read_functions(const ElfFile *binary)
{
    RangeMap *functions = range_map_new(LOWEST_VALUE_WINS);
    GElf_Shdr header;
    Elf_Data *data = elf_rawdata(elf_file_find_section(binary, ".eh_frame", &header), NULL);
    if (!data || !data->d_buf)
        return functions;

    const unsigned char *ident = elf_file_contents(binary).at;
    g_autoptr(GHashTable) encodings = g_hash_table_new(NULL, NULL);
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next; dwarf_next_cfi(ident, data, true, offset, &next, &entry) == 0;
         offset = next) {
        void *encoding;
        if (dwarf_cfi_cie_p(&entry)) {
            g_hash_table_insert(encodings, GSIZE_TO_POINTER(offset),
                                GUINT_TO_POINTER(address_encoding(&entry.cie)));
        } else if (g_hash_table_lookup_extended(encodings, GSIZE_TO_POINTER(entry.fde.CIE_pointer),
                                                NULL, &encoding)) {
            uint64_t address = header.sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf);
            range_map_add(functions, read_bounds(&entry.fde, GPOINTER_TO_UINT(encoding), address),
                          0);
        }
    }
    return functions;
}

Range call_frames_function(CallFrames *frames, uint64_t address)
{
    if (!frames->functions)
        frames->functions = read_functions(frames->binary);
    const RangeEntry *entry = range_map_find(frames->functions, address);
    return entry ? entry->range : (Range){0};
}

static Dwarf_Frame *find_row(CallFrames *frames, uint64_t address)
{
    if (range_contains(frames->row_range, address))
        return frames->row;
    g_clear_pointer(&frames->row, free);
    /* libdw's start of a row is wrong after DW_CFA_restore_state, so only its end is used. */
    frames->row_range = (Range){address, address + 1};
    if (dwarf_cfi_addrframe(frames->cfi, address, &frames->row) == 0)
        dwarf_frame_info(frames->row, NULL, &frames->row_range.end, NULL);
    return frames->row;
}

FrameShape call_frames_shape(CallFrames *frames, uint64_t address)
{
    FrameShape shape = {.cfa_register = -1};
    Dwarf_Frame *row = find_row(frames, address);
    Dwarf_Op *operations;
    size_t count;
    if (!row || dwarf_frame_cfa(row, &operations, &count) != 0)
        return shape;
    shape.known = true;
    dwarf_frame_info(row, NULL, NULL, &shape.is_signal_frame);
    if (count == 1 && operations[0].atom == DW_OP_bregx) {
        shape.cfa_register = operations[0].number;
        shape.cfa_offset = operations[0].number2;
    }
    return shape;
}

bool call_frames_is_saved(CallFrames *frames, uint64_t address, int number, int64_t *offset)
{
    Dwarf_Frame *row = find_row(frames, address);
    Dwarf_Op storage[3];
    Dwarf_Op *operations;
    size_t count;
    if (!row || dwarf_frame_register(row, number, storage, &operations, &count) != 0 || count == 0)
        return false;
    bool from_cfa = count == 2 && operations[0].atom == DW_OP_call_frame_cfa &&
                    operations[1].atom == DW_OP_plus_uconst;
    *offset = from_cfa ? (int64_t)operations[1].number : 0;
    return true;
}
