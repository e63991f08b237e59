#include "daemon/kept_sample.h"

KeptSample *kept_sample_new(const RawSample *sample, bool keeps_copy)
{
    const SampleRecord *record = sample->record;
    size_t rest_bytes = (record->kernel_frames + record->user_frames) * sizeof(uint64_t);
    const CopyRecord *copy = (const void *)((const char *)(record + 1) + rest_bytes);
    if (record->end == WALK_COPIED && keeps_copy)
        rest_bytes += sizeof *copy + copy->stack_bytes;

    KeptSample *kept = g_malloc(sizeof *kept + rest_bytes);
    kept->sample = (RawSample){&kept->record, process_ref(sample->process),
                               sample->space ? address_space_ref(sample->space) : NULL};
    kept->size_bytes = sizeof *kept + rest_bytes;
    kept->record = *record;
    memcpy(kept->frames, record + 1, rest_bytes);
    if (record->end == WALK_COPIED && !keeps_copy)
        kept->record.end = WALK_TRUNCATED;
    return kept;
}

void kept_sample_free(KeptSample *kept)
{
    process_unref(kept->sample.process);
    g_clear_pointer(&kept->sample.space, address_space_unref);
    g_free(kept);
}
