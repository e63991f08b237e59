#include "store/pairing.h"

/* A frame is known by its address alone. A coroutine that begins it anew in another thread thus
 * replaces the start that it left in this one. */
typedef struct {
    uint64_t process_key;
    const void *name;
    uint64_t place; /* the stack pointer, or the thread's id */
    bool by_frame;
    bool is_gap; /* it is no start, but the note of the last gap in that name and thread */
} Key;

typedef struct Open {
    Key key;
    uint64_t sequence;
    ProbeEvent event;
    struct Open *outer; /* the start before it with the same key */
} Open;

struct Pairing {
    GHashTable *innermost; /* a set of Open */
    uint64_t sequence;
    size_t count; /* with the outer ones */
};

static guint hash_key(const void *pointer)
{
    const Key *key = pointer;
    return (key->process_key * 31 + (uintptr_t)key->name) * 31 + key->place;
}

static gboolean same_key(const void *one, const void *other)
{
    const Key *a = one, *b = other;
    return a->process_key == b->process_key && a->name == b->name && a->place == b->place &&
           a->by_frame == b->by_frame && a->is_gap == b->is_gap;
}

static void free_chain(void *pointer)
{
    for (Open *open = pointer, *outer; open; open = outer) {
        outer = open->outer;
        g_free(open);
    }
}

Pairing *pairing_new(void)
{
    Pairing *pairing = g_new0(Pairing, 1);
    pairing->innermost = g_hash_table_new_full(hash_key, same_key, free_chain, NULL);
    return pairing;
}

void pairing_free(Pairing *pairing)
{
    g_hash_table_unref(pairing->innermost);
    g_free(pairing);
}

static Key key_of(const ProbeEvent *event, const void *name, bool by_frame)
{
    return (Key){event->process->key, name, by_frame ? event->stack_pointer : event->tid, by_frame,
                 false};
}

static Key gap_key_of(const ProbeEvent *event, const void *name)
{
    return (Key){event->process->key, name, event->tid, false, true};
}

static void push(Pairing *pairing, Key key, const ProbeEvent *event)
{
    if (pairing->count == MAX_OPEN_STARTS) {
        g_hash_table_remove_all(pairing->innermost);
        pairing->count = 0;
    }
    Open *open = g_new(Open, 1);
    *open = (Open){key, ++pairing->sequence, *event, NULL};
    g_hash_table_steal_extended(pairing->innermost, &key, (void **)&open->outer, NULL);
    g_hash_table_add(pairing->innermost, open);
    pairing->count++;
}

/* NULL if there is none. The caller frees it. */
static Open *pop(Pairing *pairing, Key key)
{
    Open *open = NULL;
    if (!g_hash_table_steal_extended(pairing->innermost, &key, (void **)&open, NULL))
        return NULL;
    if (open->outer)
        g_hash_table_add(pairing->innermost, open->outer);
    pairing->count--;
    return open;
}

void pairing_start(Pairing *pairing, const ProbeEvent *start, const void *name, bool by_frame)
{
    Key key = key_of(start, name, by_frame);
    if (by_frame)
        g_free(pop(pairing, key));
    push(pairing, key, start);
}

bool pairing_end(Pairing *pairing, const ProbeEvent *end, const void *name, bool by_frame,
                 ProbeEvent *start)
{
    g_autofree Open *open = pop(pairing, key_of(end, name, by_frame));
    Key gap_key = gap_key_of(end, name);
    const Open *gap = g_hash_table_lookup(pairing->innermost, &gap_key);
    if (!open || open->event.tid != end->tid || open->event.time_ns > end->time_ns ||
        (gap && gap->sequence > open->sequence))
        return false;
    *start = open->event;
    return true;
}

void pairing_note_gap(Pairing *pairing, const ProbeEvent *event, const void *name)
{
    Key key = gap_key_of(event, name);
    g_free(pop(pairing, key));
    push(pairing, key, event);
}
