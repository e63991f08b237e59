/* Gathers a recording's new addresses by binary, has them resolved, and writes the answers. */
#pragma once

#include "store/recording_writer.h"

typedef struct SymbolQueue SymbolQueue;

/* For a `record`, names that a JIT has not given yet are asked for once more, at the end. For the
 * always-on profile, whose writer asks again later, only so much gathers and the rest is dropped.
 */
SymbolQueue *symbol_queue_new(bool continuous);
/* It must be idle. */
void symbol_queue_free(SymbolQueue *queue);

/* A NewLocationHandler, with the queue as its context. */
void symbol_queue_add(const StackEntry *entry, int64_t location_id, void *context);

/* Asks for what has gathered. `last` says that no more samples will come. */
void symbol_queue_send(SymbolQueue *queue, RecordingWriter *writer, bool last);

/* Whether addresses wait of a binary that was just written, and so may soon be overwritten. */
bool symbol_queue_is_urgent(const SymbolQueue *queue);

bool symbol_queue_awaits_answers(const SymbolQueue *queue);

/* Whether it awaits none, and has nothing to ask again either. */
bool symbol_queue_is_idle(const SymbolQueue *queue);
