#include "symbolizer/client/function_code.h"

#include "common/cursor.h"
#include "common/error.h"
#include "symbolizer/client/results.h"

#include <zstd.h>

enum {
    MAX_UNPACKED_BYTES = 64 << 20,
    MAX_NAME_BYTES = 16 << 10,
    COMPRESSION_LEVEL = 3,
};

/* The frame holds the code, these counts, the stretches' sizes, each target's address and name with
 * its NUL, and then what symbols_encode() makes of the stretches. */
typedef struct {
    uint32_t stretches;
    uint32_t targets;
} Counts;

static void target_clear(void *target)
{
    g_free(((CodeTarget *)target)->name);
}

FunctionCode *function_code_new(CodeExtent extent, const uint8_t *bytes)
{
    FunctionCode *code = g_new(FunctionCode, 1);
    *code = (FunctionCode){
        .extent = extent,
        .bytes = g_memdup2(bytes, extent.size_bytes),
        .stretch_sizes = g_array_new(false, false, sizeof(uint32_t)),
        .stretches = symbols_new(),
        .targets = g_array_new(false, false, sizeof(CodeTarget)),
    };
    g_array_set_clear_func(code->targets, target_clear);
    return code;
}

void function_code_free(FunctionCode *code)
{
    g_free(code->bytes);
    g_array_unref(code->stretch_sizes);
    symbols_free(code->stretches);
    g_array_unref(code->targets);
    g_free(code);
}

const char *function_code_target(const FunctionCode *code, uint64_t address)
{
    for (unsigned i = 0; address && i < code->targets->len; i++)
        if (g_array_index(code->targets, CodeTarget, i).address == address)
            return g_array_index(code->targets, CodeTarget, i).name;
    return NULL;
}

static GString *flatten(const FunctionCode *code)
{
    const Counts counts = {code->stretch_sizes->len, code->targets->len};
    GString *flat = g_string_new_len((const char *)code->bytes, code->extent.size_bytes);
    g_string_append_len(flat, (const char *)&counts, sizeof counts);
    g_string_append_len(flat, code->stretch_sizes->data, counts.stretches * sizeof(uint32_t));
    for (unsigned i = 0; i < counts.targets; i++) {
        const CodeTarget *target = &g_array_index(code->targets, CodeTarget, i);
        g_string_append_len(flat, (const char *)&target->address, sizeof target->address);
        g_string_append_len(flat, target->name, strnlen(target->name, MAX_NAME_BYTES));
        g_string_append_c(flat, '\0');
    }
    g_autoptr(GBytes) stretches = symbols_encode(code->stretches);
    return g_string_append_len(flat, g_bytes_get_data(stretches, NULL),
                               g_bytes_get_size(stretches));
}

GBytes *function_code_pack(const FunctionCode *code, GError **error)
{
    g_autoptr(GString) flat = flatten(code);
    const size_t head_bytes = sizeof code->extent;
    size_t room_bytes = MIN(ZSTD_compressBound(flat->len), CODE_MAX_PACKED_BYTES - head_bytes);
    g_autofree uint8_t *packed =
        memcpy(g_malloc(head_bytes + room_bytes), &code->extent, head_bytes);
    size_t size_bytes =
        ZSTD_compress(packed + head_bytes, room_bytes, flat->str, flat->len, COMPRESSION_LEVEL);
    if (flat->len > MAX_UNPACKED_BYTES || ZSTD_isError(size_bytes)) {
        fail(error, "the function has too many lines and inlined calls; use objdump -dl");
        return NULL;
    }
    return g_bytes_new_take(g_steal_pointer(&packed), head_bytes + size_bytes);
}

CodeExtent function_code_extent(GBytes *packed)
{
    Cursor cursor = cursor_over(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    CodeExtent extent = {0};
    cursor_copy(&cursor, &extent, sizeof extent);
    bool is_sound = g_bytes_get_size(packed) <= CODE_MAX_PACKED_BYTES &&
                    extent.size_bytes <= CODE_MAX_BYTES &&
                    extent.address <= (uint64_t)INT64_MAX - CODE_MAX_BYTES;
    return is_sound ? extent : (CodeExtent){0};
}

static bool read_stretch_sizes(Cursor *flat, uint32_t count, FunctionCode *code)
{
    uint64_t sum_bytes = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t size_bytes = cursor_u32(flat);
        sum_bytes += size_bytes;
        if (size_bytes == 0 || sum_bytes > code->extent.size_bytes)
            return false;
        g_array_append_val(code->stretch_sizes, size_bytes);
    }
    return sum_bytes == code->extent.size_bytes;
}

static bool read_targets(Cursor *flat, uint32_t count, FunctionCode *code)
{
    if (count > code->extent.size_bytes)
        return false;
    for (uint32_t i = 0; i < count && !flat->failed; i++) {
        CodeTarget target = {.address = cursor_u64(flat)};
        target.name = g_strdup(cursor_string(flat, MAX_NAME_BYTES + 1));
        g_array_append_val(code->targets, target);
    }
    return !flat->failed;
}

static FunctionCode *unflatten(CodeExtent extent, Cursor flat)
{
    const uint8_t *bytes = cursor_bytes(&flat, extent.size_bytes);
    Counts counts;
    if (!cursor_copy(&flat, &counts, sizeof counts))
        return NULL;
    g_autoptr(FunctionCode) code = function_code_new(extent, bytes);
    if (!read_stretch_sizes(&flat, counts.stretches, code) ||
        !read_targets(&flat, counts.targets, code))
        return NULL;
    g_autoptr(GBytes) rest = g_bytes_new_static(flat.at, cursor_left(&flat));
    Symbols *stretches = symbols_decode(rest, counts.stretches, NULL);
    if (!stretches)
        return NULL;
    symbols_free(code->stretches);
    code->stretches = stretches;
    return g_steal_pointer(&code);
}

static FunctionCode *expand(CodeExtent extent, Cursor frame)
{
    unsigned long long size_bytes = ZSTD_getFrameContentSize(frame.at, cursor_left(&frame));
    if (size_bytes > MAX_UNPACKED_BYTES)
        return NULL;
    g_autofree uint8_t *flat = g_malloc(size_bytes);
    if (ZSTD_decompress(flat, size_bytes, frame.at, cursor_left(&frame)) != size_bytes)
        return NULL;
    return unflatten(extent, cursor_over(flat, size_bytes));
}

FunctionCode *function_code_unpack(GBytes *packed, GError **error)
{
    CodeExtent extent = function_code_extent(packed);
    Cursor all = cursor_over(g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
    FunctionCode *code =
        extent.size_bytes ? expand(extent, cursor_after(all, sizeof extent)) : NULL;
    if (!code)
        fail(error, "its packed code is malformed; record again");
    return code;
}
