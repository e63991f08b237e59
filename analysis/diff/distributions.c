#include "analysis/diff/distributions.h"

#include <math.h>

#define MOST_TERMS 100000
#define PRECISION 1e-10
#define TINY 1e-300
/* Critical values are sought up to e to this power, to about one part in a million. */
#define LARGEST_LOGARITHM 64
#define BISECTIONS 27

/* The continued fraction of DLMF 8.17.22, by Lentz's method. It converges fast below the mean. */
static double beta_below_mean(double x, double a, double b)
{
    double value = 1, upper = 1, lower = 0;
    for (int term = 1; term < MOST_TERMS; term++) {
        int m = term / 2;
        double numerator = term % 2 ? -(a + m) * (a + b + m) * x : m * (b - m) * x;
        numerator /= (a + term - 1) * (a + term);
        lower = 1 / (1 + numerator * lower ?: TINY);
        upper = 1 + numerator / upper ?: TINY;
        value *= upper * lower;
        if (fabs(upper * lower - 1) < PRECISION)
            break;
    }
    double log_beta = lgamma(a) + lgamma(b) - lgamma(a + b);
    return exp(a * log(x) + b * log1p(-x) - log_beta) / a / value;
}

/* The regularized incomplete beta function. */
static double beta(double x, double a, double b)
{
    return x < (a + 1) / (a + b + 2) ? beta_below_mean(x, a, b) : 1 - beta_below_mean(1 - x, b, a);
}

double binomial_tail(double successes, double failures, double chance)
{
    return successes > 0 ? beta(chance, successes, failures + 1) : 1;
}

double student_tails(double t, double freedom)
{
    return isinf(freedom) ? erfc(t / M_SQRT2) : beta(freedom / (freedom + t * t), freedom / 2, 0.5);
}

double student_critical_value(double chance, double freedom)
{
    double low = -LARGEST_LOGARITHM, high = LARGEST_LOGARITHM;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        if (student_tails(exp(middle), freedom) > chance)
            low = middle;
        else
            high = middle;
    }
    return exp(high);
}
