/* The costs of one subject's lines, and the advice that goes with them. */
#pragma once

#include "analysis/callees.h"
#include "analysis/subject.h"

/* A function that spends too much on entry and exit. */
typedef struct {
    const BreakdownRow *function;
    uint32_t line; /* the last that holds any of its prologue or epilogue */
    bool recursive;
} OverheadAdvice;

typedef struct {
    Breakdown *by_line;
    Breakdown *by_function;
    Callees *callees;
    GPtrArray *lines; /* of BreakdownRow, with samples or waits, in the file's order; line 0 is
                         "unknown" */
    GArray *advice;   /* of OverheadAdvice */
} Listing;

Listing *listing_new(const CallTree *tree, const Subject *subject);
void listing_free(Listing *listing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)
