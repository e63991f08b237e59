/* The two distributions that a comparison needs. */
#pragma once

/* The chance of at least `successes` in `successes + failures` tries. Neither need be whole. */
double binomial_tail(double successes, double failures, double chance);

/* The chance that Student's t exceeds that size, in either direction. `freedom` may be INFINITY,
 * for the normal distribution. */
double student_tails(double t, double freedom);

/* The size that it exceeds with that chance. */
double student_critical_value(double chance, double freedom);
