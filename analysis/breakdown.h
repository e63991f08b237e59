/* Self, own and total time of functions, lines, files or binaries. One pass over the tree.
 *
 * The function and line groupings give the rows of the views function_profile and line_profile.
 */
#pragma once

#include "analysis/call_tree.h"

typedef enum {
    GROUP_FUNCTION,      /* by module and function */
    GROUP_LINE,          /* by file, line and function */
    GROUP_FILE,          /* by file; code with no file by module */
    GROUP_MODULE,        /* by module */
    GROUP_SYMBOL,        /* by module, symbol and function's start; inlined code by its file */
    GROUP_SOURCE_LINE,   /* by file and line */
    GROUP_FUNCTION_FILE, /* by module, function and file */
    GROUP_REAL_FUNCTION, /* by function and its declaration, with the code that is inlined into it
                          */
} Grouping;

/* What a grouping does not go by is NULL or 0. */
typedef struct {
    const char *module;
    const char *function;
    const char *symbol;
    const char *file;
    uint64_t line;
    uint64_t address;
} Place;

typedef struct {
    int64_t self_samples;
    int64_t self_ns;

    int64_t own_ns;
    int64_t total_ns;
    int64_t wait_ns;     /* its total in the tree's `waits` */
    int64_t prologue_ns; /* these three are parts of self time, and 0 in a tree with waits */
    int64_t epilogue_ns;
    int64_t return_ns;
    int64_t prologue_skid_ns; /* the part that waited for the body instruction before it */
    int64_t epilogue_skid_ns;
    bool is_counted; /* see analysis/call_counts.h */
    int64_t calls;
} Cost;

typedef struct {
    Place place;
    Cost cost;
    /* The larger of self and own time; for code without a name, self. A wait's self time is the
     * kernel's, so in a tree with waits it is own time, and self time where no code is the user's.
     */
    int64_t heat_ns;
    int64_t wait_heat_ns;        /* that of the tree's `waits` */
    const ProfileFrame *example; /* one of its frames */
    bool one_module;             /* all its frames are in the example's */
} BreakdownRow;

typedef struct Breakdown {
    const CallTree *tree;
    struct Breakdown *waits; /* of the tree's `waits`, with the same rows; or NULL */
    GArray *rows;            /* of BreakdownRow, some without samples */
    uint32_t *row_of_frame;  /* indices into the profile's frames and into `rows` */
} Breakdown;

typedef enum {
    ORDER_HOTTEST, /* by heat */
    ORDER_SELF,
    ORDER_OWN,
    ORDER_TOTAL,
    ORDER_CALLS,
} BreakdownOrder;

/* `tree` outlives the breakdown. */
Breakdown *breakdown_new(const CallTree *tree, Grouping grouping);
void breakdown_free(Breakdown *breakdown);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Breakdown, breakdown_free)

static inline BreakdownRow *breakdown_row(const Breakdown *breakdown, uint32_t index)
{
    return &g_array_index(breakdown->rows, BreakdownRow, index);
}

static inline uint32_t breakdown_index(const Breakdown *breakdown, const BreakdownRow *row)
{
    return row - breakdown_row(breakdown, 0);
}

/* The rows that have samples, waits or a count of calls, largest first. Of BreakdownRow, which stay
 * the breakdown's. */
GPtrArray *breakdown_sorted(const Breakdown *breakdown, BreakdownOrder order);

/* The time that entering and leaving took. */
int64_t cost_call_overhead_ns(const Cost *cost);
