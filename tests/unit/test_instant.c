/* The expected instants are from date(1). */
#include "tests/unit/scratch_store.h"

#include "cli/instant.h"

/* Saturday 2025-03-01 12:30:00 in the zone that main() sets, two hours east of Greenwich. */
#define NOW 1740825000
#define MIDNIGHT 1740780000

static void assert_instant(const char *text, int64_t seconds)
{
    int64_t instant_ns = 0;
    assert_succeeds(instant_parse(text, NOW * NS_PER_SECOND, &instant_ns, &error));
    assert_int_equal(instant_ns, seconds * NS_PER_SECOND);
}

TEST(spans_count_from_now)
{
    assert_instant("now", NOW);
    assert_instant("-5min", NOW - 300);
    assert_instant("-90", NOW - 90);
    assert_instant("+1h 30m", NOW + 5400);
    assert_instant("-1.5h", NOW - 5400);
    assert_instant("2 days ago", NOW - 172800);
    assert_instant("@1700000000", 1700000000);
}

TEST(dates_and_times_are_local_unless_they_name_a_zone)
{
    assert_instant("today", MIDNIGHT);
    assert_instant("yesterday", MIDNIGHT - 86400);
    assert_instant("tomorrow", MIDNIGHT + 86400);
    assert_instant("03:00", MIDNIGHT + 10800);
    assert_instant("yesterday 03:00:07", MIDNIGHT - 86400 + 10807);
    assert_instant("2025-03-01", MIDNIGHT);
    assert_instant("Sat 2025-03-01 12:30", NOW);
    assert_instant("25-03-01 12:30:00", NOW);
    assert_instant("2025-03-01 10:30 UTC", NOW);
    assert_instant("2025-03-01T10:30:00Z", NOW);
    assert_instant("2025-03-01T11:30:00+01:00", NOW);
}

TEST(what_is_not_a_time_is_refused)
{
    const char *const texts[] = {
        "",      "-",          "5min",           "-5 parsecs",    "25:00",       "@x",
        "03/01", "2025-02-30", "Mon 2025-03-01", "03:00 Nowhere", "-99999years", "todayZZ"};
    int64_t instant_ns = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_refused(instant_parse(texts[i], NOW * NS_PER_SECOND, &instant_ns, &error),
                       "is not a time");
}

int main(void)
{
    g_setenv("TZ", "EET-2", true);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_count_from_now),
        cmocka_unit_test(dates_and_times_are_local_unless_they_name_a_zone),
        cmocka_unit_test(what_is_not_a_time_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
