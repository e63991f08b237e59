/* Callgrind's format: the cost of each line, and of each call from it.
 *
 * Readers take a function's inclusive cost to be that of the calls into it. So a sample is in the
 * cost of only the outermost call of each function, and one root calls whatever begins a stack.
 */
#include "analysis/breakdown.h"
#include "analysis/names.h"
#include "cli/export/writers.h"
#include "cli/weight.h"
#include "common/text.h"
#include "common/version.h"

#include <inttypes.h>

/* Functions are rows of the breakdown, or one of these. */
#define ROOT_FUNCTION (UINT32_MAX - 1)
#define NO_FUNCTION UINT32_MAX

typedef struct {
    uint32_t function;
    uint32_t line;
    uint32_t callee; /* NO_FUNCTION for the line's own cost */
    int64_t weight_ns;
} Record;

typedef enum {
    NAME_OBJECT,
    NAME_FILE,
    NAME_FUNCTION,
    NAME_KINDS
} NameKind;

typedef struct {
    const Breakdown *functions;
    FILE *stream;
    const char *file;                /* of the function being written */
    GHashTable *numbers[NAME_KINDS]; /* of the names that have been spelled out */
} Writer;

static unsigned record_hash(const void *key)
{
    const Record *record = key;
    return (record->function * 0x9e3779b1 + record->line) * 0x9e3779b1 + record->callee;
}

static int compare_records(const void *left, const void *right)
{
    const Record *a = left, *b = right;
    return (a->function > b->function) - (a->function < b->function)
               ?: (a->line > b->line) - (a->line < b->line)
                  ?: (a->callee < b->callee) - (a->callee > b->callee);
}

static gboolean record_equal(const void *left, const void *right)
{
    return compare_records(left, right) == 0;
}

static void add_record(GHashTable *records, Record record)
{
    /* gprof2dot divides by the cost of calls. */
    if (!record.weight_ns)
        return;
    Record *known = g_hash_table_lookup(records, &record);
    if (known)
        known->weight_ns += record.weight_ns;
    else
        g_hash_table_add(records, g_memdup2(&record, sizeof record));
}

static Record record_at(const Breakdown *functions, uint32_t frame, int64_t weight_ns)
{
    uint32_t line = profile_frame(functions->tree->profile, frame)->line;
    return (Record){functions->row_of_frame[frame], line, NO_FUNCTION, weight_ns};
}

static GHashTable *sum_records(const Breakdown *functions)
{
    const CallTree *tree = functions->tree;
    GHashTable *records = g_hash_table_new_full(record_hash, record_equal, g_free, NULL);
    g_autofree uint32_t *counted_until = g_new0(uint32_t, functions->rows->len);
    for (uint32_t i = 1; i < tree->count; i++) {
        const CallNode *node = &tree->nodes[i];
        const ProfileLocation *location = call_tree_location(tree, i);
        uint32_t caller = call_tree_location(tree, node->parent)->innermost;
        Record call =
            node->parent ? record_at(functions, caller, 0) : (Record){ROOT_FUNCTION, 0, 0, 0};
        for (uint32_t frame = location->outermost + 1; frame-- > location->innermost;) {
            call.callee = functions->row_of_frame[frame];
            call.weight_ns = call_tree_count_once(tree, i, &counted_until[call.callee]);
            add_record(records, call);
            call = record_at(functions, frame, 0);
        }
        add_record(records, record_at(functions, location->innermost, node->self_ns));
    }
    return records;
}

/* "fn=(7) main" the first time, and then "fn=(7)". */
static void put_name(Writer *writer, const char *key, NameKind kind, const char *name)
{
    GHashTable *numbers = writer->numbers[kind];
    name = name ?: "???";
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(numbers, name));
    if (number) {
        fprintf(writer->stream, "%s=(%u)\n", key, number);
        return;
    }
    number = g_hash_table_size(numbers) + 1;
    g_hash_table_insert(numbers, g_strdup(name), GUINT_TO_POINTER(number));
    g_autofree char *printable = text_printable(name);
    fprintf(writer->stream, "%s=(%u) %s\n", key, number, printable);
}

/* Readers merge by name, so it is the full one: a template may call another instance of itself. */
static void put_function(Writer *writer, uint32_t function, bool called)
{
    Place place = function == ROOT_FUNCTION ? (Place){.function = "[all]"}
                                            : breakdown_row(writer->functions, function)->place;
    g_autofree char *unnamed = place.function ? NULL : name_of_unnamed(place.module);
    put_name(writer, called ? "cob" : "ob", NAME_OBJECT, place.module);
    /* callgrind_annotate shortens the paths in "fl" but not in "cfi", and then lists both. */
    if (!called || place.file != writer->file)
        put_name(writer, called ? "cfi" : "fl", NAME_FILE, place.file);
    if (!called)
        writer->file = place.file;
    put_name(writer, called ? "cfn" : "fn", NAME_FUNCTION, place.function ?: unnamed);
}

static void put_records(Writer *writer, const GList *records)
{
    uint32_t function = NO_FUNCTION;
    const Record *previous = NULL;
    for (; records && !ferror(writer->stream); records = records->next) {
        const Record *record = records->data;
        if (record->function != function) {
            fputc('\n', writer->stream);
            put_function(writer, function = record->function, false);
        }
        bool starts_line =
            !previous || previous->function != function || previous->line != record->line;
        previous = record;
        if (record->callee != NO_FUNCTION) {
            /* callgrind_annotate expects a cost of its own on each line that calls. */
            if (starts_line)
                fprintf(writer->stream, "%u 0\n", record->line);
            put_function(writer, record->callee, true);
            fprintf(writer->stream, "calls=%" PRId64 " %u\n",
                    call_tree_units_for(writer->functions->tree, record->weight_ns),
                    breakdown_row(writer->functions, record->callee)->example->function_line);
        }
        fprintf(writer->stream, "%u %" PRId64 "\n", record->line, record->weight_ns);
    }
}

static void put_heading(const Selection *selection, FILE *stream)
{
    const Recording *recording = selection_recording(selection);
    g_autofree char *command = text_printable(recording->command ?: "the always-on profile");
    g_autofree char *type = text_printable(weight_selected_type(selection));
    bool has_waits = weight_states(selection) != STATES_CPU;
    g_autofree char *event = !has_waits && recording_counts_time(recording)
                                 ? g_strdup("ns")
                                 : g_strconcat(type, has_waits ? "_ns" : "", NULL);
    fprintf(stream,
            "# callgrind format\nversion: 1\ncreator: profd " PROFD_VERSION "\ncmd: %s\n"
            "desc: Calls: numbers of %s, as calls were not counted\n"
            "positions: line\nevents: %s\nsummary: %" PRId64 "\n",
            command, call_tree_unit_name(selection->tree),
            g_strcanon(event, G_CSET_a_2_z G_CSET_DIGITS, '_'), selection->tree->weight_ns);
}

void export_callgrind(const Selection *selection, const SelectionOptions *options G_GNUC_UNUSED,
                      FILE *stream)
{
    g_autoptr(Breakdown) functions = breakdown_new(selection->tree, GROUP_FUNCTION_FILE);
    g_autoptr(GHashTable) records = sum_records(functions);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(records), compare_records);
    Writer writer = {.functions = functions, .stream = stream};
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        writer.numbers[kind] = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    put_heading(selection, stream);
    put_records(&writer, sorted);
    for (NameKind kind = 0; kind < NAME_KINDS; kind++)
        g_hash_table_unref(writer.numbers[kind]);
}
