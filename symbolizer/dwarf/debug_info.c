#include "symbolizer/dwarf/debug_info.h"

#include "symbolizer/dwarf/split.h"
#include "symbolizer/dwarf/unit.h"
#include "symbolizer/names.h"
#include "symbolizer/paths.h"

#include <dwarf.h>

/* Damaged references can form a loop. */
#define REFERENCES_MAX 32

/* A skeleton and its split unit share one of these. */
typedef struct {
    Unit *unit;
    LineTable *lines;
    GPtrArray *bodies; /* NULL until asked for */
} OpenUnit;

/* What is the same wherever a function is inlined. */
typedef struct {
    char *name;
    const char *symbol;
    bool name_is_bare;
    bool is_implicit;
    bool is_wrapper;
    SourceLine declaration;
} Function;

struct DebugInfo {
    DwarfImage *image;
    ElfFile *supplement_file;
    DwarfImage *supplement;
    SplitUnits *split_units;
    GArray *roots; /* of Dwarf_Die */
    RangeMap *root_index;
    GPtrArray *open_units;
    GHashTable *units;     /* Dwarf_CU to OpenUnit */
    GHashTable *functions; /* an entry's place in memory, to Function */
};

static void open_unit_free(OpenUnit *open)
{
    g_clear_pointer(&open->bodies, g_ptr_array_unref);
    unit_free(open->unit);
    line_table_free(open->lines);
    g_free(open);
}

static void function_free(Function *function)
{
    g_free(function->name);
    g_free(function);
}

static DwarfImage *open_image(ElfFile *file)
{
    DwarfSections sections = dwarf_sections_read(file, "");
    /* libdw refuses a dwz file that has only strings, unless it sees one of its main sections. */
    if (cursor_left(&sections.bytes[SECTION_LINE]) == 0)
        sections.bytes[SECTION_LINE] = cursor_over("", 1);
    return dwarf_image_new(file, &sections);
}

static void index_roots(DebugInfo *info)
{
    Dwarf_CU *unit = NULL;
    uint8_t type;
    Dwarf_Die root;
    while (dwarf_get_units(info->image->dwarf, unit, &unit, NULL, &type, &root, NULL) == 0) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        entry_add_ranges(&root, info->root_index, info->roots->len);
        g_array_append_val(info->roots, root);
    }
}

DebugInfo *debug_info_new(ElfFile *file, Companions *companions)
{
    DwarfImage *image = open_image(file);
    if (!image)
        return NULL;
    DebugInfo *info = g_new0(DebugInfo, 1);
    info->image = image;
    info->supplement_file = companions_open_supplement(companions, file);
    info->supplement = info->supplement_file ? open_image(info->supplement_file) : NULL;
    if (info->supplement)
        dwarf_setalt(image->dwarf, info->supplement->dwarf);
    info->split_units = split_units_new(image, companions);
    info->roots = g_array_new(false, false, sizeof(Dwarf_Die));
    info->root_index = range_map_new(LOWEST_VALUE_WINS);
    info->open_units = g_ptr_array_new_with_free_func((GDestroyNotify)open_unit_free);
    info->units = g_hash_table_new(NULL, NULL);
    info->functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)function_free);
    index_roots(info);
    return info;
}

void debug_info_free(DebugInfo *info)
{
    g_hash_table_unref(info->functions);
    g_hash_table_unref(info->units);
    g_ptr_array_unref(info->open_units);
    range_map_free(info->root_index);
    g_array_unref(info->roots);
    split_units_free(info->split_units);
    dwarf_image_free(info->image);
    g_clear_pointer(&info->supplement, dwarf_image_free);
    g_clear_pointer(&info->supplement_file, elf_file_free);
    g_free(info);
}

static LineTable *open_lines(const DebugInfo *info, Dwarf_Die *root)
{
    Dwarf *owner = dwarf_cu_getdwarf(root->cu);
    bool supplied = info->supplement && owner == info->supplement->dwarf;
    const DwarfImage *image = supplied ? info->supplement : info->image;
    bool has_lines = owner == image->dwarf && dwarf_hasattr(root, DW_AT_stmt_list);
    return line_table_new(&image->sections,
                          has_lines ? entry_number(root, DW_AT_stmt_list) : UINT64_MAX,
                          entry_text(root, DW_AT_comp_dir));
}

static OpenUnit *open_unit(DebugInfo *info, Dwarf_CU *key)
{
    OpenUnit *open = g_hash_table_lookup(info->units, key);
    if (open)
        return open;
    uint8_t type = 0;
    Dwarf_Die root = {0};
    dwarf_cu_info(key, NULL, &type, &root, NULL, NULL, NULL, NULL);

    open = g_new0(OpenUnit, 1);
    open->lines = open_lines(info, &root);
    Dwarf_Die split_root;
    const DwarfImage *split =
        type == DW_UT_skeleton ? split_units_find(info->split_units, &root, &split_root) : NULL;
    open->unit = split ? unit_new_split(&split_root, split, &root) : unit_new(&root);
    if (split)
        g_hash_table_insert(info->units, split_root.cu, open);
    g_hash_table_insert(info->units, key, open);
    g_ptr_array_add(info->open_units, open);
    return open;
}

/* libdw 0.188 looks for DWARF 5's references to a supplement in the wrong file. */
static bool resolve_reference(Dwarf_Attribute *reference, Dwarf_Die *target)
{
    if (reference->form != DW_FORM_ref_sup4 && reference->form != DW_FORM_ref_sup8)
        return dwarf_formref_die(reference, target);
    Cursor value = cursor_over(reference->valp, reference->form == DW_FORM_ref_sup4 ? 4 : 8);
    return dwarf_offdie(dwarf_getalt(dwarf_cu_getdwarf(reference->cu)),
                        cursor_unsigned(&value, cursor_left(&value)), target);
}

static bool follow(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Die target;
    if (!dwarf_attr(entry, name, &attribute) || !resolve_reference(&attribute, &target))
        return false;
    *entry = target;
    return true;
}

static bool follow_origin(Dwarf_Die *entry)
{
    return follow(entry, DW_AT_abstract_origin) || follow(entry, DW_AT_specification);
}

static const Function *describe(DebugInfo *info, Dwarf_Die entry, int depth);

/* gcc gives a lambda's type no name, or the same name as its neighbours, so its line stands in. */
static char *scope_name(Dwarf_Die *scope, const char *member)
{
    const char *name = entry_text(scope, DW_AT_name);
    if (name && !g_str_has_prefix(name, "<lambda") && !g_str_has_prefix(name, "._anon"))
        return g_strdup(name);
    if (dwarf_tag(scope) == DW_TAG_namespace)
        return g_strdup("(anonymous namespace)");
    if (!name && !g_str_has_prefix(member, "operator()") && !strstr(member, "<lambda>"))
        return g_strdup("{unnamed type}");
    uint64_t line = entry_number(scope, DW_AT_decl_line);
    return line ? g_strdup_printf("{lambda:%" G_GUINT64_FORMAT "}", line) : g_strdup("{lambda}");
}

static char *qualify(DebugInfo *info, Dwarf_Die declaration, const char *name, int depth)
{
    GString *text = g_string_new(name);
    Dwarf_Die scope = declaration;
    while (depth++ < REFERENCES_MAX &&
           unit_find_parent(open_unit(info, scope.cu)->unit, &scope, &scope)) {
        if (dwarf_tag(&scope) == DW_TAG_subprogram) {
            const char *outer = describe(info, scope, depth)->name;
            if (outer)
                g_string_prepend(g_string_prepend(text, "::"), outer);
            break;
        }
        /* A nested class that is defined outside its parent. */
        follow(&scope, DW_AT_specification);
        g_autofree char *outer = scope_name(&scope, text->str);
        g_string_prepend(g_string_prepend(text, "::"), outer);
    }
    return name_cut(g_string_free(text, false));
}

/* Each attribute comes from the first entry that has it, from definition towards declaration. */
static void read_function(DebugInfo *info, Dwarf_Die entry, Function *function, int depth)
{
    const char *name = NULL;
    bool artificial = false;
    bool is_external = false;
    bool is_method = false;
    int steps = 0;
    do {
        if (!name)
            name = entry_text(&entry, DW_AT_name);
        if (!function->symbol)
            function->symbol = entry_text(&entry, DW_AT_linkage_name);
        if (!function->symbol)
            function->symbol = entry_text(&entry, DW_AT_MIPS_linkage_name);
        if (!function->declaration.line)
            function->declaration.line = entry_number(&entry, DW_AT_decl_line);
        if (!function->declaration.column)
            function->declaration.column = entry_number(&entry, DW_AT_decl_column);
        if (!function->declaration.file.path && dwarf_hasattr(&entry, DW_AT_decl_file))
            function->declaration.file = line_table_file(open_unit(info, entry.cu)->lines,
                                                         entry_number(&entry, DW_AT_decl_file));
        artificial |= dwarf_hasattr(&entry, DW_AT_artificial);
        is_external |= dwarf_hasattr(&entry, DW_AT_external);
        is_method |= dwarf_hasattr(&entry, DW_AT_object_pointer);
    } while (++steps < REFERENCES_MAX && follow_origin(&entry));

    /* gcc also calls the body of a lambda artificial. */
    function->is_implicit =
        artificial && is_method && name && !g_str_has_prefix(name, "operator()");
    function->is_wrapper = artificial && is_external && !is_method &&
                           function->declaration.file.is_system &&
                           !(function->symbol && g_str_has_prefix(function->symbol, "_Z"));
    function->name = function->symbol ? name_demangle(function->symbol) : NULL;
    if (!function->name && name) {
        g_autofree char *plain = name_of_symbol(name);
        /* gcc's name for an OpenMP region already starts with that of the function around it. */
        function->name =
            strstr(plain, "._omp_fn.") ? g_strdup(plain) : qualify(info, entry, plain, depth);
        function->name_is_bare = g_str_equal(function->name, plain);
    }
}

static const Function *describe(DebugInfo *info, Dwarf_Die entry, int depth)
{
    follow(&entry, DW_AT_abstract_origin);
    Function *function = g_hash_table_lookup(info->functions, entry.addr);
    if (!function) {
        function = g_new0(Function, 1);
        g_hash_table_insert(info->functions, entry.addr, function);
        read_function(info, entry, function, depth);
    }
    return function;
}

static SourceFrame frame_at(const Function *function, SourceLine place)
{
    const char *declared_in = function->declaration.file.path;
    bool same_file = declared_in && g_strcmp0(declared_in, place.file.path) == 0;
    return (SourceFrame){
        .function = function->name,
        .symbol = function->symbol,
        .name_is_bare = function->name_is_bare,
        .is_implicit = function->is_implicit,
        .place = place,
        .function_line = same_file ? function->declaration.line : 0,
    };
}

static SourceLine place_of_call(const OpenUnit *open, Dwarf_Die *entry)
{
    SourceLine place = {.line = entry_number(entry, DW_AT_call_line),
                        .column = entry_number(entry, DW_AT_call_column)};
    if (dwarf_hasattr(entry, DW_AT_call_file))
        place.file = line_table_file(open->lines, entry_number(entry, DW_AT_call_file));
    return place;
}

Range debug_info_find(DebugInfo *info, uint64_t address, GArray *frames)
{
    const RangeEntry *root = range_map_find(info->root_index, address);
    if (!root)
        return (Range){0};
    OpenUnit *open = open_unit(info, g_array_index(info->roots, Dwarf_Die, root->value).cu);
    g_autoptr(GArray) chain = g_array_new(false, false, sizeof(Dwarf_Die));
    Range piece = unit_find_chain(open->unit, address, chain);
    uint32_t function_line = 0;
    if (chain->len > 0)
        function_line =
            describe(info, g_array_index(chain, Dwarf_Die, chain->len - 1), 0)->declaration.line;
    SourceLine place = line_table_find(open->lines, address, function_line);
    if (chain->len == 0 && place.file.path) {
        SourceFrame nameless = {.place = place};
        g_array_append_val(frames, nameless);
    }

    for (size_t i = 0; i < chain->len; i++) {
        Dwarf_Die *entry = &g_array_index(chain, Dwarf_Die, i);
        SourceFrame frame = frame_at(describe(info, *entry, 0), place);
        g_array_append_val(frames, frame);
        place = place_of_call(open, entry);
    }
    return piece;
}

bool debug_info_has_user_code(DebugInfo *info)
{
    for (size_t i = 0; i < info->roots->len; i++) {
        Dwarf_Die *root = &g_array_index(info->roots, Dwarf_Die, i);
        const char *name = entry_text(root, DW_AT_name);
        g_autofree char *joined = path_join(entry_text(root, DW_AT_comp_dir), name ? name : "");
        g_autofree char *path = path_normalize(joined);
        if (!path_is_system_source(path))
            return true;
    }
    return false;
}

size_t debug_info_unit_count(const DebugInfo *info)
{
    return info->roots->len;
}

LineTable *debug_info_unit_lines(DebugInfo *info, size_t unit)
{
    return open_unit(info, g_array_index(info->roots, Dwarf_Die, unit).cu)->lines;
}

static void source_body_free(SourceBody *body)
{
    g_array_unref(body->ranges);
    g_array_unref(body->copies);
    g_free(body);
}

static void add_copy(DebugInfo *info, const OpenUnit *open, SourceBody *body, Dwarf_Die entry,
                     uint32_t parent)
{
    const Function *function = describe(info, entry, 0);
    SourceCopy copy = {
        .function = function->name,
        .symbol = function->symbol,
        .declaration = function->declaration,
        .call = place_of_call(open, &entry),
        .parent = parent,
        .is_wrapper = function->is_wrapper || dwarf_hasattr(&entry, DW_AT_trampoline),
    };
    Dwarf_Attribute attribute;
    dwarf_formaddr(dwarf_attr(&entry, DW_AT_entry_pc, &attribute), &copy.entry);
    g_array_append_val(body->copies, copy);
}

static SourceBody *read_body(DebugInfo *info, const OpenUnit *open, uint32_t function)
{
    Dwarf_Die entry = g_array_index(unit_outline(open->unit)->scopes, Scope, function).entry, root;
    const char *producer = entry_text(dwarf_diecu(&entry, &root, NULL, NULL), DW_AT_producer) ?: "";
    ScopeTree *calls = unit_inlined_calls(open->unit, function);
    SourceBody *body = g_new(SourceBody, 1);
    *body = (SourceBody){
        .ranges = g_array_new(false, false, sizeof(Range)),
        .copies = g_array_new(false, false, sizeof(SourceCopy)),
        .calls = calls->index,
        .lines = open->lines,
        .is_from_gcc =
            g_str_has_prefix(producer, "GNU C") || g_str_has_prefix(producer, "GNU GIMPLE"),
    };
    add_copy(info, open, body, entry, 0);
    for (size_t i = 0; i < calls->scopes->len; i++) {
        const Scope *call = &g_array_index(calls->scopes, Scope, i);
        add_copy(info, open, body, call->entry, call->parent == NO_PARENT ? 0 : call->parent + 1);
    }
    return body;
}

const GPtrArray *debug_info_unit_bodies(DebugInfo *info, size_t unit)
{
    OpenUnit *open = open_unit(info, g_array_index(info->roots, Dwarf_Die, unit).cu);
    if (open->bodies)
        return open->bodies;
    open->bodies = g_ptr_array_new_with_free_func((GDestroyNotify)source_body_free);
    g_autoptr(GHashTable) by_function = g_hash_table_new(NULL, NULL);
    const RangeEntry *piece;
    for (size_t i = 0; (piece = range_map_at(unit_outline(open->unit)->index, i)); i++) {
        SourceBody *body = g_hash_table_lookup(by_function, GUINT_TO_POINTER(piece->value));
        if (!body) {
            body = read_body(info, open, piece->value);
            g_hash_table_insert(by_function, GUINT_TO_POINTER(piece->value), body);
            g_ptr_array_add(open->bodies, body);
        }
        g_array_append_val(body->ranges, piece->range);
    }
    return open->bodies;
}
