/* The two distributions that a comparison needs. */
#pragma once

/* The chance of at least `successes` in `successes + failures` tries. Neither need be whole. */
double binomial_tail(double successes, double failures, double chance);

/* The size that Student's t exceeds, in either direction, with that chance. `freedom` may be
 * INFINITY, for the normal distribution. */
double student_critical_value(double chance, double freedom);
