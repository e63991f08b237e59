/* What the kernel program and the daemon share: map layouts, and the records in the ring. */
#pragma once

#include "bpf/paged_table.h"
#include "bpf/unwind_x86_64.h"

enum {
    MAX_KERNEL_FRAMES = 127,
    MAX_USER_FRAMES = 2048,
    MAX_STACK_COPY_BYTES = 256 << 10,
    MAX_ARGV_BYTES = 1024,
    MAX_TIMERS = 64,
    COMM_BYTES = 16,
    MAX_FAULT_SAMPLES_HZ = 20000, /* for one CPU and one recording, past a first second */
    TABLE_FILES = 8192,
};

/* Set in a user frame that is not a return address. */
#define FRAME_IS_EXACT (1ULL << 63)

/* One version of one file, as the kernel sees it. All zero for the vDSO. */
typedef struct {
    __u64 inode;
    __u64 size_bytes;
    __u64 changed_ns;
    __u32 device;
    __u32 generation;
} FileKey;

typedef struct {
    __u32 words[TABLE_WORDS];
    UnwindRule rules[TABLE_RULES];
} TableArena;

/* What a sample weighs. */
typedef enum {
    WEIGH_TIME,    /* the tag's period, in nanoseconds */
    WEIGH_FAULTS,  /* the tag's period, in faults: see thinning.h */
    WEIGH_COUNTER, /* the period that the kernel last chose for a hardware counter */
} Weighing;

/* A timer tells the program about itself through the config1 and config2 of its perf_event_attr,
 * which inherited events keep. They lose the BPF cookie. */
typedef union {
    struct {
        __u32 timer;    /* modulo MAX_TIMERS, unique among running timers */
        __u32 source;   /* which of the timer's events this is, or descends from */
        __u32 only_uid; /* if not 0, other users' tasks are passed over */
        __u32 period : 30;
        __u32 weighing : 2;
    };
    __u64 config[2];
} TimerTag;

typedef struct {
    __u32 pid_namespace; /* the inode number of the daemon's, or 0 for the machine's first */
    __u32 tables_epoch;  /* see tables.h */
    __u64 ring_bytes;
    __u64 last_wake_ns;
    __u64 process_wake_due_ns;
    __u64 lost_samples[MAX_TIMERS]; /* that found the ring full */
} Shared;

typedef struct {
    __u64 pointer;
    char text[256]; /* the answer */
} KernelName;

typedef enum {
    RECORD_SAMPLE,
    RECORD_PROCESS,
    RECORD_WAIT_STACK, /* these three are in wait_records.h */
    RECORD_WAIT,
    RECORD_WAKE,
    RECORD_CALLER, /* this and the rest are in probe_records.h */
    RECORD_EVENT,
    RECORD_HEIR,
    RECORD_HEIR_EXIT,
} RecordKind;

typedef enum {
    WALK_COMPLETE,
    WALK_TRUNCATED,
    WALK_NO_USER_STACK,
    WALK_COPIED, /* a CopyRecord follows the frames */
} WalkEnd;

typedef struct {
    __u32 kind;
    __u32 pid; /* as the daemon's PID namespace sees it */
    __u64 time_ns;
} RecordHeader;

typedef struct {
    RecordHeader header;
    __u32 tid;
    __u32 timer;
    __u32 source;
    __u32 weight_ns;
    __u16 kernel_frames;
    __u16 user_frames;
    __u8 end;
    __u8 throttled;
    __u16 padding;
    char comm[COMM_BYTES];
    /* Then the frames, as __u64, innermost first. */
} SampleRecord;

/* The rest of a walk that user space must finish. */
typedef struct {
    UnwindState state; /* of the first frame that is not among the sample's */
    FileKey file;      /* which file holds that frame's code, if lacks_table */
    __u64 file_offset;
    __u64 stack_address;
    __u32 stack_bytes;
    __u32 lacks_table;
    /* Then the bytes of the stack. */
} CopyRecord;

/* Precedes a program's first sample, and repeats every few seconds while it is sampled. A short
 * process is gone from /proc before the daemon could look. */
typedef struct {
    RecordHeader header;
    __u64 start_ns;
    __u64 cgroup_id;
    __u32 parent_pid;
    __u32 uid;
    __u32 argv_bytes;
    char comm[COMM_BYTES];
    char argv[MAX_ARGV_BYTES];
} ProcessRecord;
