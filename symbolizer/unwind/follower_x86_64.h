/* Derives rules for code without CFI, by following its instructions from a starting point.
 *
 * The danger is a call that never returns: what comes after it is another function. So the code is
 * cut into stretches, each holding all that its start reaches without passing a call. A stretch is
 * dropped when it contradicts itself or a known rule. It is proven when it, or a stretch after one
 * of its calls, returns with the stack in balance or joins a known rule. A stretch that is not
 * proven is kept only at a trusted start, or if it carries on such a function without a hole and
 * calls with the same stack alignment.
 *
 * All calls together decode at most 300,000 instructions; after that they find nothing.
 */
#pragma once

#include "symbolizer/unwind/stack_frame_x86_64.h"

typedef enum {
    START_OF_PROCESS, /* the stack is empty */
    START_TRUSTED,    /* a function's entry */
    START_GUESSED,    /* kept only if proven */
} StartKind;

typedef struct Follower Follower;

/* Leaves alone what `covered` covers. `entries`, of uint64_t, are the known entries of functions:
 * the follower appends the targets of the calls that it finds. */
Follower *follower_new(const Image *image, const GArray *covered, RuleSet *rules, GArray *entries);
void follower_free(Follower *follower);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Follower, follower_free)

/* True if the address got its rule by this call. */
bool follower_follow(Follower *follower, uint64_t address, StackFrame frame, StartKind kind);

/* An instruction that has a rule. */
typedef struct {
    uint64_t address;
    StackFrame frame;
    uint32_t stretch;
    uint8_t size_bytes;
    bool is_outermost;
    bool is_computed_jump;
} Site;

/* NULL if there is none. Valid until the next follower_follow(). */
const Site *follower_site(const Follower *follower, uint64_t address);

/* Decodes within the follower's limit. */
bool follower_decode(Follower *follower, uint64_t address, Instruction *instruction);

GArray *follower_layer(const Follower *follower);
