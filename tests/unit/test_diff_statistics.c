#include "tests/unit/unit.h"

#include "analysis/diff.h"
#include "analysis/diff/distributions.h"

#include <glib.h>
#include <math.h>

#define PAIRS 1000
#define MOST_RUNS 10
#define MS 1e6

/* A made-up program whose function N takes a time in proportion to 1 / N. */
typedef struct {
    size_t functions;
    double run_ms;
    Sampling sampling[SIDES];
    double own_noise;    /* a function's standard deviation between runs, as a share */
    double common_noise; /* the same, for all functions of a run at once */
    double slowdown;     /* of function 2, or of the only one */
} World;

static double normal(GRand *random)
{
    return sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * M_PI * g_rand_double(random));
}

static int64_t poisson(GRand *random, double mean)
{
    if (mean > 30)
        return MAX(0, llround(mean + sqrt(mean) * normal(random)));
    int64_t count = 0;
    double product = g_rand_double(random), limit = exp(-mean);
    for (; product > limit; count++)
        product *= g_rand_double(random);
    return count;
}

static size_t slow_function(const World *world)
{
    return world->functions > 1;
}

/* `times_ns` has MOST_RUNS for each function. */
static void record(const World *world, int side, GRand *random, int64_t *times_ns)
{
    double parts = 0, period_ns = world->sampling[side].period_ns;
    for (size_t i = 0; i < world->functions; i++)
        parts += 1.0 / (i + 1);
    for (uint32_t run = 0; run < world->sampling[side].runs; run++) {
        double run_ns = world->run_ms * MS * exp(world->common_noise * normal(random));
        for (size_t i = 0; i < world->functions; i++) {
            double true_ns = run_ns / parts / (i + 1);
            if (world->own_noise)
                true_ns *= exp(world->own_noise * normal(random));
            if (side == NEW && i == slow_function(world))
                true_ns *= 1 + world->slowdown;
            times_ns[i * MOST_RUNS + run] = period_ns * poisson(random, true_ns / period_ns);
        }
    }
}

/* Of PAIRS pairs, those that show the world's slowdown, or any change at all if it has none. */
static int count_reports(World world)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autofree int64_t *old_ns = g_new(int64_t, world.functions * MOST_RUNS);
    g_autofree int64_t *new_ns = g_new(int64_t, world.functions * MOST_RUNS);
    g_autofree Measurement *rows = g_new(Measurement, world.functions);
    for (size_t i = 0; i < world.functions; i++)
        rows[i] = (Measurement){.runs_ns = {old_ns + i * MOST_RUNS, new_ns + i * MOST_RUNS}};
    int reports = 0;
    for (int pair = 0; pair < PAIRS; pair++) {
        record(&world, OLD, random, old_ns);
        record(&world, NEW, random, new_ns);
        bool any = changes_judge(world.sampling, rows, world.functions).significant;
        for (size_t i = 0; i < world.functions; i++)
            any |= rows[i].change.significant;
        const Change *slow = &rows[slow_function(&world)].change;
        reports += world.slowdown ? slow->significant && change_ns(slow) > 0 : any;
    }
    print_message("%zu functions, %g ms, %u and %u runs: %d of %d\n", world.functions, world.run_ms,
                  world.sampling[OLD].runs, world.sampling[NEW].runs, reports, PAIRS);
    return reports;
}

TEST(equal_programs_seldom_differ)
{
    const World worlds[] = {
        {1, 2000, {{1, MS, false}, {1, MS, false}}, 0, 0, 0},
        {10, 2000, {{1, MS, false}, {1, MS, false}}, 0, 0, 0},
        {1000, 100000, {{1, MS, false}, {1, MS, false}}, 0, 0, 0},
        {1000, 500, {{1, MS, false}, {1, MS / 10, false}}, 0, 0, 0},
        {1, 4, {{1, MS, false}, {1, MS, false}}, 0, 0, 0},
        {10, 30, {{1, 10 * MS, false}, {1, MS / 10, false}}, 0, 0, 0},
        {10, 20, {{5, MS, false}, {5, MS, false}}, 0.05, 0.05, 0},
        {10, 300, {{4, MS, false}, {4, MS, false}}, 0, 0, 0},
        {100, 3000, {{5, MS, false}, {4, MS / 10, false}}, 0, 0, 0},
        {1, 10000, {{2, MS, false}, {2, MS, false}}, 0.1, 0, 0},
        {10, 10000, {{2, MS, false}, {10, MS, false}}, 0.1, 0.05, 0},
        {10, 10000, {{1, MS, false}, {5, MS, false}}, 0.1, 0.05, 0},
        {10, 10000, {{5, MS, false}, {5, MS / 10, false}}, 0, 0.2, 0},
        {10, 10000, {{10, MS, false}, {10, MS, false}}, 0.1, 0, 0},
        {1000, 1000000, {{3, MS, false}, {3, MS, false}}, 0.1, 0.05, 0},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(worlds); i++)
        assert_in_range(count_reports(worlds[i]), 0, PAIRS * 8 / 100);
}

TEST(a_function_that_is_a_fifth_slower_is_found)
{
    const World worlds[] = {
        {1, 2000, {{1, MS, false}, {1, MS, false}}, 0, 0, 0.2},
        {10, 2000, {{1, MS / 10, false}, {1, MS / 10, false}}, 0, 0, 0.2},
        {10, 3000, {{5, MS, false}, {5, MS, false}}, 0.02, 0.02, 0.2},
        {1000, 2000, {{5, MS / 10, false}, {5, MS / 10, false}}, 0, 0.03, 0.2},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(worlds); i++)
        assert_in_range(count_reports(worlds[i]), PAIRS * 85 / 100, PAIRS);
}

TEST(short_runs_that_hardly_vary_show_a_slowdown_within_the_error_of_random_sampling)
{
    const int64_t old_ns[] = {46e6, 47e6, 46e6, 46e6, 47e6},
                  new_ns[] = {55e6, 55e6, 56e6, 55e6, 56e6};
    Measurement row = {.runs_ns = {old_ns, new_ns}};
    assert_true(changes_judge((Sampling[]){{5, MS, false}, {5, MS, false}}, &row, 1).significant);
    assert_false(changes_judge((Sampling[]){{2, MS, false}, {2, MS, false}}, &row, 1).significant);
}

TEST(distributions_agree_with_the_tables)
{
    assert_float_equal(student_critical_value(0.05, 1), 12.706, 0.001);
    assert_float_equal(student_critical_value(0.01, 8), 3.355, 0.001);
    assert_float_equal(student_critical_value(0.001, 30), 3.646, 0.001);
    assert_float_equal(student_critical_value(0.05, INFINITY), 1.960, 0.001);
    assert_float_equal(binomial_tail(8, 2, 0.5), (45 + 10 + 1) / 1024.0, 1e-7);
    assert_float_equal(binomial_tail(1, 2, 0.1), 1 - 0.9 * 0.9 * 0.9, 1e-7);
    assert_float_equal(binomial_tail(5001000, 4999000, 0.5), 0.2636, 0.001);
}

static Change change_of(double old_ms, double new_ms, bool significant)
{
    return (Change){.mean_ns = {old_ms * MS, new_ms * MS}, .significant = significant};
}

static bool breaks_ten_percent(Change total, Change row)
{
    return diff_breaks_limit(&(Diff){.total = total}, &row, 10);
}

TEST(only_a_sure_and_large_slowdown_of_a_large_row_breaks_the_limit)
{
    Change steady = change_of(1000, 1010, false);
    assert_true(breaks_ten_percent(steady, change_of(100, 111, true)));
    assert_false(breaks_ten_percent(steady, change_of(100, 109, true)));
    assert_false(breaks_ten_percent(steady, change_of(100, 200, false)));
    assert_false(breaks_ten_percent(steady, change_of(40, 80, true)));
    assert_false(breaks_ten_percent(steady, change_of(0, 300, true)));
    assert_false(breaks_ten_percent(change_of(1000, 500, true), change_of(100, 200, true)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distributions_agree_with_the_tables),
        cmocka_unit_test(equal_programs_seldom_differ),
        cmocka_unit_test(a_function_that_is_a_fifth_slower_is_found),
        cmocka_unit_test(
            short_runs_that_hardly_vary_show_a_slowdown_within_the_error_of_random_sampling),
        cmocka_unit_test(only_a_sure_and_large_slowdown_of_a_large_row_breaks_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
