#include "store/block.h"

#include "store/decimal.h"

#include <inttypes.h>

Block block_make(int64_t time_ns, int64_t span_ns)
{
    return (Block){.head = {.time_ns = time_ns, .span_ns = span_ns},
                   .entries = g_array_new(false, false, sizeof(BlockEntry))};
}

void block_clear(Block *block)
{
    g_array_unref(block->entries);
    number_map_clear(&block->index);
}

void block_add(Block *block, const BlockEntry *entry)
{
    BlockHead *head = &block->head;
    head->samples += entry->count;
    head->extra_ns += entry->extra_ns;
    uint32_t next = block->entries->len + 1;
    uint64_t key = (uint64_t)entry->thread << STACK_BITS | entry->stack;
    uint32_t number = head->span_ns ? number_map_intern(&block->index, key, next) : next;
    if (number == next) {
        g_array_append_vals(block->entries, entry, 1);
        return;
    }
    BlockEntry *sum = &g_array_index(block->entries, BlockEntry, number - 1);
    sum->count += entry->count;
    sum->extra_ns += entry->extra_ns;
}

static int compare_groups(const void *one, const void *other)
{
    const BlockEntry *a = *(const BlockEntry *const *)one;
    const BlockEntry *b = *(const BlockEntry *const *)other;
    if (a->thread != b->thread)
        return a->thread < b->thread ? -1 : 1;
    return (a->extra_ns > b->extra_ns) - (a->extra_ns < b->extra_ns);
}

static void open_group(GString *text, const BlockEntry *entry)
{
    g_string_append_printf(text, "\"%" PRId64, entry->thread);
    if (entry->extra_ns != 0)
        g_string_append_printf(text, "%+" PRId64, entry->extra_ns);
    g_string_append(text, "\":[");
}

static char *pack(const Block *block, int64_t time_ns, uint64_t stack_limit)
{
    g_autoptr(GPtrArray) order = g_ptr_array_sized_new(block->entries->len);
    for (guint i = 0; i < block->entries->len; i++)
        g_ptr_array_add(order, &g_array_index(block->entries, BlockEntry, i));
    g_ptr_array_sort(order, compare_groups);

    GString *text = g_string_new("{");
    bool opens = true;
    for (guint i = 0; i < order->len; i++) {
        const BlockEntry *entry = order->pdata[i];
        bool is_last = i + 1 == order->len;
        if (opens)
            open_group(text, entry);
        opens = is_last || compare_groups(&order->pdata[i], &order->pdata[i + 1]) != 0;
        uint64_t amount = block->head.span_ns ? entry->count - 1 : entry->time_ns - time_ns;
        decimal_append(text, amount * stack_limit + entry->stack, opens ? ']' : ',');
        if (opens && !is_last)
            g_string_append_c(text, ',');
    }
    return g_string_free(g_string_append_c(text, '}'), false);
}

void block_write(const Block *block, Session *session)
{
    const BlockHead *head = &block->head;
    int64_t time_ns = head->time_ns;
    uint32_t stack_limit = 1;
    for (guint i = 0; i < block->entries->len; i++) {
        const BlockEntry *entry = &g_array_index(block->entries, BlockEntry, i);
        stack_limit = MAX(stack_limit, entry->stack + 1);
        time_ns = head->span_ns ? time_ns : MIN(time_ns, entry->time_ns);
    }
    g_autofree char *entries = pack(block, time_ns, stack_limit);
    session_run(session, "insert_block",
                VALUES(sql_number(time_ns), sql_number(head->span_ns), sql_number(head->tree_id),
                       sql_number(head->folds), sql_number(block->entries->len),
                       sql_number(head->samples), sql_number(head->extra_ns),
                       sql_number(head->lost), sql_number(head->truncated),
                       sql_number(head->kernel_only), sql_number(stack_limit), sql_packed(entries),
                       sql_number(head->state)));
}

/* Reads the rest of a group's name, whose first number has just been read. */
static void enter_group(const char **at, uint64_t thread, BlockEntry *entry)
{
    char sign = **at;
    uint64_t extra_ns = 0;
    if (sign != '"')
        decimal_next(at, &extra_ns);
    entry->thread = (int64_t)thread;
    entry->extra_ns = (int64_t)(sign == '-' ? -extra_ns : extra_ns);
}

static void unpack(const BlockHead *head, const char *at, uint32_t stack_limit, EntryVisitor visit,
                   void *context)
{
    BlockEntry group = {.count = 1};
    BlockEntry entries[VISITED_ENTRIES];
    size_t count = 0;
    for (uint64_t number; decimal_next(&at, &number);) {
        if (*at != ',' && *at != ']') {
            enter_group(&at, number, &group);
            continue;
        }
        BlockEntry *entry = &entries[count++];
        *entry = group;
        entry->stack = number % stack_limit;
        if (head->span_ns)
            entry->count = (int64_t)(number / stack_limit + 1);
        else
            entry->time_ns = (int64_t)(head->time_ns + number / stack_limit);
        if (*at == ']' || count == VISITED_ENTRIES) {
            visit(entries, count, context);
            count = 0;
        }
    }
}

void block_read(Session *session, const BlockHead *head, EntryVisitor visit, void *context)
{
    sqlite3_stmt *row = session_query(session, "block_entries", VALUES(sql_number(head->id)));
    while (session_next(session, row))
        unpack(head, column_text(row, 1) ?: "",
               CLAMP(sqlite3_column_int64(row, 0), 1, 1 << STACK_BITS), visit, context);
}

static void add_entries(const BlockEntry *entries, size_t count, void *block)
{
    for (size_t i = 0; i < count; i++)
        block_add(block, &entries[i]);
}

void block_absorb(Block *block, const BlockHead *head, Session *session)
{
    block_read(session, head, add_entries, block);
    block->head.lost += head->lost;
    block->head.truncated += head->truncated;
    block->head.kernel_only += head->kernel_only;
    session_run(session, "delete_block", VALUES(sql_number(head->id)));
}

void block_count_in_recording(const BlockHead *head, int sign, Session *session)
{
    if (head->state != STATE_CPU) {
        session_run(session, "add_waits",
                    VALUES(sql_number(head->state), sql_number(sign * head->samples),
                           sql_number(sign * head->extra_ns)));
        return;
    }
    session_run(session, "add_counts",
                VALUES(sql_number(sign * head->samples), sql_number(sign * head->lost),
                       sql_number(sign * head->truncated), sql_number(sign * head->kernel_only),
                       sql_number(sign * head->extra_ns)));
}
