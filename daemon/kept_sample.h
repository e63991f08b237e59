/* A sample that outlives its record in the ring, with its process and the mappings of its moment.
 */
#pragma once

#include "daemon/stack.h"

typedef struct {
    RawSample sample;
    size_t size_bytes; /* in memory */
    SampleRecord record;
    uint64_t frames[]; /* and perhaps a copy */
} KeptSample;

/* Without its copy of the stack, it ends where the kernel's walk did. */
KeptSample *kept_sample_new(const RawSample *sample, bool keeps_copy);
void kept_sample_free(KeptSample *kept);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(KeptSample, kept_sample_free)
