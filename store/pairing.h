/* Finds the start that an end belongs to.
 *
 * An end takes the latest open start of its name in its thread, so spans nest. Where both bound a
 * frame, it takes the one with its own stack pointer instead: a start that an exception or a
 * longjmp has abandoned then stays unpaired, and shifts no other pair. Nothing pairs across a gap
 * or an exec. Every call is O(1) on average, and memory is bounded: at MAX_OPEN_STARTS, all that
 * are open are given up.
 */
#pragma once

#include "store/event_writer.h"

#define MAX_OPEN_STARTS 200000

typedef struct Pairing Pairing;

Pairing *pairing_new(void);
void pairing_free(Pairing *pairing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pairing, pairing_free)

/* `name` is any pointer that stands for the span's name. */
void pairing_start(Pairing *pairing, const ProbeEvent *start, const void *name, bool by_frame);

/* False if it has no start. Of the start, only the time, the probe and the values are good. */
bool pairing_end(Pairing *pairing, const ProbeEvent *end, const void *name, bool by_frame,
                 ProbeEvent *start);

/* Gives up the open starts of that name in the event's thread. */
void pairing_note_gap(Pairing *pairing, const ProbeEvent *event, const void *name);
