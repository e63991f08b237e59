#include "store/read/key_index.h"

#include <stdbool.h>

KeyIndex key_index_make(void)
{
    return (KeyIndex){.runs = g_array_set_size(g_array_new(false, true, sizeof(KeyRun)), 1),
                      .count = 1};
}

void key_index_clear(KeyIndex *index)
{
    g_array_unref(index->runs);
}

void key_index_add(KeyIndex *index, uint64_t key)
{
    if (key - index->last_run.key != index->count - index->last_run.row) {
        index->last_run = (KeyRun){key, index->count};
        g_array_append_val(index->runs, index->last_run);
    }
    index->count++;
}

static uint32_t find_in_run(KeyRun run, uint32_t end_row, uint64_t key)
{
    return key - run.key < end_row - run.row ? run.row + (key - run.key) : 0;
}

uint32_t key_index_find(const KeyIndex *index, uint64_t key)
{
    if (key >= index->last_run.key)
        return find_in_run(index->last_run, index->count, key);
    const KeyRun *runs = (const KeyRun *)index->runs->data;
    unsigned low = 0, high = index->runs->len - 1;
    while (high - low > 1) {
        unsigned middle = low + (high - low) / 2;
        if (runs[middle].key <= key)
            low = middle;
        else
            high = middle;
    }
    return find_in_run(runs[low], runs[high].row, key);
}
