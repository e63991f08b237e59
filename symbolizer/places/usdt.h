/* USDT probes, from the notes in .note.stapsdt.
 *
 * Those of profd.h have their role as their provider, and after the note's usual strings a name for
 * each value.
 */
#pragma once

#include "symbolizer/client/place_answer.h"
#include "symbolizer/contents.h"

bool usdt_has_marks(ElfFile *file);

/* Answers LIST_USDTS, FIND_USDT and FIND_MARKS. */
void usdt_answer(const Contents *contents, const PlaceQuestion *question, PlaceAnswer *answer);
