/* Whether a difference between two recordings is more than noise. docs/diff.md has the method.
 *
 * If nothing has changed, the chance that any row or the total is called changed is about 5% at
 * most, however many rows there are.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    OLD,
    NEW,
    SIDES
};

/* How one side was recorded. */
typedef struct {
    uint32_t runs;    /* at least 1 */
    double period_ns; /* what a sample stands for; 0 if there are only waits */
    bool has_waits;   /* they are measured, so only the spread between runs gives their noise */
} Sampling;

/* The standard error of a change, and its degrees of freedom. */
typedef struct {
    double error_ns;
    double freedom;
} Uncertainty;

/* Times are means per run. */
typedef struct {
    double mean_ns[SIDES];
    bool significant;
    double risk; /* its part of the chance of a false alarm */
    Uncertainty apart;
    Uncertainty pooled;
} Change;

typedef struct {
    const int64_t *runs_ns[SIDES]; /* the time in each run; NULL for none in any */
    Change change;
} Measurement;

/* If not, no change is significant, and its noise is unknown. */
bool changes_can_be_judged(const Sampling sampling[SIDES]);

/* Sets each row's change, and gives that of their sum. No sample is in two rows. */
Change changes_judge(const Sampling sampling[SIDES], Measurement *rows, size_t count);

/* A change within this does not count. */
double change_noise_ns(const Change *change);

static inline double change_ns(const Change *change)
{
    return change->mean_ns[NEW] - change->mean_ns[OLD];
}
