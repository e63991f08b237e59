/* Puts each sample down to at most one cause, and to the innermost frame of the user's.
 *
 * Under that frame the outermost cause wins, so the mmap in a malloc is allocation, and the malloc
 * in a throw is the exception's. Only a page fault in user code overrides what it interrupts.
 */
#pragma once

#include "analysis/call_tree.h"

typedef enum {
    CAUSE_NONE,
    CAUSE_LIBRARY, /* any other code that is not the user's */
    CAUSE_COPY,
    CAUSE_ALLOCATION,
    CAUSE_PAGE_FAULT,
    CAUSE_SYSTEM_CALL,
    CAUSE_EXCEPTION,
    CAUSE_GPROF,
    CAUSE_LINKING,
    CAUSE_UNOPTIMIZED,
    CAUSE_LOCKING,
    CAUSE_FLUSHING,
    CAUSE_CONCATENATION,
    CAUSE_SHIFTING,
    CAUSE_INTERRUPT, /* which the program did not ask for */
    CAUSE_COUNT,
} Cause;

/* Frames are indices, and 0 if there is none. A system call's culprit is the kernel's outermost
 * function that works on it, so time in entering and leaving the kernel has none. */
typedef struct {
    Cause cause;
    uint32_t own;     /* the user's frame */
    uint32_t via;     /* the frame that it calls or inlines */
    uint32_t culprit; /* the frame that shows the cause, such as malloc's; else the sampled one */
    bool is_inlined;  /* the samples are in code that was inlined into the user's frame */
    int64_t weight_ns;
} Charge;

/* Of Charge. Samples in the user's own optimized code have none. */
GPtrArray *causes_charge(const CallTree *tree);
