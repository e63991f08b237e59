/* What is known of a function's stack frame at one instruction, worked out from those before it.
 *
 * Calls are taken to follow the psABI: they keep rsp, rbx, rbp and r12 to r15.
 */
#pragma once

#include "symbolizer/unwind/instruction_x86_64.h"
#include "symbolizer/unwind/rule_set.h"

enum {
    DEPTH_UNKNOWN = 0,
    DEPTH_AT_ENTRY = 8,
    NO_ANCHOR = -1
};

/* A depth is a distance in bytes below the CFA. */
typedef struct {
    int32_t depth;        /* of rsp */
    int32_t anchor_depth; /* of `anchor` */
    int8_t anchor;        /* a register that holds a copy of an earlier rsp */
    uint8_t changed;      /* a bit for each saved register that no longer has the caller's value */
    int8_t slots[UNWIND_SAVED_REGISTERS]; /* where that value was stored, as in UnwindRule, or 0 */
} StackFrame;

StackFrame stack_frame_at_entry(void);

/* Moves past an instruction. False if the CFA or the return address is then lost. */
bool stack_frame_step(StackFrame *frame, const Instruction *instruction);

UnwindRule stack_frame_rule(const StackFrame *frame);

/* Whether the rule that one path gave an instruction is also right for a path with `frame`. */
bool stack_frame_obeys(const StackFrame *frame, const UnwindRule *rule);
