#include "daemon/symbol_queue.h"

#include "common/clock.h"
#include "common/log.h"
#include "daemon/binary.h"

enum {
    /* In addresses, of 24 bytes each. A batch keeps its binary open, and its table in memory. */
    MOST_CONTINUOUS_LOAD = 1 << 19,
    BATCH_LOAD = 256,
};
static const int64_t fresh_ns = 60 * NS_PER_SECOND;

typedef struct {
    SymbolQueue *queue;
    Binary *binary;
    GArray *addresses;    /* of AddressQuery */
    GArray *location_ids; /* of int64_t */
} Batch;

struct SymbolQueue {
    RecordingWriter *writer;
    GPtrArray *batches;  /* not sent yet */
    GHashTable *filling; /* the newest of those for each binary */
    size_t load;         /* of those batches */
    size_t most_load;
    bool has_fresh_binary;
    size_t unanswered;
    SymbolQueue *retries; /* holds what is to be asked again; NULL if nothing will be */
};

static void batch_free(Batch *batch)
{
    binary_unref(batch->binary);
    g_array_unref(batch->addresses);
    g_array_unref(batch->location_ids);
    g_free(batch);
}

static SymbolQueue *queue_new(size_t most_load)
{
    SymbolQueue *queue = g_new0(SymbolQueue, 1);
    queue->batches = g_ptr_array_new();
    queue->filling = g_hash_table_new(NULL, NULL);
    queue->most_load = most_load;
    return queue;
}

SymbolQueue *symbol_queue_new(bool continuous)
{
    SymbolQueue *queue = queue_new(continuous ? MOST_CONTINUOUS_LOAD : SIZE_MAX);
    queue->retries = continuous ? NULL : queue_new(SIZE_MAX);
    return queue;
}

void symbol_queue_free(SymbolQueue *queue)
{
    g_assert(queue->unanswered == 0);
    g_ptr_array_set_free_func(queue->batches, (GDestroyNotify)batch_free);
    g_ptr_array_unref(queue->batches);
    g_hash_table_unref(queue->filling);
    g_clear_pointer(&queue->retries, symbol_queue_free);
    g_free(queue);
}

static void add(SymbolQueue *queue, Binary *binary, AddressQuery address, int64_t location_id)
{
    if (queue->load >= queue->most_load)
        return;
    Batch *batch = g_hash_table_lookup(queue->filling, binary);
    if (!batch || batch->addresses->len == WORKER_MAX_ADDRESSES) {
        batch = g_new(Batch, 1);
        *batch = (Batch){queue, binary_ref(binary), g_array_new(false, false, sizeof address),
                         g_array_new(false, false, sizeof location_id)};
        g_ptr_array_add(queue->batches, batch);
        g_hash_table_insert(queue->filling, binary, batch);
        queue->load += BATCH_LOAD;
        queue->has_fresh_binary |=
            binary_module(binary)->modified_ns > clock_now_ns(CLOCK_REALTIME) - fresh_ns;
    }
    queue->load++;
    g_array_append_val(batch->addresses, address);
    g_array_append_val(batch->location_ids, location_id);
}

void symbol_queue_add(const StackEntry *entry, int64_t location_id, void *context)
{
    add(context, binary_of_module(entry->module), (AddressQuery){entry->address, entry->role},
        location_id);
}

static void on_symbols(const Symbols *symbols, const char *problem, void *context)
{
    Batch *batch = context;
    SymbolQueue *queue = batch->queue;
    bool may_retry = queue->retries && binary_is_generated(batch->binary);
    for (size_t i = 0; i < batch->addresses->len; i++) {
        int64_t id = g_array_index(batch->location_ids, int64_t, i);
        const Location *location = symbols ? symbols->locations->pdata[i] : NULL;
        if (may_retry && !(location && g_array_index(location->frames, Frame, 0).function))
            add(queue->retries, batch->binary, g_array_index(batch->addresses, AddressQuery, i),
                id);
        else if (location)
            recording_writer_set_location(queue->writer, id, location);
    }
    recording_writer_set_symbols(queue->writer, binary_module(batch->binary),
                                 symbols ? symbols->level : SYMBOLS_NONE, problem,
                                 symbols ? symbols->missing_file : NULL);
    queue->unanswered--;
    batch_free(batch);
}

static void send_batches(SymbolQueue *queue, RecordingWriter *writer)
{
    if (queue->load >= queue->most_load)
        log_limited("the symbolizer fell behind, so some new addresses have no names for up to an "
                    "hour; lower freq");
    queue->load = 0;
    queue->writer = writer;
    g_hash_table_remove_all(queue->filling);
    queue->has_fresh_binary = false;
    queue->unanswered += queue->batches->len;
    for (size_t i = 0; i < queue->batches->len; i++) {
        Batch *batch = queue->batches->pdata[i];
        binary_symbolize(batch->binary, (AddressQuery *)batch->addresses->data,
                         batch->addresses->len, on_symbols, batch);
    }
    g_ptr_array_set_size(queue->batches, 0);
}

void symbol_queue_send(SymbolQueue *queue, RecordingWriter *writer, bool last)
{
    /* While the worker is behind, batches grow instead of multiplying. */
    if (queue->unanswered == 0 || last)
        send_batches(queue, writer);
    if (last && queue->retries)
        send_batches(queue->retries, writer);
}

bool symbol_queue_is_urgent(const SymbolQueue *queue)
{
    return queue->has_fresh_binary;
}

bool symbol_queue_awaits_answers(const SymbolQueue *queue)
{
    return queue->unanswered > 0;
}

bool symbol_queue_is_idle(const SymbolQueue *queue)
{
    const SymbolQueue *retries = queue->retries;
    return queue->unanswered == 0 &&
           (!retries || (retries->unanswered == 0 && retries->batches->len == 0));
}
