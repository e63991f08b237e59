/* Deletes the stacks, threads, processes and symbols that the always-on profile no longer refers
 * to.
 *
 * It marks what the totals use, then sweeps each table from its highest id down, marking what the
 * rows that stay refer to. The writer goes on between slices: it starts from an empty cache, and
 * the catalog marks each row that it finds in the store. Totals must not be moved meanwhile.
 * Time is linear in the profile's size, and memory is about two bits a row.
 */
#pragma once

#include "store/catalog.h"
#include "store/tally.h"

/* How far it has come. After a slice that failed, the caller puts back the copy from before. */
typedef struct {
    bool active;
    bool marking;
    Total last_total;
    Table table;
    unsigned stack_batch;         /* how many to sweep next: fewer where many are garbage */
    int64_t last_id[TABLE_COUNT]; /* the highest that is still to be swept */
} Collection;

/* All that the catalog and the profile's writer hold must have been committed. */
Collection collection_start(Catalog *catalog);

/* Clears `active` after the last slice. */
void collection_slice(Collection *collection, Catalog *catalog, Session *session);

/* After the last slice has been committed, or to give up. */
void collection_end(Catalog *catalog);
