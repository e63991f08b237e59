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
} Annotation;

/* With `whole`, stretches without cost are shown too. */
void annotation_print_text(const Screen *screen, const Annotation *annotation, bool whole);

char *overhead_advice_text(const OverheadAdvice *advice);
