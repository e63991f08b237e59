#include "daemon/address_space.h"

enum {
    USUAL_MAPPINGS = 8,
};

struct AddressSpace {
    unsigned references;
    GArray *mappings; /* sorted; none overlap */
};

static void mapping_clear(void *pointer)
{
    Mapping *mapping = pointer;
    g_clear_pointer(&mapping->binary, binary_unref);
}

static Mapping mapping_part(const Mapping *mapping, uint64_t start, uint64_t end)
{
    return (Mapping){start, end, mapping->file_offset + (start - mapping->start),
                     mapping->binary ? binary_ref(mapping->binary) : NULL};
}

AddressSpace *address_space_new(void)
{
    AddressSpace *space = g_new(AddressSpace, 1);
    *space = (AddressSpace){1, g_array_sized_new(false, false, sizeof(Mapping), USUAL_MAPPINGS)};
    g_array_set_clear_func(space->mappings, mapping_clear);
    return space;
}

AddressSpace *address_space_ref(AddressSpace *space)
{
    space->references++;
    return space;
}

void address_space_unref(AddressSpace *space)
{
    if (--space->references > 0)
        return;
    g_array_unref(space->mappings);
    g_free(space);
}

static void make_private(AddressSpace **space)
{
    if ((*space)->references == 1)
        return;
    g_autoptr(AddressSpace) shared = *space;
    *space = address_space_new();
    for (size_t i = 0; i < shared->mappings->len; i++) {
        const Mapping *mapping = &g_array_index(shared->mappings, Mapping, i);
        Mapping copy = mapping_part(mapping, mapping->start, mapping->end);
        g_array_append_val((*space)->mappings, copy);
    }
}

static size_t first_ending_after(const GArray *mappings, uint64_t address)
{
    size_t low = 0;
    for (size_t high = mappings->len; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (g_array_index(mappings, Mapping, middle).end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void address_space_map(AddressSpace **space, const Mapping *mapping)
{
    /* A JIT makes its pages executable again and again. */
    const Mapping *old = address_space_find(*space, mapping->start);
    if (mapping->start >= mapping->end ||
        (old && !old->binary && !mapping->binary && old->end >= mapping->end))
        return;

    make_private(space);
    GArray *mappings = (*space)->mappings;
    const Mapping *all = (Mapping *)mappings->data;
    size_t first = first_ending_after(mappings, mapping->start);
    size_t after = first;
    while (after < mappings->len && all[after].start < mapping->end)
        after++;

    Mapping parts[3];
    size_t count = 0;
    if (first < after && all[first].start < mapping->start)
        parts[count++] = mapping_part(&all[first], all[first].start, mapping->start);
    parts[count++] = mapping_part(mapping, mapping->start, mapping->end);
    if (first < after && all[after - 1].end > mapping->end)
        parts[count++] = mapping_part(&all[after - 1], mapping->end, all[after - 1].end);

    if (first < after)
        g_array_remove_range(mappings, first, after - first);
    g_array_insert_vals(mappings, first, parts, count);
}

const Mapping *address_space_find(const AddressSpace *space, uint64_t address)
{
    size_t index = first_ending_after(space->mappings, address);
    if (index == space->mappings->len)
        return NULL;
    const Mapping *mapping = &g_array_index(space->mappings, Mapping, index);
    return mapping->start <= address ? mapping : NULL;
}

const Mapping *address_space_find_below(const AddressSpace *space, uint64_t address)
{
    size_t index = first_ending_after(space->mappings, address);
    return index > 0 ? &g_array_index(space->mappings, Mapping, index - 1) : NULL;
}
