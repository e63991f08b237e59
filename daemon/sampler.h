/* The BPF program once it is loaded, and the reading of its ring. */
#pragma once

#include "bpf/records.h"
#include "daemon/kernel_tables.h"

typedef struct Sampler Sampler;

Sampler *sampler_new(GError **error);
void sampler_free(Sampler *sampler);

/* Loads the programs of one recording, which then share the sampler's ring, tables and variables.
 */
struct bpf_object_skeleton;
bool sampler_load_beside(const Sampler *sampler, struct bpf_object_skeleton *skeleton,
                         GError **error);

int sampler_program_fd(const Sampler *sampler);
int sampler_kernel_names_fd(const Sampler *sampler);
KernelTables *sampler_tables(Sampler *sampler);

/* Signals when the program asks for a reader. To be polled edge-triggered. */
int sampler_ring_fd(const Sampler *sampler);

/* The position after the newest record. */
uint64_t sampler_head(const Sampler *sampler);

typedef void (*RecordHandler)(const RecordHeader *record, size_t size_bytes, void *context);

typedef enum {
    RING_BUSY, /* a record before `head` is still being written */
    RING_HAS_NEWER,
    RING_EMPTY,
} RingState;

/* Hands over the records before `head`. */
RingState sampler_read(Sampler *sampler, uint64_t head, RecordHandler handler, void *context);

/* The samples of a timer that found the ring full, since the last call. */
uint64_t sampler_take_lost(Sampler *sampler, uint32_t timer);
