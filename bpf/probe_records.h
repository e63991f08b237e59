/* What probes.bpf.c and the daemon share. */
#pragma once

#include "bpf/records.h"
#include "common/probe_site.h"

enum {
    /* The instructions of one perf event differ in their place within a page, which is the same in
     * the file and in memory. So that place, and the event's number, say which was hit. */
    PLACES_IN_PAGE = 4096,
    MAX_EVENTS_A_SECOND = 100000, /* of one recording */
    OWN_EVENTS_A_SECOND = 100,    /* that each site has beside those */
    CALLER_SLOT_BITS = 14,
    CALLER_SLOTS = 1 << CALLER_SLOT_BITS, /* for the places that counted calls come from */
};

typedef enum {
    PROBES_IDLE,
    PROBES_AWAIT_EXEC, /* of the launcher */
    PROBES_LIVE,
} ProbesState;

typedef struct {
    __u32 state;
    __u32 timer;
    __u32 launcher_pid;
    __u32 only_uid; /* if not 0, other users' tasks are passed over */
} ProbesControl;

/* A probed instruction. Its sites that make events are neighbours among the Emitters. */
typedef struct {
    __u16 counter;
    bool counts_by_return_address; /* it is the entry of a counted function */
    bool counts_by_own_address;    /* it is in a counted function that may be inlined here */
    __u16 first_emitter;
    __u16 emitter_count;
} Spot;

typedef struct {
    __u32 second;
    __u32 used;
} Allowance;

typedef struct {
    __u32 site;
    __u32 span; /* a number for the name of its span, from 1; or 0 */
    Allowance allowance;
    __u32 value_count;
    ProbeOperand values[MAX_PROBE_VALUES];
} Emitter;

typedef struct {
    RecordHeader header;
    __u32 tid;
    __u32 timer;
} TaskRecord;

typedef struct {
    TaskRecord task;
    __u32 site;
    __u32 cpu;
    __u64 stack_pointer;
    __u32 span_drops; /* how many ends of its span were not sent so far, in any thread */
    __u32 known_values;
    char comm[COMM_BYTES];
    __u64 values[MAX_PROBE_VALUES]; /* only as many as the site has are sent */
} EventRecord;

typedef union {
    __u32 source;
    struct {
        __u16 instruction;
        __u16 counter;
    };
} CallerTag;

/* A place that counted calls come from. Its sample's `source` is a CallerTag. */
typedef struct {
    SampleRecord sample;
    __u64 frame;
} CallerRecord;
