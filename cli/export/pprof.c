/* pprof's profile.proto, gzipped. It needs only numbers and nested messages, so no library.
 *
 * Ids come from indices into the profile's arrays, and may not be 0. Addresses are those of the
 * file, which a mapping of the whole address space tells pprof not to adjust.
 */
#include "analysis/breakdown.h"
#include "analysis/names.h"
#include "analysis/wait_ends.h"
#include "cli/export/gzip.h"
#include "cli/export/writers.h"
#include "cli/weight.h"
#include "common/text.h"

enum {
    WIRE_NUMBER = 0,
    WIRE_BYTES = 2
};
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME = 9,
    PROFILE_DURATION,
    PROFILE_PERIOD_TYPE,
    PROFILE_PERIOD,
};
enum {
    SAMPLE_LOCATIONS = 1,
    SAMPLE_VALUE,
    SAMPLE_LABEL
};
enum {
    LOCATION_ID = 1,
    LOCATION_MAPPING,
    LOCATION_ADDRESS,
    LOCATION_LINE
};

/* A message whose fields are the numbers given, counting from 1. */
#define PUT_NUMBERS(message, field, ...)                                                           \
    put_numbers(message, field, (const uint64_t[]){__VA_ARGS__},                                   \
                G_N_ELEMENTS(((const uint64_t[]){__VA_ARGS__})))

typedef struct {
    const Profile *profile;
    const CallTree *tree;
    const Breakdown *functions;
    GString *message;
    GHashTable *strings; /* to their indices */
} Encoder;

static void put_varint(GString *message, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        g_string_append_c(message, (char)(number | 0x80));
    g_string_append_c(message, (char)number);
}

static void put_number(GString *message, unsigned field, uint64_t number)
{
    put_varint(message, field << 3 | WIRE_NUMBER);
    put_varint(message, number);
}

static void put_bytes(GString *message, unsigned field, const GString *bytes)
{
    put_varint(message, field << 3 | WIRE_BYTES);
    put_varint(message, bytes->len);
    g_string_append_len(message, bytes->str, (gssize)bytes->len);
}

static void put_numbers(GString *message, unsigned field, const uint64_t *numbers, size_t count)
{
    g_autoptr(GString) inner = g_string_new(NULL);
    for (size_t i = 0; i < count; i++)
        if (numbers[i])
            put_number(inner, i + 1, numbers[i]);
    put_bytes(message, field, inner);
}

/* Adds it to the string table if it is new. NULL is the empty string, which comes first. */
static uint64_t index_of(Encoder *encoder, const char *text)
{
    void *index = NULL;
    if (g_hash_table_lookup_extended(encoder->strings, text ?: "", NULL, &index))
        return GPOINTER_TO_UINT(index);
    g_autofree char *printable = text_printable(text ?: "");
    g_autoptr(GString) bytes = g_string_new(printable);
    put_bytes(encoder->message, PROFILE_STRING, bytes);
    unsigned count = g_hash_table_size(encoder->strings);
    g_hash_table_insert(encoder->strings, g_strdup(text ?: ""), GUINT_TO_POINTER(count));
    return count;
}

static void put_heading(Encoder *encoder, const Selection *selection)
{
    const Recording *recording = selection_recording(selection);
    GString *message = encoder->message;
    TimeRange covered = encoder->profile->covered;
    index_of(encoder, "");
    uint64_t type = index_of(encoder, weight_selected_type(selection));
    uint64_t unit = index_of(encoder, weight_unit(recording));
    uint64_t samples = index_of(encoder, "samples");
    PUT_NUMBERS(message, PROFILE_SAMPLE_TYPE, samples, index_of(encoder, "count"));
    PUT_NUMBERS(message, PROFILE_SAMPLE_TYPE, type, unit);
    PUT_NUMBERS(message, PROFILE_PERIOD_TYPE, type, unit);
    put_number(message, PROFILE_PERIOD,
               weight_states(selection) & STATES_CPU ? recording->period_ns : 1);
    put_number(message, PROFILE_TIME, covered.start_ns);
    put_number(message, PROFILE_DURATION, covered.end_ns - covered.start_ns);
}

static void put_mapping(Encoder *encoder, uint32_t index)
{
    const ProfileModule *module = &g_array_index(encoder->profile->modules, ProfileModule, index);
    uint64_t path = index_of(encoder, module->path), build_id = index_of(encoder, module->build_id);
    /* All that can be known is here, so pprof need not open the file, which may be another now. */
    const bool has_functions = true, has_files = true, has_lines = true, has_inline_frames = true;
    PUT_NUMBERS(encoder->message, PROFILE_MAPPING, index, 0, UINT64_MAX, 0, path, build_id,
                has_functions, has_files, has_lines, has_inline_frames);
}

/* pprof takes the first for the main program: here, that of the frame with the most own time. */
static void put_mappings(Encoder *encoder)
{
    const Profile *profile = encoder->profile;
    uint32_t hottest = 0;
    for (uint32_t i = 1; i < profile->frames->len; i++)
        if (!hottest || encoder->tree->own_ns[i] > encoder->tree->own_ns[hottest])
            hottest = i;
    uint32_t first = profile_location(profile, profile_frame(profile, hottest)->location)->module;
    g_autofree bool *sampled = g_new0(bool, profile->modules->len);
    for (uint32_t i = 1; i < encoder->tree->count; i++)
        sampled[call_tree_location(encoder->tree, i)->module] = true;
    if (first && sampled[first])
        put_mapping(encoder, first);
    for (uint32_t i = 1; i < profile->modules->len; i++)
        if (sampled[i] && i != first)
            put_mapping(encoder, i);
}

/* Ids are one more than rows. A line's file is its function's, so each file makes a function. */
static void put_functions(Encoder *encoder)
{
    for (uint32_t i = 0; i < encoder->functions->rows->len; i++) {
        const BreakdownRow *row = breakdown_row(encoder->functions, i);
        if (!row->cost.total_ns)
            continue;
        g_autofree char *short_name = name_of_frame(encoder->profile, row->example);
        uint64_t name = index_of(encoder, short_name);
        uint64_t symbol = index_of(encoder, row->example->symbol);
        PUT_NUMBERS(encoder->message, PROFILE_FUNCTION, i + 1, name, symbol,
                    index_of(encoder, row->place.file), row->example->function_line);
    }
}

static void put_locations(Encoder *encoder)
{
    const Profile *profile = encoder->profile;
    g_autofree bool *written = g_new0(bool, profile->locations->len);
    g_autoptr(GString) inner = g_string_new(NULL);
    for (uint32_t i = 1; i < encoder->tree->count; i++) {
        uint32_t index = encoder->tree->nodes[i].location;
        if (written[index])
            continue;
        written[index] = true;
        const ProfileLocation *location = profile_location(profile, index);
        bool after_call = location->role == ROLE_CALLER && location->address;
        put_number(g_string_truncate(inner, 0), LOCATION_ID, index + 1);
        put_number(inner, LOCATION_MAPPING, location->module);
        put_number(inner, LOCATION_ADDRESS, location->address - after_call);
        for (uint32_t frame = location->innermost; frame <= location->outermost; frame++)
            PUT_NUMBERS(inner, LOCATION_LINE, encoder->functions->row_of_frame[frame] + 1,
                        profile_frame(profile, frame)->line);
        put_bytes(encoder->message, PROFILE_LOCATION, inner);
    }
}

static void put_label(Encoder *encoder, GString *sample, const char *key, const char *text)
{
    if (text && *text) {
        uint64_t key_index = index_of(encoder, key);
        PUT_NUMBERS(sample, SAMPLE_LABEL, key_index, index_of(encoder, text));
    }
}

static void put_samples(Encoder *encoder)
{
    const Profile *profile = encoder->profile;
    const ProfileStack *stacks = (ProfileStack *)profile->stacks->data;
    g_autoptr(GString) sample = g_string_new(NULL);
    g_autoptr(GString) locations = g_string_new(NULL);
    g_auto(WaitEnds) ends = {.profile = profile};
    for (unsigned i = 0; i < profile->totals->len; i++) {
        const ProfileTotal *total = &g_array_index(profile->totals, ProfileTotal, i);
        g_string_truncate(locations, 0);
        for (uint32_t stack = wait_ends_stack(&ends, total); stack; stack = stacks[stack].callers)
            put_varint(locations, stacks[stack].location + 1);
        put_bytes(g_string_truncate(sample, 0), SAMPLE_LOCATIONS, locations);
        put_number(sample, SAMPLE_VALUE, total->samples);
        put_number(sample, SAMPLE_VALUE, total->weight_ns);
        put_label(encoder, sample, "comm", profile_thread(profile, total->thread)->comm);
        put_label(encoder, sample, "unit", profile_thread(profile, total->thread)->unit);
        if (call_tree_has_waits(encoder->tree))
            put_label(encoder, sample, "state", thread_state_name(total->state));
        put_bytes(encoder->message, PROFILE_SAMPLE, sample);
    }
}

void export_pprof(const Selection *selection, const SelectionOptions *options G_GNUC_UNUSED,
                  FILE *stream)
{
    g_autoptr(Breakdown) functions = breakdown_new(selection->tree, GROUP_FUNCTION_FILE);
    g_autoptr(GString) message = g_string_new(NULL);
    g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Encoder encoder = {selection->profile, selection->tree, functions, message, strings};
    put_heading(&encoder, selection);
    put_mappings(&encoder);
    put_functions(&encoder);
    put_locations(&encoder);
    put_samples(&encoder);
    g_autoptr(GBytes) packed = gzip_compress(message);
    fwrite(g_bytes_get_data(packed, NULL), 1, g_bytes_get_size(packed), stream);
}
