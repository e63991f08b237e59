/* The functions of a profile, numbered: the rows of `report`, with their names and costs.
 *
 * A function is a name in a binary, inlined or not. A binary's code without a name is one function.
 */
#pragma once

#include "analysis/breakdown.h"
#include "analysis/selection.h"

typedef struct {
    const char *function; /* the full name; this, module and file may be NULL */
    const char *module;
    const char *file; /* of its declaration, if that is known, or else of some of its code */
    uint32_t line;    /* of its declaration, or 0 */
    bool own;         /* some of it is the user's code */
    Cost cost;        /* no times if the selection has no sample in it */
} Function;

typedef struct {
    const CallTree *calls;
    Function *functions; /* 0 is the unknown function */
    uint32_t count;
    uint32_t *of_frame; /* by the index of a frame of the profile */
    char **short_names; /* private */
} FunctionTable;

/* `calls` outlives the table. */
FunctionTable *function_table_new(const CallTree *calls);
/* The same with the counts of calls, and the counted functions that have no samples. */
FunctionTable *function_table_new_counted(const Selection *selection);
void function_table_free(FunctionTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FunctionTable, function_table_free)

/* The short name, which is made when first asked for and stays the table's. Never NULL. */
const char *function_table_name(const FunctionTable *table, uint32_t function);
