/* A subject's costs together with its source, for annotate's two renderers. */
#pragma once

#include "analysis/listing.h"
#include "analysis/selection.h"
#include "cli/screen.h"
#include "cli/source.h"

#define ANNOTATION_SHARE_WIDTH 6

typedef struct {
    const Selection *selection;
    const Subject *subject;
    const Listing *listing;
    const Source *source; /* NULL if it was not found */
    GPtrArray *warnings;  /* of sentences about the source */
    /* If not NULL, the text calls this before it prints each line of source. */
    void (*before_line)(int64_t line, const Cost *cost, void *context);
    void *context;
} Annotation;

/* With `whole`, stretches without cost are shown too. */
void annotation_print_text(const Screen *screen, const Annotation *annotation, bool whole);

/* The first line, and the warnings. */
void annotation_print_title(const Screen *screen, const Annotation *annotation);

/* One column of the margin, and a space. */
void annotation_print_share(const Screen *screen, const CallTree *tree, int64_t weight_ns,
                            bool stands_out);

/* The margin's WAIT column and a space; nothing if the tree has no `waits`. */
int annotation_wait_width(const CallTree *tree);
void annotation_print_wait(const Screen *screen, const CallTree *tree, int64_t wait_ns);

/* The margin's headings, and then that of the column after it. */
void annotation_print_headings(const Screen *screen, const CallTree *tree, const char *second,
                               const char *last, int last_width);

char *overhead_advice_text(const OverheadAdvice *advice);
