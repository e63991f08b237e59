/* The instructions of the functions that hold a subject's code, with their samples.
 *
 * Time under a call counts in the total of the call instruction. Building takes one pass over the
 * tree, and one over the locations for each function.
 */
#pragma once

#include "analysis/subject.h"
#include "symbolizer/client/function_code.h"

typedef struct {
    uint64_t address;
    uint8_t size_bytes;
    const char *target;       /* the function that it calls or jumps to, or NULL */
    const Location *location; /* its own frames and part */
    Weight self;
    int64_t total_ns;
    int64_t wait_ns; /* its total in the tree's `waits` */
    bool is_subject; /* the subject was sampled here */
    bool is_skid;    /* it is sampled entry or exit code right after the body's */
    bool is_return;  /* samples here waited for the `ret` of the call before */
    uint32_t counted_until;
    uint32_t waits_counted_until;
} AssemblyRow;

typedef struct {
    const ProfileModule *module;
    const char *function; /* NULL if it has no name */
    uint64_t address;     /* one that was sampled */
    int64_t subject_ns;   /* of the samples with the subject in this function */
    int64_t wait_ns;      /* the same in the tree's `waits` */
    FunctionCode *code;   /* NULL if it was not found */
    char *problem;        /* why not, and the remedy */
    GArray *rows;         /* of AssemblyRow, by address; empty without code */
} AssemblyFunction;

/* Gives the function of `module` that holds `address`. */
typedef FunctionCode *(*CodeLoader)(const ProfileModule *module, uint64_t address, void *context,
                                    GError **error);

/* Of AssemblyFunction, those with the most of the subject first. They have no code yet. */
GPtrArray *assembly_functions(const CallTree *tree, const Subject *subject);

/* Gives each of `functions` its code and rows, or its problem. */
void assembly_fill(GPtrArray *functions, const CallTree *tree, const Subject *subject,
                   CodeLoader load, void *context);

static inline AssemblyRow *assembly_row(const AssemblyFunction *function, unsigned index)
{
    return &g_array_index(function->rows, AssemblyRow, index);
}

/* The row's first byte. */
const uint8_t *assembly_bytes(const AssemblyFunction *function, const AssemblyRow *row);

/* A new string: "call 0x1130". */
char *assembly_text(const AssemblyFunction *function, const AssemblyRow *row);
