/* What changed from one recording to another, by function or by line. See docs/diff.md.
 *
 * Each sample is in one row, so the rows add up to the total.
 */
#pragma once

#include "analysis/diff/statistics.h"
#include "analysis/line_reader.h"

typedef struct {
    const Profile *profile; /* one side's may be empty */
    uint32_t runs;
    int64_t period_ns;
    LineReader *line_text;
    void *context;
} DiffSide;

typedef struct {
    DiffSide sides[SIDES];
    unsigned states; /* that both sides' weights are of */
    bool by_line;
    bool by_self; /* otherwise by own time, and by self time where no code is the user's */
} DiffRequest;

/* A function or a line on one side. */
typedef struct {
    const ProfileFrame *frame; /* one of its frames */
    const char *text;          /* of the line; NULL if unknown */
    char *key;
    char *offset_key; /* for a line: by its distance from the function's declaration */
    int64_t *runs_ns;
} DiffEntry;

typedef struct {
    const DiffEntry *entries[SIDES]; /* NULL on a side where it has no samples */
    Change change;
} DiffRow;

typedef struct {
    bool by_line;
    bool is_judged; /* see changes_can_be_judged() */
    Change total;
    GArray *rows; /* of DiffRow: the significant changes first, and the larger ones first */
    GHashTable *entries[SIDES];
} Diff;

/* The profiles and the texts of their lines outlive the result. */
Diff *diff_new(const DiffRequest *request);
void diff_free(Diff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diff, diff_free)

/* Whether this change, which is the total's or a row's, breaks the limit of --fail-above.
 * No line's does: a function's lines trade samples whenever its code moves. */
bool diff_breaks_limit(const Diff *diff, const Change *change, double percent);
