/* The samples that a writer has gathered since its last commit: their totals, and for a `record`
 * also each one's time. */
#pragma once

#include "store/recording_writer.h"
#include "store/session.h"

/* A row of the table `total`, in the order of its columns. */
typedef struct {
    int64_t time_ns;
    int64_t stack;
    int64_t thread;
    int64_t state;
    int64_t span_ns;
    int64_t count;
    int64_t extra_ns;
} Total;

/* Adds to the row with the same key, if there is one. */
void total_write(const Total *total, Session *session);

/* The start of the bin of that width in which the instant lies. */
static inline int64_t bin_start_ns(int64_t time_ns, int64_t span_ns)
{
    return time_ns - (time_ns % span_ns + span_ns) % span_ns;
}

typedef struct Tally Tally;

/* `start_ns` and `period_ns` are those in the recording's row. */
Tally *tally_new(bool continuous, int64_t start_ns, int64_t period_ns);
void tally_free(Tally *tally);

void tally_add(Tally *tally, const Sample *sample, int64_t stack_id, int64_t thread_id);
void tally_add_lost(Tally *tally, uint64_t count);

/* Also brings the recording's counts and its end up to date. */
void tally_write(const Tally *tally, Session *session, int64_t now_ns);
void tally_clear(Tally *tally);

bool tally_is_empty(const Tally *tally);
size_t tally_size_bytes(const Tally *tally);
