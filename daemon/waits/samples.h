/* Turns a wait or a wake, with its stack, into the store's samples. */
#pragma once

#include "bpf/wait_records.h"
#include "daemon/stack.h"

/* `sample` has all but its time, weight and state. NULL when it is written; otherwise a binary that
 * has to be read first. */
Binary *wait_write(RecordingWriter *writer, const WaitRecord *wait, const RawSample *raw,
                   Sample sample, int64_t epoch_offset_ns);
