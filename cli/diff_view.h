/* A comparison as text and as JSON. */
#pragma once

#include "analysis/diff.h"
#include "analysis/selection.h"

/* In text the rows that matter, and in JSON all. */
#define DIFF_DEFAULT_LIMIT G_MININT

typedef struct {
    const Selection *selections[SIDES];
    const Diff *diff;
    bool by_line;
    bool by_self;
    int limit;         /* of rows; 0 for all */
    double fail_above; /* in percent; INFINITY if there is none */
} DiffView;

void diff_view_print_text(const DiffView *view);
void diff_view_print_json(const DiffView *view);

/* Fails, and names the cause, if a slowdown is over `fail_above`. */
bool diff_view_check_limit(const DiffView *view, GError **error);
