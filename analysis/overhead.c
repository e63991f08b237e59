#include "analysis/overhead.h"

#include <math.h>

#define LEAST_SHARE_OF_FUNCTION 0.2
#define LEAST_SHARE_OF_PROFILE 0.01
#define LEAST_SAMPLES 20

bool overhead_is_worth_advice(const CallTree *tree, const BreakdownRow *function)
{
    double overhead_ns = cost_call_overhead_ns(&function->cost);
    double sample_ns = (double)tree->weight_ns / tree->samples;
    if (!function->place.function || overhead_ns < LEAST_SHARE_OF_PROFILE * tree->weight_ns ||
        overhead_ns < LEAST_SAMPLES * sample_ns)
        return false;
    double share = overhead_ns / function->cost.total_ns;
    return share - sampling_error(share, function->cost.total_ns / sample_ns) >=
           LEAST_SHARE_OF_FUNCTION;
}

/* Agresti and Coull's interval, which does not shrink to nothing at a share of 0 or 1. */
double sampling_error(double share, int64_t samples)
{
    double centre = (share * samples + 2) / (samples + 4);
    return 1.96 * sqrt(centre * (1 - centre) / (samples + 4));
}
