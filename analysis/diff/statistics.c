#include "analysis/diff/statistics.h"

#include "analysis/diff/distributions.h"

#include <glib.h>
#include <math.h>

/* The chances of a false alarm. The rows share theirs, each by its part of the time. */
#define TOTAL_RISK 0.015
#define ROWS_RISK 0.035
/* With so many runs on each side, their spread shows the sampling error too. */
#define ENOUGH_RUNS 4
#define LEAST_SPREAD 0.03
#define ENOUGH_SAMPLES_A_RUN 20

static double mean_of(const int64_t *runs_ns, uint32_t runs)
{
    double sum_ns = 0;
    for (uint32_t i = 0; runs_ns && i < runs; i++)
        sum_ns += runs_ns[i];
    return sum_ns / runs;
}

static double variance_of(const int64_t *runs_ns, uint32_t runs, double mean_ns)
{
    double squares = 0;
    for (uint32_t i = 0; runs_ns && i < runs; i++)
        squares += (runs_ns[i] - mean_ns) * (runs_ns[i] - mean_ns);
    return runs > 1 ? squares / (runs - 1) : 0;
}

/* How many samples a side takes of each nanosecond of its mean. */
static double exposure(Sampling sampling)
{
    return sampling.runs / (sampling.period_ns ?: 1);
}

/* The mean that both sides have if nothing has changed. */
static double common_mean(const Sampling *sampling, const Change *change)
{
    double old = exposure(sampling[OLD]), new = exposure(sampling[NEW]);
    return (old * change->mean_ns[OLD] + new * change->mean_ns[NEW]) / (old + new);
}

static bool has_enough_runs(const Sampling *sampling)
{
    return MIN(sampling[OLD].runs, sampling[NEW].runs) >= ENOUGH_RUNS;
}

/* That of samples taken at random. A steady timer does better on long stretches of one function, so
 * runs may show that they vary less, down to one sample or LEAST_SPREAD. */
static double least_variance(const Sampling *sampling, int side, double mean_ns)
{
    double period_ns = sampling[side].period_ns;
    double steady = pow(fmax(period_ns, LEAST_SPREAD * mean_ns), 2);
    if (sampling[side].has_waits)
        return steady;
    return fmin(mean_ns * period_ns, has_enough_runs(sampling) ? steady : INFINITY);
}

/* Student's test takes both sides to vary alike, and Welch's does not, but is too bold when a side
 * has two or three runs. A change must pass both. A side with one run is taken to vary as the
 * other does. */
static void estimate_uncertainty(const Sampling *sampling, Measurement *row)
{
    Change *change = &row->change;
    double spread[SIDES], freedom[SIDES], variance[SIDES];
    for (int side = OLD; side < SIDES; side++) {
        spread[side] = variance_of(row->runs_ns[side], sampling[side].runs, change->mean_ns[side]);
        freedom[side] = sampling[side].runs - 1;
    }
    double all_freedom = freedom[OLD] + freedom[NEW] ?: INFINITY;
    double pooled = (freedom[OLD] * spread[OLD] + freedom[NEW] * spread[NEW]) / all_freedom;
    double apart_sum = 0, pooled_sum = 0;
    for (int side = OLD; side < SIDES; side++) {
        double least = least_variance(sampling, side, common_mean(sampling, change));
        variance[side] = fmax(spread[side], least) / sampling[side].runs;
        apart_sum += variance[side];
        pooled_sum += fmax(pooled, least) / sampling[side].runs;
    }
    change->apart = change->pooled = (Uncertainty){sqrt(pooled_sum), all_freedom};
    if (freedom[OLD] && freedom[NEW]) {
        double doubt = pow(variance[OLD], 2) / freedom[OLD] + pow(variance[NEW], 2) / freedom[NEW];
        change->apart = (Uncertainty){sqrt(apart_sum), pow(apart_sum, 2) / doubt};
    }
}

static bool is_beyond(const Change *change, Uncertainty uncertainty)
{
    double t = fabs(change_ns(change)) / uncertainty.error_ns;
    return t > 1 && student_tails(t, uncertainty.freedom) < change->risk;
}

double change_noise_ns(const Change *change)
{
    if (!change->risk)
        return 0;
    return fmax(
        student_critical_value(change->risk, change->apart.freedom) * change->apart.error_ns,
        student_critical_value(change->risk, change->pooled.freedom) * change->pooled.error_ns);
}

static bool has_many_samples(const Sampling *sampling, const Change *change)
{
    double period_ns = fmax(sampling[OLD].period_ns, sampling[NEW].period_ns);
    return (has_enough_runs(sampling) || sampling[OLD].has_waits) &&
           common_mean(sampling, change) >= ENOUGH_SAMPLES_A_RUN * period_ns;
}

/* With a handful of samples no bell curve holds, but how they split between the sides is exact. */
static bool split_is_unlikely(const Sampling *sampling, const Change *change)
{
    int more = change_ns(change) > 0 ? NEW : OLD;
    double most = exposure(sampling[more]), other = exposure(sampling[!more]);
    return binomial_tail(most * change->mean_ns[more], other * change->mean_ns[!more],
                         most / (most + other)) < change->risk / 2;
}

static void measure(const Sampling *sampling, Measurement *row)
{
    row->change = (Change){0};
    for (int side = OLD; side < SIDES; side++)
        row->change.mean_ns[side] = mean_of(row->runs_ns[side], sampling[side].runs);
}

bool changes_can_be_judged(const Sampling sampling[SIDES])
{
    return !sampling[OLD].has_waits || sampling[OLD].runs > 1 || sampling[NEW].runs > 1;
}

static void judge(const Sampling *sampling, Measurement *row, double risk)
{
    Change *change = &row->change;
    if (!common_mean(sampling, change) || !changes_can_be_judged(sampling))
        return;
    change->risk = risk;
    estimate_uncertainty(sampling, row);
    change->significant =
        is_beyond(change, change->apart) && is_beyond(change, change->pooled) &&
        (has_many_samples(sampling, change) || split_is_unlikely(sampling, change));
}

static int64_t *sum_rows(const Measurement *rows, size_t count, int side, uint32_t runs)
{
    int64_t *sums_ns = g_new0(int64_t, runs);
    for (size_t i = 0; i < count; i++)
        for (uint32_t run = 0; rows[i].runs_ns[side] && run < runs; run++)
            sums_ns[run] += rows[i].runs_ns[side][run];
    return sums_ns;
}

Change changes_judge(const Sampling sampling[SIDES], Measurement *rows, size_t count)
{
    g_autofree int64_t *old_ns = sum_rows(rows, count, OLD, sampling[OLD].runs);
    g_autofree int64_t *new_ns = sum_rows(rows, count, NEW, sampling[NEW].runs);
    Measurement total = {.runs_ns = {old_ns, new_ns}};
    measure(sampling, &total);
    judge(sampling, &total, TOTAL_RISK);
    for (size_t i = 0; i < count; i++) {
        measure(sampling, &rows[i]);
        double part = common_mean(sampling, &rows[i].change) / common_mean(sampling, &total.change);
        judge(sampling, &rows[i], ROWS_RISK * part);
    }
    return total.change;
}
