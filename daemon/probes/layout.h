/* A recording's sites, arranged as the BPF program looks them up: by instruction. */
#pragma once

#include "bpf/probe_records.h"
#include "daemon/probes/breakpoints.h"
#include "daemon/probes/order.h"

typedef struct {
    uint32_t key; /* in the map of spots */
    Spot spot;    /* its counter is its index */
    InstructionKind kind;
    uint32_t site_count;
} LaidInstruction;

typedef struct {
    uint32_t instruction;
    uint32_t span; /* as an Emitter has it */
} LaidSite;

typedef struct {
    GArray *instructions; /* of LaidInstruction */
    GArray *emitters;     /* of Emitter */
    LaidSite *sites;      /* as the order has them */
    uint32_t span_count;
    bool has_counts;
} ProbeLayout;

/* Adds each instruction to `breakpoints`, once. `layout` is to be cleared either way. */
bool probe_layout_make(ProbeLayout *layout, const ProbeOrder *order, Breakpoints *breakpoints,
                       GError **error);
void probe_layout_clear(ProbeLayout *layout);
