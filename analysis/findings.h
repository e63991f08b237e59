/* What stands out in a profile, in plain words. docs/explain.md says when each kind is raised.
 *
 * A cost is time that a change to the program could save. No sample is in two costs, so their
 * shares add up. A caveat is a limit of the profile itself, and its time may be anywhere. Where
 * there are waits, shares are of the time on the CPU or held up, and leave idle waiting out.
 *
 * A new kind is a Finder (findings/finder.h) in the list in findings.c.
 */
#pragma once

#include "analysis/line_reader.h"
#include "analysis/locks.h"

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
    int64_t whole_ns; /* of which it is a share; the same in all findings of a selection */
    char *title;
    char *evidence;
    char *remedy;
    GArray *places; /* of FindingPlace, largest first; the few that matter, or none */
} Finding;

typedef struct {
    const Selection *selection; /* of any states; if it counts events, there are only caveats */
    const Locks *locks;         /* of the selection; if NULL, waits raise nothing */
    LineReader *line_text;
    void *context;
} FindingsRequest;

/* Of Finding: the costs, largest first, and then the caveats. The selection outlives the
 * result. */
GPtrArray *findings_new(const FindingsRequest *request);
