#include "symbolizer/dwarf/line_table.h"

#include "symbolizer/paths.h"
#include "symbolizer/range_map.h"

#include <dwarf.h>

typedef struct {
    const char *name;
    uint64_t directory;
    char *path;
    bool is_system;
} PathEntry;

typedef struct {
    uint64_t address;
    uint32_t file;
    uint32_t line;
} Row;

typedef struct {
    uint32_t first_row;
    uint32_t end_row;
    uint32_t opening_line;
    uint32_t twin; /* another sequence for the same code, or 0 */
} Sequence;

struct LineTable {
    const DwarfSections *sections;
    const char *directory;
    size_t offset_size;
    uint8_t instruction_size;
    bool starts_as_statement;
    int8_t line_base;
    uint8_t line_range;
    uint8_t opcode_base;
    Cursor operand_counts;
    Cursor program;
    GArray *directories; /* of PathEntry */
    GArray *files;       /* of PathEntry */
    GArray *rows;
    GArray *sequences;
    GHashTable *starts;       /* while the program runs: an address to the first sequence there */
    RangeMap *sequence_index; /* NULL until the program has run */
    GArray *all_rows;         /* of LineRow; NULL until asked for */
};

/* Gives the text of a string, and puts a number in *number. */
static const char *read_form(const LineTable *table, Cursor *header, uint64_t form,
                             uint64_t *number)
{
    switch (form) {
    case DW_FORM_string:
        return cursor_string(header, PATH_MAX);
    case DW_FORM_strp:
    case DW_FORM_line_strp: {
        Cursor texts =
            table->sections->bytes[form == DW_FORM_strp ? SECTION_STR : SECTION_LINE_STR];
        texts = cursor_after(texts, cursor_unsigned(header, table->offset_size));
        return cursor_string(&texts, PATH_MAX);
    }
    case DW_FORM_udata:
        *number = cursor_uleb128(header);
        break;
    case DW_FORM_data1:
        *number = cursor_u8(header);
        break;
    case DW_FORM_data2:
        *number = cursor_unsigned(header, 2);
        break;
    case DW_FORM_data4:
        *number = cursor_u32(header);
        break;
    case DW_FORM_data8:
        *number = cursor_u64(header);
        break;
    case DW_FORM_data16:
        cursor_bytes(header, 16);
        break;
    case DW_FORM_block:
        cursor_bytes(header, cursor_uleb128(header));
        break;
    default:
        cursor_fail(header);
    }
    return NULL;
}

/* DWARF 5 describes the fields of its entries before it lists them. */
static void read_described_paths(const LineTable *table, Cursor *header, GArray *paths)
{
    uint64_t field_count = cursor_u8(header);
    Cursor description = *header;
    for (uint64_t i = 0; i < 2 * field_count; i++)
        cursor_uleb128(header);

    for (uint64_t left = cursor_uleb128(header); left > 0 && field_count > 0; left--) {
        PathEntry entry = {0};
        Cursor fields = description;
        for (uint64_t i = 0; i < field_count; i++) {
            uint64_t meaning = cursor_uleb128(&fields);
            uint64_t number = 0;
            const char *text = read_form(table, header, cursor_uleb128(&fields), &number);
            if (meaning == DW_LNCT_path)
                entry.name = text;
            else if (meaning == DW_LNCT_directory_index)
                entry.directory = number;
        }
        if (header->failed)
            return;
        g_array_append_val(paths, entry);
    }
}

/* NULL at the empty name that ends a list. */
static const char *read_listed_name(Cursor *header)
{
    const char *name = cursor_string(header, PATH_MAX);
    return name && *name ? name : NULL;
}

/* Before DWARF 5 both lists count from 1, and directory 0 is the compiler's. */
static void read_fixed_paths(LineTable *table, Cursor *header)
{
    PathEntry entry = {.name = table->directory};
    do
        g_array_append_val(table->directories, entry);
    while ((entry.name = read_listed_name(header)));

    g_array_set_size(table->files, 1);
    while ((entry.name = read_listed_name(header))) {
        entry.directory = cursor_uleb128(header);
        cursor_uleb128(header); /* time */
        cursor_uleb128(header); /* size */
        g_array_append_val(table->files, entry);
    }
}

static void read_header(LineTable *table, Cursor section)
{
    uint64_t size = cursor_u32(&section);
    table->offset_size = size == UINT32_MAX ? 8 : 4;
    Cursor unit = cursor_take(&section, size == UINT32_MAX ? cursor_u64(&section) : size);
    uint64_t version = cursor_unsigned(&unit, 2);
    if (version < 2 || version > 5)
        return;
    if (version == 5)
        cursor_bytes(&unit, 2); /* sizes of an address and a segment */
    Cursor header = cursor_take(&unit, cursor_unsigned(&unit, table->offset_size));

    table->instruction_size = cursor_u8(&header);
    cursor_bytes(&header, version >= 4); /* operations in an instruction */
    table->starts_as_statement = cursor_u8(&header);
    table->line_base = cursor_u8(&header);
    table->line_range = cursor_u8(&header);
    table->opcode_base = cursor_u8(&header);
    table->operand_counts = cursor_take(&header, table->opcode_base - 1);
    if (version == 5) {
        read_described_paths(table, &header, table->directories);
        read_described_paths(table, &header, table->files);
    } else {
        read_fixed_paths(table, &header);
    }
    if (!header.failed && table->line_range > 0)
        table->program = unit;
}

LineTable *line_table_new(const DwarfSections *sections, uint64_t offset, const char *directory)
{
    LineTable *table = g_new0(LineTable, 1);
    table->sections = sections;
    table->directory = directory;
    table->directories = g_array_new(false, true, sizeof(PathEntry));
    table->files = g_array_new(false, true, sizeof(PathEntry));
    table->rows = g_array_new(false, false, sizeof(Row));
    table->sequences = g_array_new(false, false, sizeof(Sequence));
    read_header(table, cursor_after(sections->bytes[SECTION_LINE], offset));
    return table;
}

void line_table_free(LineTable *table)
{
    for (size_t i = 0; i < table->files->len; i++)
        g_free(g_array_index(table->files, PathEntry, i).path);
    g_array_unref(table->directories);
    g_array_unref(table->files);
    g_array_unref(table->rows);
    g_array_unref(table->sequences);
    g_clear_pointer(&table->sequence_index, range_map_free);
    g_clear_pointer(&table->all_rows, g_array_unref);
    g_free(table);
}

SourceFile line_table_file(LineTable *table, uint64_t index)
{
    PathEntry *file =
        index < table->files->len ? &g_array_index(table->files, PathEntry, index) : NULL;
    if (!file || !file->name || !*file->name || file->directory >= table->directories->len)
        return (SourceFile){0};
    if (!file->path) {
        const PathEntry *directories = (const PathEntry *)table->directories->data;
        g_autofree char *near = path_join(directories[file->directory].name, file->name);
        g_autofree char *full = path_join(file->directory ? directories[0].name : NULL, near);
        file->path = path_normalize(full);
        file->is_system = path_is_system_source(file->path);
    }
    return (SourceFile){file->path, file->is_system};
}

static void end_sequence(LineTable *table, uint64_t end_address, uint32_t opening_line)
{
    GArray *sequences = table->sequences;
    Sequence sequence = {.end_row = table->rows->len, .opening_line = opening_line};
    if (sequences->len > 0)
        sequence.first_row = g_array_index(sequences, Sequence, sequences->len - 1).end_row;
    if (sequence.first_row == sequence.end_row)
        return;
    Range range = {g_array_index(table->rows, Row, sequence.first_row).address, end_address};
    void *first;
    if (g_hash_table_lookup_extended(table->starts, GSIZE_TO_POINTER(range.start), NULL, &first)) {
        uint32_t *twin = &g_array_index(sequences, Sequence, GPOINTER_TO_UINT(first)).twin;
        sequence.twin = *twin;
        *twin = sequences->len;
    } else {
        g_hash_table_insert(table->starts, GSIZE_TO_POINTER(range.start),
                            GUINT_TO_POINTER(sequences->len));
    }
    range_map_add(table->sequence_index, range, sequences->len);
    g_array_append_val(sequences, sequence);
}

typedef struct {
    Row row;
    uint32_t column;
    bool statement_is_negated;
    bool has_ended;
    bool live; /* the sequence has an address, and the linker kept its code */
    bool has_rows;
    uint32_t opening_line;
} Machine;

static const Machine initial_machine = {.row = {.file = 1, .line = 1}};

static void run_extended_opcode(Cursor *program, Machine *machine)
{
    Cursor operands = cursor_take(program, cursor_uleb128(program));
    uint64_t opcode = cursor_u8(&operands);
    if (opcode == DW_LNE_set_address) {
        machine->row.address = cursor_unsigned(&operands, MIN(cursor_left(&operands), 8));
        machine->live = !address_is_discarded(machine->row.address);
    } else if (opcode == DW_LNE_end_sequence) {
        machine->has_ended = true;
    }
}

/* Whether the opcode adds a row. */
static bool run_opcode(const LineTable *table, Cursor *program, Machine *machine)
{
    Row *row = &machine->row;
    unsigned opcode = cursor_u8(program);
    if (opcode >= table->opcode_base) {
        unsigned step = opcode - table->opcode_base;
        row->address += step / table->line_range * table->instruction_size;
        row->line += table->line_base + step % table->line_range;
        return true;
    }
    switch (opcode) {
    case 0:
        run_extended_opcode(program, machine);
        break;
    case DW_LNS_copy:
        return true;
    case DW_LNS_advance_pc:
        row->address += cursor_uleb128(program) * table->instruction_size;
        break;
    case DW_LNS_advance_line:
        row->line += (uint32_t)cursor_sleb128(program);
        break;
    case DW_LNS_set_file:
        row->file = cursor_uleb128(program);
        break;
    case DW_LNS_set_column:
        machine->column = cursor_uleb128(program);
        break;
    case DW_LNS_negate_stmt:
        machine->statement_is_negated = !machine->statement_is_negated;
        break;
    case DW_LNS_const_add_pc:
        row->address += (255 - table->opcode_base) / table->line_range * table->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        row->address += cursor_unsigned(program, 2);
        break;
    default:
        for (unsigned i = 0; i < table->operand_counts.at[opcode - 1]; i++)
            cursor_uleb128(program);
    }
    return false;
}

/* Optimized code has several rows at most addresses, and the last describes the instruction. */
static void add_row(LineTable *table, Machine *machine)
{
    GArray *rows = table->rows;
    Row *last = machine->has_rows ? &g_array_index(rows, Row, rows->len - 1) : NULL;
    if (last && last->address == machine->row.address)
        *last = machine->row;
    else if (!last || last->line != machine->row.line || last->file != machine->row.file)
        g_array_append_val(rows, machine->row);
    if (!machine->has_rows)
        machine->opening_line = machine->row.line;
    machine->has_rows = true;
}

static void run_program(LineTable *table)
{
    table->starts = g_hash_table_new(NULL, NULL);
    table->sequence_index = range_map_new(LOWEST_VALUE_WINS);
    Machine machine = initial_machine;
    for (Cursor program = table->program; cursor_left(&program) > 0;) {
        if (run_opcode(table, &program, &machine) && machine.live)
            add_row(table, &machine);
        if (machine.has_ended) {
            end_sequence(table, machine.row.address, machine.opening_line);
            machine = initial_machine;
        }
    }
    g_clear_pointer(&table->starts, g_hash_table_unref);
}

/* Functions that a linker folded keep a sequence each. A function's own opens at its declaration,
 * or soon after. */
static Sequence choose_twin(const LineTable *table, uint32_t index, uint32_t function_line)
{
    Sequence best = g_array_index(table->sequences, Sequence, index);
    for (Sequence other = best; other.twin;) {
        other = g_array_index(table->sequences, Sequence, other.twin);
        if (other.opening_line - function_line < best.opening_line - function_line)
            best = other;
    }
    return best;
}

SourceLine line_table_find(LineTable *table, uint64_t address, uint32_t function_line)
{
    if (!table->sequence_index)
        run_program(table);
    const RangeEntry *entry = range_map_find(table->sequence_index, address);
    if (!entry)
        return (SourceLine){0};

    const Row *rows = (const Row *)table->rows->data;
    Sequence sequence = choose_twin(table, entry->value, function_line);
    size_t low = sequence.first_row;
    for (size_t high = sequence.end_row; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (rows[middle].address <= address)
            low = middle;
        else
            high = middle;
    }
    return (SourceLine){.file = line_table_file(table, rows[low].file), .line = rows[low].line};
}

size_t line_table_file_count(const LineTable *table)
{
    return table->files->len;
}

static int compare_rows(const void *left, const void *right)
{
    uint64_t a = ((const LineRow *)left)->address, b = ((const LineRow *)right)->address;
    return (a > b) - (a < b);
}

/* Rows at a sequence's very end describe no instruction. Of sequences for one code, one stays. */
static void trim_sequence(GArray *rows, size_t first, uint64_t end_address, GHashTable *starts)
{
    const LineRow *all = (const LineRow *)rows->data;
    size_t end = rows->len;
    while (end > first && all[end - 1].address >= end_address)
        end--;
    if (end > first && !g_hash_table_add(starts, GSIZE_TO_POINTER(all[first].address)))
        end = first;
    g_array_set_size(rows, end);
}

const GArray *line_table_rows(LineTable *table)
{
    if (table->all_rows)
        return table->all_rows;
    GArray *rows = table->all_rows = g_array_new(false, false, sizeof(LineRow));
    g_autoptr(GHashTable) starts = g_hash_table_new(NULL, NULL);
    Machine machine = initial_machine;
    size_t first = 0;
    for (Cursor program = table->program; cursor_left(&program) > 0;) {
        if (run_opcode(table, &program, &machine) && machine.live) {
            LineRow row = {
                machine.row.address,
                {line_table_file(table, machine.row.file), machine.row.line, machine.column},
                table->starts_as_statement != machine.statement_is_negated};
            g_array_append_val(rows, row);
        }
        if (machine.has_ended) {
            trim_sequence(rows, first, machine.row.address, starts);
            first = rows->len;
            machine = initial_machine;
        }
    }
    g_array_sort(rows, compare_rows);
    return rows;
}
