/* One function's instructions with its cold fragments, and every way from one to the next.
 *
 * An exception's way to its handler is not among them, so handlers are not `is_reached`.
 */
#pragma once

#include "symbolizer/contents.h"

#define NO_STEP UINT32_MAX

/* What a compiler does not run ahead of its turn, nor more often than the source says. */
typedef enum {
    EFFECT_NONE,
    EFFECT_BRANCH, /* conditional, or through a table */
    EFFECT_STORE,
    EFFECT_CALL, /* a tail call too */
    EFFECT_RETURN,
} Effect;

typedef enum {
    EXIT_NEVER,
    EXIT_ALWAYS,    /* a return or a tail call */
    EXIT_SOMETIMES, /* a conditional tail call */
    EXIT_UNKNOWN,
} Exit;

typedef struct {
    uint64_t address;
    uint64_t callee;    /* of a direct call, or 0 */
    uint64_t mentioned; /* an address that it puts in a register, or 0 */
    uint64_t signature; /* equal for calls of one function, stores to one place, and like sums */
    Effect effect;
    Exit exit;
    bool takes_probe;
    bool moves_stack;
    bool stores_in_frame;
    bool is_vector_arithmetic;
    bool is_reached; /* from the entry */
    uint32_t block;  /* the first step of its basic block */
    uint32_t rank;   /* rises along every edge but those that close a loop */
    uint32_t rank_of_visit, last_descendant; /* private */
    GArray *next;                            /* of uint32_t */
    GArray *previous;
} Step;

typedef struct {
    Step *steps; /* by address */
    uint32_t count;
    uint32_t entry;
    bool is_complete; /* every byte was decoded, and every jump inside meets an instruction */
    bool is_go;
} Graph;

/* Of the function that starts at `entry`. `described` is of Range, or NULL. Fails if no instruction
 * is there. */
Graph *graph_new(const Contents *contents, uint64_t entry, const GArray *described, GError **error);
void graph_free(Graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_free)

/* Where a function with these pieces, of Range, is entered. */
uint64_t graph_entry_among(const Contents *contents, const GArray *described);

/* NO_STEP unless an instruction starts there. */
uint32_t graph_find(const Graph *graph, uint64_t address);

static inline uint32_t step_at(const GArray *steps, size_t index)
{
    return g_array_index(steps, uint32_t, index);
}

static inline GArray *steps_new(void)
{
    return g_array_new(false, false, sizeof(uint32_t));
}

/* The steps of the loop that starts at `head`, with the head first; or NULL if none does. */
GArray *graph_loop(const Graph *graph, uint32_t head);

/* The same for the innermost loop that holds the step. */
GArray *graph_loop_around(const Graph *graph, uint32_t step);

/* For the decoder: given the steps and their edges, fills in the rest. */
void graph_connect(Graph *graph, uint32_t from, uint32_t to);
void graph_order(Graph *graph);
