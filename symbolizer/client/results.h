/* The worker's results, to and from bytes. A crafted binary may control the worker, so decoding
 * trusts nothing: it takes time in proportion to the bytes, and checks every number's range.
 */
#pragma once

#include "common/location.h"

typedef struct {
    uint64_t file_offset;
    uint64_t size_bytes;
    uint64_t address;
} CodeSegment;

typedef struct {
    bool recognized; /* false for a mapped file that is not ELF, as some JITs use */
    char *build_id;  /* NULL if it has none */
    char *identity;
    GArray *segments; /* of CodeSegment */
} Description;

Description *description_new(void);
void description_free(Description *description);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Description, description_free)

GBytes *description_encode(const Description *description);
Description *description_decode(GBytes *bytes, GError **error);

GBytes *symbols_encode(const Symbols *symbols);
Symbols *symbols_decode(GBytes *bytes, size_t expected_count, GError **error);
