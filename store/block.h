/* A row of the table `block` in memory: some samples of a `record`, each with its time, or totals
 * of one bin of the always-on profile. All their stacks are in one tree. */
#pragma once

#include "common/clock.h"
#include "common/thread_state.h"
#include "store/stack_tree.h"

#define NS_PER_HOUR (3600 * NS_PER_SECOND)
#define NS_PER_DAY (24 * NS_PER_HOUR)

/* A writer starts another block at this size. Merging may make one of twice as many. */
#define BLOCK_ENTRIES 32768

typedef struct {
    int64_t thread;
    int64_t extra_ns; /* the weight is count * period_ns + extra_ns */
    int64_t count;
    int64_t time_ns; /* only in a `record`, where the count is 1 */
    uint32_t stack;
} BlockEntry;

/* In the order of the columns that store/sql/block.sql reads. */
typedef struct {
    int64_t id;
    int64_t time_ns;
    int64_t span_ns; /* 0 in a `record` */
    int64_t tree_id;
    int64_t folds;
    int64_t entry_count;
    int64_t samples;
    int64_t extra_ns;
    int64_t lost;
    int64_t truncated;
    int64_t kernel_only;
    int64_t state; /* ThreadState; other than STATE_CPU only in a `record` */
} BlockHead;

typedef struct {
    BlockHead head;
    GArray *entries; /* of BlockEntry */
    NumberMap index;
} Block;

/* The start of the bin of that width in which the instant lies. */
static inline int64_t bin_start_ns(int64_t time_ns, int64_t span_ns)
{
    return time_ns - (time_ns % span_ns + span_ns) % span_ns;
}

Block block_make(int64_t time_ns, int64_t span_ns);
void block_clear(Block *block);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Block, block_clear)

/* In a bin, it adds to the entry with the same thread and stack. A `record`'s entries must lie
 * within an hour of the block's time. */
void block_add(Block *block, const BlockEntry *entry);

/* Inserts it as a new row. */
void block_write(const Block *block, Session *session);

#define VISITED_ENTRIES 64
typedef void (*EntryVisitor)(const BlockEntry *entries, size_t count, void *context);

/* Calls `visit` with the entries of a stored block, some of one thread at a time. */
void block_read(Session *session, const BlockHead *head, EntryVisitor visit, void *context);

/* Moves a stored block, whose stacks are those of the same tree, out of the store into `block`. */
void block_absorb(Block *block, const BlockHead *head, Session *session);

/* Adds the block's counts to those of its recording, or with a `sign` of -1 takes them off. */
void block_count_in_recording(const BlockHead *head, int sign, Session *session);
