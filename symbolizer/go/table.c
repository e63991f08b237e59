#include "symbolizer/go/table.h"

#include "symbolizer/go/locate.h"

enum {
    MAX_STRING_BYTES = 4096,
    MAX_INLINE_DEPTH = 128
};

/* The 32-bit fields of a function's record. Go 1.20 put the start line before the flags. */
enum {
    FIELD_NAME = 1,
    FIELD_FRAME_SIZES = 4,
    FIELD_FILES = 5,
    FIELD_LINES = 6,
    FIELD_VALUE_TABLE_COUNT = 7,
    FIELD_UNIT = 8,
    FIELD_START_LINE = 9,
    FIELD_FLAGS = 9,
};

enum {
    FLAG_OUTERMOST = 1 << 8,
    FLAG_WRITES_STACK_POINTER = 2 << 8,
    DATA_COUNT_SHIFT = 24
};

/* After the flags come the offsets of more value tables, and then those of other data. */
enum {
    VALUE_TABLE_INLINE_INDEXES = 2,
    DATA_INLINE_TREE = 3
};

struct GoTable {
    const Image *image;
    GoPlaces places;
    size_t count;
    Cursor names;
    Cursor units; /* for each compilation unit, offsets into `files` */
    Cursor files;
    Cursor values;
    Cursor functions; /* count + 1 pairs of a code offset and a record's offset; then the records */
};

static uint32_t word_at(Cursor words, uint64_t index)
{
    Cursor word = cursor_after(words, 4 * index);
    return cursor_u32(&word);
}

static const char *string_at(Cursor strings, uint32_t offset)
{
    Cursor string = cursor_after(strings, offset);
    return cursor_string(&string, MAX_STRING_BYTES);
}

static uint64_t function_start(const GoTable *table, size_t index)
{
    return table->places.text + word_at(table->functions, 2 * index);
}

static bool functions_are_valid(const GoTable *table)
{
    if (table->count == 0 || table->count >= cursor_left(&table->functions) / 8)
        return false;
    for (size_t i = 0; i < table->count; i++)
        if (function_start(table, i) > function_start(table, i + 1))
            return false;
    Cursor code = image_at(table->image, function_start(table, 0));
    return function_start(table, table->count) - function_start(table, 0) <= cursor_left(&code);
}

GoTable *go_table_new(Image *image)
{
    GoTable table = {.image = image};
    if (!go_locate(image, &table.places))
        return NULL;
    Cursor whole = image_at(image, table.places.address), header = cursor_after(whole, 8);
    table.count = cursor_u64(&header);
    cursor_bytes(&header, 16); /* the number of files, and the start of the text */
    table.names = cursor_after(whole, cursor_u64(&header));
    table.units = cursor_after(whole, cursor_u64(&header));
    table.files = cursor_after(whole, cursor_u64(&header));
    table.values = cursor_after(whole, cursor_u64(&header));
    table.functions = cursor_after(whole, cursor_u64(&header));
    return !header.failed && functions_are_valid(&table) ? g_memdup2(&table, sizeof table) : NULL;
}

void go_table_free(GoTable *table)
{
    g_free(table);
}

size_t go_table_count(const GoTable *table)
{
    return table->count;
}

/* The flags and what follows them. */
static Cursor record_tail(const GoTable *table, const GoFunction *function)
{
    return cursor_after(function->record, 4 * (FIELD_FLAGS + table->places.is_from_1_20));
}

bool go_table_function(const GoTable *table, size_t index, GoFunction *function)
{
    function->start = function_start(table, index);
    function->end = function_start(table, index + 1);
    function->record = cursor_after(table->functions, word_at(table->functions, 2 * index + 1));
    const char *name = string_at(table->names, word_at(function->record, FIELD_NAME));
    function->name = name ? name : "";
    Cursor tail = record_tail(table, function);
    uint32_t flags = cursor_u32(&tail);
    function->is_outermost = flags & FLAG_OUTERMOST;
    function->writes_stack_pointer = flags & FLAG_WRITES_STACK_POINTER;
    return !tail.failed && word_at(function->record, 0) == function->start - table->places.text;
}

static GoValues values_at(const GoTable *table, const GoFunction *function, uint32_t offset)
{
    Cursor changes = offset != 0 ? cursor_after(table->values, offset) : cursor_over(NULL, 0);
    return (GoValues){function->start, function->start, -1, function->end, changes};
}

GoValues go_frame_sizes(const GoTable *table, const GoFunction *function)
{
    return values_at(table, function, word_at(function->record, FIELD_FRAME_SIZES));
}

bool go_values_next(GoValues *values)
{
    bool is_first = values->start == values->end;
    uint32_t zigzag = cursor_uleb128(&values->changes);
    if (zigzag == 0 && !is_first)
        return false;
    uint64_t size_bytes = cursor_uleb128(&values->changes);
    if (size_bytes == 0 || size_bytes > values->limit - values->end)
        return false;
    values->value = (int32_t)((uint32_t)values->value + (zigzag >> 1 ^ -(zigzag & 1)));
    values->start = values->end;
    values->end += size_bytes;
    return true;
}

/* -1 if there is none. */
static int32_t value_at(const GoTable *table, const GoFunction *function, uint32_t offset,
                        uint64_t address)
{
    GoValues values = values_at(table, function, offset);
    while (go_values_next(&values))
        if (address >= values.start && address < values.end)
            return values.value;
    return -1;
}

bool go_table_find(const GoTable *table, uint64_t address, GoFunction *function)
{
    size_t low = 0, high = table->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(function_start(table, middle) <= address ? &low : &high) = middle;
    }
    return go_table_function(table, low, function) && address >= function->start &&
           address < function->end;
}

/* One node of a function's inline tree. */
typedef struct {
    const char *name;
    uint64_t call_address; /* an instruction that has the call's own line */
    uint32_t start_line;
} InlinedCall;

static int32_t inline_index(const GoTable *table, const GoFunction *function, uint64_t address)
{
    if (word_at(function->record, FIELD_VALUE_TABLE_COUNT) <= VALUE_TABLE_INLINE_INDEXES)
        return -1;
    uint32_t offset = word_at(record_tail(table, function), 1 + VALUE_TABLE_INLINE_INDEXES);
    return value_at(table, function, offset, address);
}

static bool read_inlined_call(const GoTable *table, const GoFunction *function, int32_t index,
                              InlinedCall *call)
{
    Cursor tail = record_tail(table, function);
    uint64_t value_table_count = word_at(function->record, FIELD_VALUE_TABLE_COUNT);
    uint32_t tree = word_at(tail, 1 + value_table_count + DATA_INLINE_TREE);
    if (word_at(tail, 0) >> DATA_COUNT_SHIFT <= DATA_INLINE_TREE || tree == UINT32_MAX ||
        table->places.data == 0)
        return false;

    bool is_new = table->places.is_from_1_20;
    Cursor node = image_at(table->image, table->places.data + tree);
    cursor_bytes(&node, is_new ? 16 * (uint64_t)index + 4 : 20 * (uint64_t)index + 12);
    call->name = string_at(table->names, cursor_u32(&node));
    call->call_address = function->start + cursor_u32(&node);
    call->start_line = is_new ? cursor_u32(&node) : 0;
    return !node.failed && call->name && call->call_address < function->end;
}

static Frame frame_at(const GoTable *table, const GoFunction *function, uint64_t address)
{
    int32_t file = value_at(table, function, word_at(function->record, FIELD_FILES), address);
    int32_t line = value_at(table, function, word_at(function->record, FIELD_LINES), address);
    Cursor unit =
        cursor_after(table->units, 4 * ((uint64_t)word_at(function->record, FIELD_UNIT) + file));
    const char *path = file >= 0 && line > 0 ? string_at(table->files, cursor_u32(&unit)) : NULL;
    return path && !unit.failed ? (Frame){.file = g_strdup(path), .line = line} : (Frame){0};
}

/* Appends the inlined frames, and moves `address` to the outermost call. */
static bool append_inlined_frames(const GoTable *table, const GoFunction *function,
                                  uint64_t *address, GArray *frames)
{
    for (int32_t index; (index = inline_index(table, function, *address)) >= 0;) {
        InlinedCall call;
        if (frames->len == MAX_INLINE_DEPTH || !read_inlined_call(table, function, index, &call))
            return false;
        Frame frame = frame_at(table, function, *address);
        frame.function = g_strdup(call.name);
        frame.function_line = call.start_line;
        frame.inlined = true;
        g_array_append_val(frames, frame);
        *address = call.call_address;
    }
    return true;
}

bool go_table_lookup(const GoTable *table, uint64_t address, Location *location)
{
    GoFunction function;
    /* C code can lie between Go's functions, and has no frame sizes. */
    if (!go_table_find(table, address, &function) || function.name[0] == '\0' ||
        value_at(table, &function, word_at(function.record, FIELD_FRAME_SIZES), address) < 0)
        return false;

    location->function_start = function.start;
    Frame frame = {0};
    if (append_inlined_frames(table, &function, &address, location->frames))
        frame = frame_at(table, &function, address);
    else
        g_array_set_size(location->frames, 0);
    frame.function = g_strdup(function.name);
    frame.symbol = g_strdup(function.name);
    if (table->places.is_from_1_20 && frame.file)
        frame.function_line = word_at(function.record, FIELD_START_LINE);
    g_array_append_val(location->frames, frame);
    return true;
}
