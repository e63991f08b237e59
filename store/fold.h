/* Making a bin of the always-on profile smaller by giving up detail.
 *
 * No fold changes a bin's samples or CPU time, in all or for any unit. In their order:
 *   1. Threads merge into their process.
 *   2. Short-lived processes merge by unit, name and user. A rare stack keeps only its innermost
 *      address, with "[other]" for a caller, so the self time of every line is still right.
 *   3. A stack that is still rare becomes "[other]" alone, by unit.
 *   4. All processes merge as in 2, and more stacks count as rare.
 *   5. Still more do.
 *
 * From the second on, the stacks that stay are copied to a tree that this step's bins of one day
 * share. So the tree that they came from can go as a whole.
 */
#pragma once

#include "store/bins.h"
#include "store/catalog.h"

#define FOLD_COUNT 5

/* The trees that are kept from one slice to the next. All zeros is one without any. */
typedef struct {
    StackTree *source;
    struct {
        StackTree *tree;
        int64_t day_ns;
    } targets[FOLD_COUNT];
} Folder;

void folder_clear(Folder *folder);

/* Makes no further use of that tree. */
void folder_leave_tree(Folder *folder, int64_t tree_id);

/* Takes that block, and some others of its bin, one fold towards `wanted_folds`. Gives the number
 * of their entries. The caller writes the catalog's rows in the same transaction, and calls
 * folder_clear() if that fails. */
int64_t fold_blocks(Folder *folder, const BlockHead *head, int wanted_folds, uint32_t most_nodes,
                    Catalog *catalog, Session *session);
