#include "daemon/waits/samples.h"

/* A binary's data follows its code, and no code model but the large one lets it lie further. */
static const uint64_t max_data_distance_bytes = UINT64_C(1) << 32;

/* Only executable mappings are known, so the variable is taken to be the nearest binary's. An
 * address in the heap then has no symbol there. */
static Binary *locate_variable(const AddressSpace *space, uint64_t address, StackEntry *variable)
{
    const Mapping *code = space ? address_space_find_below(space, address) : NULL;
    if (!code || !code->binary || address - code->end > max_data_distance_bytes)
        return NULL;
    if (!binary_await_description(code->binary))
        return code->binary;
    uint64_t start;
    if (binary_mapped_address(code->binary, code->file_offset, code->end - code->start, &start))
        *variable =
            (StackEntry){binary_module(code->binary), start + (address - code->start), ROLE_DATA};
    return NULL;
}

static void add(RecordingWriter *writer, Sample *sample, ThreadState state, int64_t weight_ns)
{
    sample->state = state;
    sample->weight_ns = weight_ns;
    if (weight_ns > 0 || state == STATE_WAKING)
        recording_writer_add_sample(writer, sample);
    sample->time_ns += weight_ns;
    sample->futex = NULL;
}

Binary *wait_write(RecordingWriter *writer, const WaitRecord *wait, const RawSample *raw,
                   Sample sample, int64_t epoch_offset_ns)
{
    const FutexCall futex = {
        .address = wait->futex.address,
        .operation = wait->futex.operation,
        .expected = wait->futex.expected,
        .owner_tid = wait->futex.owner_tid,
        .since_ns = (int64_t)wait->start_ns + epoch_offset_ns,
        .stands_for = wait->stands_for,
    };
    if (futex.address) {
        Binary *unread = locate_variable(raw->space, futex.address, &sample.futex_variable);
        if (unread)
            return unread;
        sample.futex = &futex;
    }
    if (wait->header.kind == RECORD_WAKE) {
        sample.time_ns = (int64_t)wait->header.time_ns + epoch_offset_ns;
        add(writer, &sample, STATE_WAKING, 0);
        return NULL;
    }
    sample.time_ns = futex.since_ns;
    add(writer, &sample, STATE_BLOCKED, (int64_t)wait->blocked_ns);
    add(writer, &sample, STATE_RUNNABLE, (int64_t)wait->runnable_ns);
    return NULL;
}
