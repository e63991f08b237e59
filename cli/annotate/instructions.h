/* What annotate --asm shows, for its two renderers. */
#pragma once

#include "analysis/assembly.h"
#include "cli/annotation.h"
#include "cli/table.h"

typedef struct {
    const Annotation *annotation; /* it has no listing */
    const char *const *source_directories;
    GPtrArray *functions; /* of AssemblyFunction, some without code */
    unsigned left_out;    /* functions with too little of the subject */
    GHashTable *sources;  /* by file; NULL for one that was not found */
} Instructions;

/* With `whole`, no function is left out. Fails if none has code. */
Instructions *instructions_new(const Annotation *annotation, const char *const *source_directories,
                               bool whole, GError **error);
void instructions_free(Instructions *instructions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Instructions, instructions_free)

/* The frame whose line stands beside a row: the innermost in the subject's file, else the innermost
 * of the user's, else the outermost. */
const Frame *instructions_frame(const Instructions *instructions, const AssemblyRow *row);

/* The text of that line, or NULL. */
const char *instructions_source_line(const Instructions *instructions, const Frame *frame);

/* With `whole`, stretches without cost are shown too. */
void instructions_print_text(const Screen *screen, const Instructions *instructions, bool whole);

/* The member "functions" of the document. */
json_t *instructions_json(const Instructions *instructions);
