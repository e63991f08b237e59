/* The executable mappings of one process at one moment.
 *
 * A space never changes while it is shared. A sample that has to wait keeps a reference, and so the
 * mappings of its own moment, and a forked child shares its parent's. Look-up is O(log n).
 */
#pragma once

#include "daemon/binary.h"

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t file_offset;
    Binary *binary; /* NULL for anonymous memory */
} Mapping;

typedef struct AddressSpace AddressSpace;

AddressSpace *address_space_new(void);
AddressSpace *address_space_ref(AddressSpace *space);
void address_space_unref(AddressSpace *space);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressSpace, address_space_unref)

/* Replaces what it overlaps, in a copy if the space is shared. Takes a reference to the binary. */
void address_space_map(AddressSpace **space, const Mapping *mapping);

/* NULL if nothing executable was ever mapped there. The kernel does not report unmapping. */
const Mapping *address_space_find(const AddressSpace *space, uint64_t address);

/* The last one that ends at or before the address, or NULL. */
const Mapping *address_space_find_below(const AddressSpace *space, uint64_t address);
