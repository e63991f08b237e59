/* What stands out in a profile, in plain words. docs/explain.md says when each kind is raised.
 *
 * A cost is time that a change to the program could save. No sample is in two costs, so their
 * shares add up. A caveat is a limit of the profile itself, and its time may be anywhere.
 *
 * A new kind is a Finder (findings/finder.h) in the list in findings.c.
 */
#pragma once

#include "analysis/call_tree.h"
#include "analysis/line_reader.h"

/* A line of the user's that leads to a finding; without line information, their function. */
typedef struct {
    const ProfileFrame *frame;
    uint32_t line; /* in the frame's file, or 0 */
    int64_t weight_ns;
    char *text; /* of the line; NULL if unknown */
    char *via;  /* the short name of the library function that the line most goes into, or NULL */
} FindingPlace;

/* Its sentences hold names from the program, which are not yet made printable. */
typedef struct {
    const char *kind; /* such as "allocation"; it never changes */
    bool is_caveat;
    int64_t weight_ns;
    char *title;
    char *evidence;
    char *remedy;
    GArray *places; /* of FindingPlace, largest first; the few that matter, or none */
} Finding;

typedef struct {
    const CallTree *tree;
    bool counts_time; /* if not, the weights are events, and there are only caveats */
    LineReader *line_text;
    void *context;
} FindingsRequest;

/* Of Finding: the costs, largest first, and then the caveats. One pass over the tree. The tree's
 * profile outlives the result. */
GPtrArray *findings_new(const FindingsRequest *request);
