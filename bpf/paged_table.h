/* An unwind table as the kernel holds it. The kernel and user space compile this same search.
 *
 * A search through all of a large table's rows misses the CPU's cache at nearly every step. So the
 * code is cut into pages, and a table is an array of words: for each page where its rows begin,
 * where the last page's end, and then the rows. A row is an offset within its page above the
 * rule's index, and each page has one at offset 0. The first and the last page hold a single rule,
 * or else nothing lies beyond them, so they also answer for the offsets before and after.
 */
#pragma once

#include <linux/types.h>

enum {
    /* Room for all tables. Both are powers of two, so that a mask keeps an index in bounds. */
    TABLE_WORDS = 4 << 20,
    TABLE_RULES = 128 << 10,

    TABLE_PAGE_BITS = 10,
    ROW_RULE_BITS = 32 - TABLE_PAGE_BITS,
    ROW_RULE_MASK = (1 << ROW_RULE_BITS) - 1,
};

/* Where a file's table lies among the words. */
typedef struct TablePlace {
    __u32 id; /* never 0 and never reused */
    __u32 first_word;
    __u32 first_page;
    __u32 last_page;
} TablePlace;

static inline __attribute__((always_inline)) __u32
paged_table_rule(const __u32 *words, const TablePlace *table, __u32 file_offset)
{
    __u32 page = file_offset >> TABLE_PAGE_BITS;
    page = page < table->first_page ? table->first_page : page;
    page = page > table->last_page ? table->last_page : page;
    __u32 entry = table->first_word + page - table->first_page;
    __u32 first = words[entry % TABLE_WORDS];
    __u32 count = words[(entry + 1) % TABLE_WORDS] - first;

    __s64 highest = file_offset << ROW_RULE_BITS | ROW_RULE_MASK;
    for (int step = 0; step < TABLE_PAGE_BITS && count > 1; step++) {
        /* A branch here would give the verifier a thousand paths to check. */
        __s64 is_past = highest - words[(first + count / 2) % TABLE_WORDS];
        __asm__("" : "+r"(is_past));
        is_past >>= 63;
        __asm__("" : "+r"(is_past));
        first += count / 2 & ~is_past;
        count -= count / 2;
    }
    return words[first % TABLE_WORDS] % TABLE_RULES;
}
