#include "analysis/assembly.h"

#include "symbolizer/code/disassembly_x86_64.h"

static const ProfileModule *module_of(const Profile *profile, const ProfileLocation *location)
{
    return &g_array_index(profile->modules, ProfileModule, location->module);
}

static bool is_same_binary(const ProfileModule *one, const ProfileModule *other)
{
    return one->path == other->path && one->identity == other->identity;
}

/* A byte of the instruction that a location's time belongs to. */
static uint64_t charged_address(const ProfileLocation *location)
{
    return location->address - (location->role == ROLE_CALLER);
}

static bool has_subject(const Subject *subject, const ProfileLocation *location)
{
    for (uint32_t frame = location->innermost; frame <= location->outermost; frame++)
        if (subject->frames[frame])
            return true;
    return false;
}

static void function_free(void *pointer)
{
    AssemblyFunction *function = pointer;
    g_clear_pointer(&function->code, function_code_free);
    g_free(function->problem);
    g_array_unref(function->rows);
    g_free(function);
}

typedef struct {
    AssemblyFunction *function;
    uint32_t counted_until;
    uint32_t waits_counted_until;
} Tally;

/* `tallies` goes by the function's binary and start. */
static Tally *find_tally(GHashTable *tallies, GPtrArray *functions, const Profile *profile,
                         const ProfileLocation *location)
{
    const ProfileModule *module = module_of(profile, location);
    const char *name = profile_frame(profile, location->outermost)->function;
    g_autofree char *key = g_strdup_printf("%p %p %p %" G_GUINT64_FORMAT, module->path,
                                           module->identity, name, location->function_start);
    Tally *tally = g_hash_table_lookup(tallies, key);
    if (tally)
        return tally;
    tally = g_new0(Tally, 1);
    tally->function = g_new(AssemblyFunction, 1);
    *tally->function = (AssemblyFunction){
        .module = module,
        .function = name,
        .address = charged_address(location),
        .rows = g_array_new(false, false, sizeof(AssemblyRow)),
    };
    g_ptr_array_add(functions, tally->function);
    g_hash_table_insert(tallies, g_steal_pointer(&key), tally);
    return tally;
}

static int compare_functions(const void *one, const void *other)
{
    const AssemblyFunction *first = *(void *const *)one, *second = *(void *const *)other;
    return (first->subject_ns < second->subject_ns) - (first->subject_ns > second->subject_ns)
               ?: (first->wait_ns < second->wait_ns) - (first->wait_ns > second->wait_ns);
}

GPtrArray *assembly_functions(const CallTree *tree, const Subject *subject)
{
    const Profile *profile = tree->profile;
    GPtrArray *functions = g_ptr_array_new_with_free_func(function_free);
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree Tally **by_location = g_new0(Tally *, profile->locations->len);
    for (const CallTree *part = tree; part; part = part->waits) {
        for (uint32_t node = 1; node < part->count; node++) {
            const ProfileLocation *location = call_tree_location(part, node);
            if (!has_subject(subject, location))
                continue;
            uint32_t index = part->nodes[node].location;
            Tally *tally = by_location[index] ?: find_tally(tallies, functions, profile, location);
            by_location[index] = tally;
            if (part == tree)
                tally->function->subject_ns +=
                    call_tree_count_once(part, node, &tally->counted_until);
            else
                tally->function->wait_ns +=
                    call_tree_count_once(part, node, &tally->waits_counted_until);
        }
    }
    g_ptr_array_sort(functions, compare_functions);
    return functions;
}

static void add_rows(AssemblyFunction *function)
{
    const FunctionCode *code = function->code;
    Cursor bytes = cursor_over(code->bytes, code->extent.size_bytes);
    uint64_t address = code->extent.address, stretch_end = address;
    for (unsigned i = 0; i < code->stretch_sizes->len; i++) {
        stretch_end += g_array_index(code->stretch_sizes, uint32_t, i);
        while (address < stretch_end) {
            InstructionExtent instruction = disassembly_measure(bytes, address);
            const AssemblyRow row = {
                .address = address,
                .size_bytes = instruction.size_bytes,
                .target = function_code_target(code, instruction.target),
                .location = code->stretches->locations->pdata[i],
            };
            g_array_append_val(function->rows, row);
            cursor_bytes(&bytes, instruction.size_bytes);
            address += instruction.size_bytes;
        }
    }
}

static int compare_with_row(const void *wanted, const void *element)
{
    uint64_t address = *(const uint64_t *)wanted;
    const AssemblyRow *row = element;
    return address < row->address ? -1 : address >= row->address + row->size_bytes;
}

static void claim_locations(const AssemblyFunction *function, const Profile *profile,
                            AssemblyRow **by_location)
{
    for (uint32_t i = 1; i < profile->locations->len; i++) {
        const ProfileLocation *location = profile_location(profile, i);
        uint64_t address = charged_address(location);
        if (code_extent_holds(function->code->extent, address) && !by_location[i] &&
            is_same_binary(module_of(profile, location), function->module))
            by_location[i] = bsearch(&address, function->rows->data, function->rows->len,
                                     sizeof(AssemblyRow), compare_with_row);
    }
}

static void add_costs(const CallTree *tree, const Subject *subject, AssemblyRow **by_location)
{
    for (uint32_t node = 1; node < tree->count; node++) {
        AssemblyRow *row = by_location[tree->nodes[node].location];
        if (!row)
            continue;
        const ProfileLocation *location = call_tree_location(tree, node);
        row->total_ns += call_tree_count_once(tree, node, &row->counted_until);
        row->is_subject |= has_subject(subject, location);
        if (call_tree_has_waits(tree))
            continue;
        row->is_skid |= location->follows_body;
        row->is_return |= location->part == PART_RETURN;
    }
    for (uint32_t i = 1; i < tree->profile->locations->len; i++) {
        if (by_location[i]) {
            by_location[i]->self.samples += tree->self[i].samples;
            by_location[i]->self.weight_ns += tree->self[i].weight_ns;
        }
    }
}

static void add_waits(const CallTree *waits, const Subject *subject, AssemblyRow **by_location)
{
    for (uint32_t node = 1; node < waits->count; node++) {
        AssemblyRow *row = by_location[waits->nodes[node].location];
        if (!row)
            continue;
        row->wait_ns += call_tree_count_once(waits, node, &row->waits_counted_until);
        row->is_subject |= has_subject(subject, call_tree_location(waits, node));
    }
}

void assembly_fill(GPtrArray *functions, const CallTree *tree, const Subject *subject,
                   CodeLoader load, void *context)
{
    g_autofree AssemblyRow **by_location = g_new0(AssemblyRow *, tree->profile->locations->len);
    for (unsigned i = 0; i < functions->len; i++) {
        AssemblyFunction *function = functions->pdata[i];
        g_autoptr(GError) error = NULL;
        function->code = load(function->module, function->address, context, &error);
        if (function->code) {
            add_rows(function);
            claim_locations(function, tree->profile, by_location);
        } else {
            function->problem = g_strdup(error->message);
        }
    }
    add_costs(tree, subject, by_location);
    if (tree->waits)
        add_waits(tree->waits, subject, by_location);
}

const uint8_t *assembly_bytes(const AssemblyFunction *function, const AssemblyRow *row)
{
    return function->code->bytes + (row->address - function->code->extent.address);
}

char *assembly_text(const AssemblyFunction *function, const AssemblyRow *row)
{
    return disassembly_text(cursor_over(assembly_bytes(function, row), row->size_bytes),
                            row->address);
}
