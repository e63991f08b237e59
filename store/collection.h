/* Deletes the threads, processes and symbols that the always-on profile no longer refers to.
 *
 * It marks what the blocks and trees use, then sweeps each table from its highest id down, marking
 * what the rows that stay refer to. The writer goes on between slices: it starts from an empty
 * cache, and the catalog marks each row that it finds in the store. Blocks must not be replaced
 * meanwhile. Time is linear in the profile's size, and memory is about two bits a row.
 */
#pragma once

#include "store/catalog.h"

/* How far it has come. After a slice that failed, the caller puts back the copy from before. */
typedef struct {
    enum {
        COLLECTION_IDLE,
        COLLECTION_MARKING_BLOCKS,
        COLLECTION_MARKING_TREES,
        COLLECTION_SWEEPING,
    } phase;
    int64_t last_block_id;
    int64_t last_tree_id;
    Table table;
    int64_t last_id[TABLE_COUNT]; /* the highest that is still to be swept */
} Collection;

/* All that the catalog and the profile's writer hold must have been committed. */
Collection collection_start(Catalog *catalog);

/* It is idle after the last slice. */
void collection_slice(Collection *collection, Catalog *catalog, Session *session);

/* After the last slice has been committed, or to give up. */
void collection_end(Catalog *catalog);
