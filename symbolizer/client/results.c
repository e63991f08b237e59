#include "symbolizer/client/results.h"

#include "common/error.h"
#include "common/message.h"
#include "symbolizer/client/protocol.h"

enum {
    MAX_SEGMENTS = 256,
    MAX_IDENTITY_BYTES = 512,
    MAX_INLINE_DEPTH = 512,
    MAX_STRING_BYTES = 16 << 10,
};

static void *malformed(GError **error)
{
    fail(error, "the symbolizer's answer is malformed or past a limit");
    return NULL;
}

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

static GVariant *location_encode(const Location *location)
{
    GVariantBuilder frames;
    g_variant_builder_init(&frames, G_VARIANT_TYPE("a" WORKER_FRAME_TYPE));
    for (size_t i = 0; i < location->frames->len; i++) {
        const Frame *frame = &g_array_index(location->frames, Frame, i);
        g_variant_builder_add(&frames, "(^ay^ay^ayuubb)", message_optional(frame->function),
                              message_optional(frame->symbol), message_optional(frame->file),
                              frame->line, frame->function_line, frame->inlined, frame->own);
    }
    return g_variant_new(WORKER_LOCATION_TYPE, location->part, location->follows_body,
                         location->unoptimized, location->function_start, &frames);
}

GBytes *symbols_encode(const Symbols *symbols)
{
    GVariantBuilder locations;
    g_variant_builder_init(&locations, G_VARIANT_TYPE("a" WORKER_LOCATION_TYPE));
    for (size_t i = 0; i < symbols->locations->len; i++)
        g_variant_builder_add_value(&locations, location_encode(symbols->locations->pdata[i]));
    return encode(g_variant_new("(u^aya" WORKER_LOCATION_TYPE ")", symbols->level,
                                message_optional(symbols->missing_file), &locations));
}

static char *string_decode(const char *field)
{
    return *field ? g_strndup(field, strnlen(field, MAX_STRING_BYTES)) : NULL;
}

static Location *location_decode(GVariant *value)
{
    uint32_t part;
    gboolean follows_body, unoptimized, inlined, own;
    g_autoptr(Location) location = location_new();
    g_autoptr(GVariantIter) frames = NULL;
    g_variant_get(value, WORKER_LOCATION_TYPE, &part, &follows_body, &unoptimized,
                  &location->function_start, &frames);
    size_t count = g_variant_iter_n_children(frames);
    if (part > PART_RETURN || count == 0 || count > MAX_INLINE_DEPTH)
        return NULL;
    location->part = part;
    location->follows_body = follows_body;
    location->unoptimized = unoptimized;

    Frame frame;
    const char *function, *symbol, *file;
    while (g_variant_iter_next(frames, "(^&ay^&ay^&ayuubb)", &function, &symbol, &file, &frame.line,
                               &frame.function_line, &inlined, &own)) {
        frame.function = string_decode(function);
        frame.symbol = string_decode(symbol);
        frame.file = string_decode(file);
        frame.inlined = inlined;
        frame.own = own;
        g_array_append_val(location->frames, frame);
    }
    return g_steal_pointer(&location);
}

Symbols *symbols_decode(GBytes *bytes, size_t expected_count, GError **error)
{
    g_autoptr(GVariant) value = message_decode(bytes, WORKER_SYMBOLS_TYPE);
    if (!value)
        return malformed(error);

    uint32_t level;
    const char *missing_file;
    g_autoptr(GVariant) locations = NULL;
    g_variant_get(value, "(u^&ay@a" WORKER_LOCATION_TYPE ")", &level, &missing_file, &locations);
    if (level > SYMBOLS_LINES || g_variant_n_children(locations) != expected_count)
        return malformed(error);

    g_autoptr(Symbols) symbols = symbols_new();
    symbols->level = level;
    symbols->missing_file = string_decode(missing_file);
    for (size_t i = 0; i < expected_count; i++) {
        g_autoptr(GVariant) child = g_variant_get_child_value(locations, i);
        Location *location = location_decode(child);
        if (!location)
            return malformed(error);
        g_ptr_array_add(symbols->locations, location);
    }
    return g_steal_pointer(&symbols);
}
