#include "symbolizer/dwarf/unit.h"

#include "symbolizer/dwarf/line_table.h"

#include <dwarf.h>

#define NESTING_MAX 512

struct Unit {
    Dwarf_Die root;
    Dwarf_Addr split_base;
    Cursor split_lists;
    ScopeTree *outline;  /* namespaces, types and functions; NULL until needed */
    GHashTable *inlined; /* a function's place in the outline, to the ScopeTree of its calls */
};

static ScopeTree *scope_tree_new(RangePriority priority)
{
    ScopeTree *tree = g_new0(ScopeTree, 1);
    tree->scopes = g_array_new(false, false, sizeof(Scope));
    tree->index = range_map_new(priority);
    return tree;
}

static void scope_tree_free(ScopeTree *tree)
{
    g_array_unref(tree->scopes);
    range_map_free(tree->index);
    g_free(tree);
}

static Scope *scope_at(const ScopeTree *tree, uint32_t index)
{
    return &g_array_index(tree->scopes, Scope, index);
}

static uint32_t scope_tree_add(ScopeTree *tree, const Dwarf_Die *entry, uint32_t parent)
{
    Scope scope = {*entry, parent};
    g_array_append_val(tree->scopes, scope);
    return tree->scopes->len - 1;
}

Unit *unit_new(Dwarf_Die *root)
{
    Unit *unit = g_new0(Unit, 1);
    unit->root = *root;
    unit->inlined = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)scope_tree_free);
    return unit;
}

Unit *unit_new_split(Dwarf_Die *root, const DwarfImage *image, Dwarf_Die *skeleton)
{
    Unit *unit = unit_new(root);
    Dwarf_Attribute attribute;
    dwarf_formaddr(dwarf_attr(skeleton, DW_AT_low_pc, &attribute), &unit->split_base);
    unit->split_lists = image->sections.bytes[SECTION_RNGLISTS];
    return unit;
}

void unit_free(Unit *unit)
{
    g_clear_pointer(&unit->outline, scope_tree_free);
    g_hash_table_unref(unit->inlined);
    g_free(unit);
}

/* Reads the list from `offset` on. `shift` is for ranges that libdw counts from a base of 0. */
static void add_range_list(Dwarf_Die *entry, ptrdiff_t offset, Dwarf_Addr base, Dwarf_Addr shift,
                           RangeMap *map, uint32_t value)
{
    Range range;
    while ((offset = dwarf_ranges(entry, offset, &base, &range.start, &range.end)) > 0) {
        if (base == 0)
            range = (Range){range.start + shift, range.end + shift};
        if (!address_is_discarded(range.start))
            range_map_add(map, range, value);
    }
}

void entry_add_ranges(Dwarf_Die *entry, RangeMap *map, uint32_t value)
{
    add_range_list(entry, 0, 0, 0, map, value);
}

/* Where a DWARF 5 split unit's range list starts in .debug_rnglists, or 0. */
static ptrdiff_t split_list_offset(Dwarf_Attribute *ranges, uint8_t offset_size, Cursor lists)
{
    Dwarf_Word number;
    if (dwarf_formudata(ranges, &number) != 0)
        return 0;
    if (dwarf_whatform(ranges) != DW_FORM_rnglistx)
        return number;
    size_t header_size = offset_size == 8 ? 20 : 12;
    lists = cursor_after(cursor_after(lists, header_size), number * offset_size);
    uint64_t offset = cursor_unsigned(&lists, offset_size);
    return lists.failed ? 0 : header_size + offset;
}

/* A split unit's lists count from its skeleton's base address. libdw accepts a base only when it
 * resumes a list, so a DWARF 5 list is resumed at its start. A DWARF 4 list may start at offset 0,
 * which cannot be resumed, but all of its ranges are relative and can be moved afterwards. */
static void add_ranges(Unit *unit, Dwarf_Die *entry, RangeMap *map, uint32_t value)
{
    Dwarf_Attribute ranges;
    if (!unit->split_base || !dwarf_attr(entry, DW_AT_ranges, &ranges)) {
        entry_add_ranges(entry, map, value);
        return;
    }
    Dwarf_Half version = 0;
    uint8_t offset_size = 0;
    dwarf_cu_info(entry->cu, &version, NULL, NULL, NULL, NULL, NULL, &offset_size);
    if (version < 5) {
        add_range_list(entry, 0, 0, unit->split_base, map, value);
        return;
    }
    ptrdiff_t offset = split_list_offset(&ranges, offset_size, unit->split_lists);
    if (offset > 0)
        add_range_list(entry, offset, unit->split_base, 0, map, value);
}

static bool holds_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type ||
           tag == DW_TAG_enumeration_type || tag == DW_TAG_subprogram;
}

static bool is_block(int tag)
{
    return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static void walk_outline(Unit *unit, Dwarf_Die *outer, uint32_t parent, int depth)
{
    Dwarf_Die entry;
    if (depth > NESTING_MAX || dwarf_child(outer, &entry) != 0)
        return;
    do {
        int tag = dwarf_tag(&entry);
        if (is_block(tag)) {
            walk_outline(unit, &entry, parent, depth + 1);
        } else if (holds_functions(tag)) {
            uint32_t index = scope_tree_add(unit->outline, &entry, parent);
            bool is_function = tag == DW_TAG_subprogram;
            if (is_function && dwarf_hasattr(&entry, DW_AT_declaration))
                continue;
            if (is_function)
                add_ranges(unit, &entry, unit->outline->index, index);
            walk_outline(unit, &entry, index, depth + 1);
        }
    } while (dwarf_siblingof(&entry, &entry) == 0);
}

ScopeTree *unit_outline(Unit *unit)
{
    if (!unit->outline) {
        unit->outline = scope_tree_new(LOWEST_VALUE_WINS);
        walk_outline(unit, &unit->root, NO_PARENT, 0);
    }
    return unit->outline;
}

static void walk_calls(Unit *unit, ScopeTree *calls, Dwarf_Die *outer, uint32_t parent, int depth)
{
    Dwarf_Die entry;
    if (depth > NESTING_MAX || dwarf_child(outer, &entry) != 0)
        return;
    do {
        int tag = dwarf_tag(&entry);
        if (is_block(tag)) {
            walk_calls(unit, calls, &entry, parent, depth + 1);
        } else if (tag == DW_TAG_inlined_subroutine) {
            uint32_t index = scope_tree_add(calls, &entry, parent);
            add_ranges(unit, &entry, calls->index, index);
            walk_calls(unit, calls, &entry, index, depth + 1);
        }
    } while (dwarf_siblingof(&entry, &entry) == 0);
}

ScopeTree *unit_inlined_calls(Unit *unit, uint32_t function)
{
    ScopeTree *calls = g_hash_table_lookup(unit->inlined, GUINT_TO_POINTER(function));
    if (!calls) {
        calls = scope_tree_new(HIGHEST_VALUE_WINS);
        walk_calls(unit, calls, &scope_at(unit->outline, function)->entry, NO_PARENT, 0);
        g_hash_table_insert(unit->inlined, GUINT_TO_POINTER(function), calls);
    }
    return calls;
}

Range unit_find_chain(Unit *unit, uint64_t address, GArray *chain)
{
    const RangeEntry *function = range_map_find(unit_outline(unit)->index, address);
    if (!function)
        return (Range){0};
    ScopeTree *calls = unit_inlined_calls(unit, function->value);
    const RangeEntry *innermost = range_map_find(calls->index, address);
    for (uint32_t i = innermost ? innermost->value : NO_PARENT; i != NO_PARENT;
         i = scope_at(calls, i)->parent)
        g_array_append_val(chain, scope_at(calls, i)->entry);
    g_array_append_val(chain, scope_at(unit->outline, function->value)->entry);
    return function->range;
}

static int compare_places(const void *left, const void *right)
{
    const char *a = ((const Scope *)left)->entry.addr;
    const char *b = ((const Scope *)right)->entry.addr;
    return (a > b) - (a < b);
}

bool unit_find_parent(Unit *unit, Dwarf_Die *entry, Dwarf_Die *parent)
{
    ScopeTree *tree = unit_outline(unit);
    Scope wanted = {.entry = *entry};
    unsigned index;
    if (!g_array_binary_search(tree->scopes, &wanted, compare_places, &index) ||
        scope_at(tree, index)->parent == NO_PARENT)
        return false;
    *parent = scope_at(tree, scope_at(tree, index)->parent)->entry;
    return true;
}
