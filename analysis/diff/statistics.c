#include "analysis/diff/statistics.h"

#include "analysis/diff/distributions.h"

#include <glib.h>
#include <math.h>

/* The chances of a false alarm. The rows share theirs, each by its part of the time. */
#define TOTAL_RISK 0.015
#define ROWS_RISK 0.035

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
    return sampling.runs / sampling.period_ns;
}

/* The mean that both sides have if nothing has changed. */
static double common_mean(const Sampling *sampling, const Change *change)
{
    double old = exposure(sampling[OLD]), new = exposure(sampling[NEW]);
    return (old * change->mean_ns[OLD] + new * change->mean_ns[NEW]) / (old + new);
}

/* Welch's test. No side is taken to vary less than its sampling error, and a side with one run is
 * taken to vary as the other does. */
static double noise_of(const Sampling *sampling, const Measurement *row, double risk)
{
    double spread[SIDES], variance[SIDES];
    for (int side = OLD; side < SIDES; side++)
        spread[side] =
            variance_of(row->runs_ns[side], sampling[side].runs, row->change.mean_ns[side]);
    for (int side = OLD; side < SIDES; side++) {
        double least = common_mean(sampling, &row->change) * sampling[side].period_ns;
        double seen = spread[sampling[side].runs > 1 ? side : !side];
        variance[side] = fmax(seen, least) / sampling[side].runs;
    }
    double sum = variance[OLD] + variance[NEW];
    double old_freedom = sampling[OLD].runs - 1, new_freedom = sampling[NEW].runs - 1;
    double freedom = old_freedom + new_freedom ?: INFINITY;
    if (old_freedom && new_freedom)
        freedom = sum * sum /
                  (pow(variance[OLD], 2) / old_freedom + pow(variance[NEW], 2) / new_freedom);
    return student_critical_value(risk, freedom) * sqrt(sum);
}

/* With a handful of samples no bell curve holds, but how they split between the sides is exact. */
static bool split_is_unlikely(const Sampling *sampling, const Change *change, double risk)
{
    int more = change_ns(change) > 0 ? NEW : OLD;
    double most = exposure(sampling[more]), other = exposure(sampling[!more]);
    return binomial_tail(most * change->mean_ns[more], other * change->mean_ns[!more],
                         most / (most + other)) < risk / 2;
}

static void measure(const Sampling *sampling, Measurement *row)
{
    row->change = (Change){0};
    for (int side = OLD; side < SIDES; side++)
        row->change.mean_ns[side] = mean_of(row->runs_ns[side], sampling[side].runs);
}

static void judge(const Sampling *sampling, Measurement *row, double risk)
{
    Change *change = &row->change;
    if (!common_mean(sampling, change))
        return;
    change->noise_ns = noise_of(sampling, row, risk);
    change->significant =
        fabs(change_ns(change)) > change->noise_ns && split_is_unlikely(sampling, change, risk);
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
