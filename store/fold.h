/* Making a bin of the always-on profile smaller by giving up detail.
 *
 * No fold changes a bin's samples or CPU time, in all or for any unit. In their order:
 *   1. Threads merge into their process.
 *   2. Short-lived processes merge by unit, name and user. A rare stack keeps only its innermost
 *      address, with "[other]" for a caller, so the self time of every line is still right.
 *   3. A stack that is still rare becomes "[other]" alone, by unit.
 *   4. All processes merge as in 2, and more stacks count as rare.
 *   5. Still more do.
 */
#pragma once

#include "store/bins.h"
#include "store/catalog.h"

#define FOLD_COUNT 5

/* Taking one bin through its next fold. */
typedef struct {
    bool active;
    Bin bin;
    Total last; /* the key of the last row that was looked at */
} Fold;

Fold fold_start(const Bin *bin, int wanted_folds);

/* The stack that is "[other]" alone. */
int64_t other_stack(Catalog *catalog);

/* Gives the number of rows that changed. The caller writes the catalog's rows in the same
 * transaction. */
int64_t fold_slice(Fold *fold, Catalog *catalog, Session *session);
