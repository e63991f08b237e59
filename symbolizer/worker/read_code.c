#include "symbolizer/worker/read_code.h"

#include "common/error.h"
#include "symbolizer/client/function_code.h"
#include "symbolizer/code/disassembly_x86_64.h"

static bool is_same_place(const Location *one, const Location *other)
{
    if (one->part != other->part || one->frames->len != other->frames->len)
        return false;
    for (unsigned i = 0; i < one->frames->len; i++) {
        const Frame *ours = &g_array_index(one->frames, Frame, i);
        const Frame *theirs = &g_array_index(other->frames, Frame, i);
        if (ours->line != theirs->line || g_strcmp0(ours->file, theirs->file) != 0 ||
            g_strcmp0(ours->function, theirs->function) != 0)
            return false;
    }
    return true;
}

/* Takes the location. */
static void add_instruction(FunctionCode *code, Location *location, uint32_t size_bytes)
{
    GPtrArray *stretches = code->stretches->locations;
    if (stretches->len && is_same_place(stretches->pdata[stretches->len - 1], location)) {
        g_array_index(code->stretch_sizes, uint32_t, stretches->len - 1) += size_bytes;
        location_free(location);
        return;
    }
    /* No listing shows the linker's names, and they would take much of the room. */
    for (unsigned i = 0; i < location->frames->len; i++)
        g_clear_pointer(&g_array_index(location->frames, Frame, i).symbol, g_free);
    g_ptr_array_add(stretches, location);
    g_array_append_val(code->stretch_sizes, size_bytes);
}

static void add_target(FunctionCode *code, Symbolizer *symbolizer, uint64_t address)
{
    if (!address || function_code_target(code, address))
        return;
    CodeTarget target = {address, symbolizer_function_name(symbolizer, address)};
    if (target.name)
        g_array_append_val(code->targets, target);
}

GBytes *read_code(Symbolizer *symbolizer, uint64_t address, GError **error)
{
    uint64_t start = 0;
    Cursor bytes = symbolizer_function_bytes(symbolizer, address, &start);
    const CodeExtent extent = {start, cursor_left(&bytes)};
    if (extent.size_bytes == 0 || extent.size_bytes > CODE_MAX_BYTES) {
        fail(error, "it has no x86-64 function of up to %d KB there; use objdump -d",
             CODE_MAX_BYTES >> 10);
        return NULL;
    }
    g_autoptr(FunctionCode) code = function_code_new(extent, bytes.at);
    code->stretches->level = symbolizer_level(symbolizer);
    for (uint64_t at = start; cursor_left(&bytes) > 0;) {
        InstructionExtent instruction = disassembly_measure(bytes, at);
        add_instruction(code, symbolizer_lookup(symbolizer, at), instruction.size_bytes);
        add_target(code, symbolizer, instruction.target);
        cursor_bytes(&bytes, instruction.size_bytes);
        at += instruction.size_bytes;
    }
    return function_code_pack(code, error);
}
