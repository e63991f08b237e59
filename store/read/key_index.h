/* Numbers a table's rows from 1 as they are read, in the order of their keys.
 *
 * Keys mostly follow each other without gaps, so only the start of each run is kept. Finding a key
 * is O(1) in the last run, and O(log runs) elsewhere.
 */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    uint32_t row;
} KeyRun;

typedef struct {
    GArray *runs; /* of KeyRun; the first gives key 0 the row 0 */
    KeyRun last_run;
    uint32_t count; /* with row 0 */
} KeyIndex;

KeyIndex key_index_make(void);
void key_index_clear(KeyIndex *index);

/* Gives the next row to `key`, which is above all before it. */
void key_index_add(KeyIndex *index, uint64_t key);

/* 0 if there is no such key. */
uint32_t key_index_find(const KeyIndex *index, uint64_t key);
