#include "symbolizer/client/results.h"

#include "symbolizer/client/encoding.h"
#include "symbolizer/client/protocol.h"

enum {
    MAX_SEGMENTS = 256,
    MAX_IDENTITY_BYTES = 512,
    MAX_INLINE_DEPTH = 512,
};

/* Symbols are too many for GVariant, which takes 20 µs over each. They are the level and the
 * missing file, and then for each address a LocationHead, and for each of its frames a FrameHead,
 * function, symbol and file. */
typedef struct __attribute__((packed)) {
    uint64_t function_start;
    uint32_t frame_count;
    uint8_t part;
    uint8_t follows_body;
    uint8_t unoptimized;
} LocationHead;

typedef struct __attribute__((packed)) {
    uint32_t line;
    uint32_t function_line;
    uint8_t inlined;
    uint8_t own;
} FrameHead;

static GBytes *encode(GVariant *floating)
{
    g_autoptr(GVariant) value = g_variant_ref_sink(floating);
    return g_variant_get_data_as_bytes(value);
}

Description *description_new(void)
{
    Description *description = g_new0(Description, 1);
    description->segments = g_array_new(false, false, sizeof(CodeSegment));
    return description;
}

void description_free(Description *description)
{
    g_free(description->build_id);
    g_free(description->identity);
    g_array_unref(description->segments);
    g_free(description);
}

GBytes *description_encode(const Description *description)
{
    const GArray *segments = description->segments;
    return encode(g_variant_new("(bss@a(ttt))", description->recognized,
                                message_optional(description->build_id),
                                message_optional(description->identity),
                                g_variant_new_fixed_array(G_VARIANT_TYPE("(ttt)"), segments->data,
                                                          segments->len, sizeof(CodeSegment))));
}

Description *description_decode(GBytes *bytes, GError **error)
{
    g_autoptr(GVariant) value = message_decode(bytes, WORKER_DESCRIPTION_TYPE);
    if (!value)
        return malformed(error);

    gboolean recognized;
    const char *build_id, *identity;
    g_autoptr(GVariant) array = NULL;
    g_variant_get(value, "(b&s&s@a(ttt))", &recognized, &build_id, &identity, &array);
    size_t count;
    const CodeSegment *segments = g_variant_get_fixed_array(array, &count, sizeof *segments);
    if (count > MAX_SEGMENTS || strlen(build_id) + strlen(identity) > MAX_IDENTITY_BYTES)
        return malformed(error);

    Description *description = description_new();
    description->recognized = recognized;
    description->build_id = message_dup_optional(build_id);
    description->identity = message_dup_optional(identity);
    g_array_append_vals(description->segments, segments, count);
    return description;
}

static void location_encode(GString *bytes, const Location *location)
{
    const LocationHead head = {location->function_start, location->frames->len, location->part,
                               location->follows_body, location->unoptimized};
    g_string_append_len(bytes, (const char *)&head, sizeof head);
    for (size_t i = 0; i < location->frames->len; i++) {
        const Frame *frame = &g_array_index(location->frames, Frame, i);
        const FrameHead numbers = {frame->line, frame->function_line, frame->inlined, frame->own};
        g_string_append_len(bytes, (const char *)&numbers, sizeof numbers);
        string_encode(bytes, frame->function);
        string_encode(bytes, frame->symbol);
        string_encode(bytes, frame->file);
    }
}

GBytes *symbols_encode(const Symbols *symbols)
{
    GString *bytes = g_string_append_c(g_string_new(NULL), symbols->level);
    string_encode(bytes, symbols->missing_file);
    for (size_t i = 0; i < symbols->locations->len; i++)
        location_encode(bytes, symbols->locations->pdata[i]);
    return g_string_free_to_bytes(bytes);
}

/* Fails the cursor if it is malformed. */
static Location *location_decode(Cursor *cursor)
{
    LocationHead head = {0};
    cursor_copy(cursor, &head, sizeof head);
    if (head.part > PART_RETURN || head.frame_count == 0 || head.frame_count > MAX_INLINE_DEPTH)
        cursor_fail(cursor);

    Location *location = location_new();
    location->function_start = head.function_start;
    location->part = head.part;
    location->follows_body = head.follows_body;
    location->unoptimized = head.unoptimized;
    FrameHead numbers;
    for (size_t i = 0; i < head.frame_count && cursor_copy(cursor, &numbers, sizeof numbers); i++) {
        Frame frame = {.line = numbers.line,
                       .function_line = numbers.function_line,
                       .inlined = numbers.inlined,
                       .own = numbers.own};
        frame.function = string_decode(cursor);
        frame.symbol = string_decode(cursor);
        frame.file = string_decode(cursor);
        g_array_append_val(location->frames, frame);
    }
    return location;
}

Symbols *symbols_decode(GBytes *bytes, size_t expected_count, GError **error)
{
    Cursor cursor = cursor_over(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    g_autoptr(Symbols) symbols = symbols_new();
    symbols->level = cursor_u8(&cursor);
    symbols->missing_file = string_decode(&cursor);
    while (cursor_left(&cursor) > 0 && symbols->locations->len < expected_count)
        g_ptr_array_add(symbols->locations, location_decode(&cursor));
    if (cursor.failed || cursor_left(&cursor) > 0 || symbols->level > SYMBOLS_LINES ||
        symbols->locations->len != expected_count)
        return malformed(error);
    return g_steal_pointer(&symbols);
}
