/* A subject's costs together with its source, for annotate's two renderers. */
#pragma once

#include "analysis/listing.h"
#include "analysis/selection.h"
#include "cli/screen.h"
#include "cli/source.h"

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

char *overhead_advice_text(const OverheadAdvice *advice);
