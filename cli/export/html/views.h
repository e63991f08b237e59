/* The sets of states between which the report can switch, each with its figures for all the time.
 * Functions and lines have the same numbers in every view. */
#pragma once

#include "analysis/function_table.h"
#include "analysis/selection.h"

#define MOST_VIEWS 4

typedef struct {
    Selection selection; /* with a tree of only its states; it borrows all else */
    FunctionTable *functions;
    Breakdown *lines; /* by GROUP_SOURCE_LINE */
} HtmlView;

typedef struct {
    HtmlView list[MOST_VIEWS]; /* the page opens on the first */
    unsigned count;
    const HtmlView *whole; /* the one with all that was read */
} HtmlViews;

/* CPU, blocked, runnable and all, if `selection` has those; otherwise one. It outlives them. */
HtmlViews *html_views_new(const Selection *selection);
void html_views_free(HtmlViews *views);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HtmlViews, html_views_free)
