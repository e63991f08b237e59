#include "tests/unit/unit.h"

#include "common/clock.h"
#include "common/fd.h"
#include "common/files.h"
#include "daemon/config.h"

#include <sys/mman.h>

/* Gives the error's message from after the file's name, or NULL. */
static char *load(const char *text, size_t size, const char *frequency, Config *config)
{
    auto_fd fd = memfd_create("config", 0);
    assert_int_equal(write(fd, text, size), size);
    g_autofree char *path = fd_link(fd);
    g_autoptr(GError) error = NULL;
    if (config_load(&(ConfigSources){path, {[SETTING_FREQ] = frequency}}, config, &error))
        return NULL;
    assert_true(g_str_has_prefix(error->message, path));
    return g_strdup(error->message + strlen(path));
}

TEST(a_file_reads_the_same_however_it_was_saved)
{
    static const char *const files[] = {
        "[profd]\nfreq = 49\nmax-size = 512M\nmax-age = 2d\n",
        "\xef\xbb\xbf[profd]\r\nfreq = 49\r\nmax-size = 512M\r\nmax-age = 2d",
        "# old Mac\r[profd]\rfreq = 49\rmax-size = 512M\rmax-age = 2d\r",
        "[Profd]\nFREQ=49\n  Max_Size = 0.5 GB # half\n\tmax-age: 48h ; two days\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_auto(Config) config = {0};
        assert_null(load(files[i], strlen(files[i]), NULL, &config));
        assert_int_equal(config.frequency_hz, 49);
        assert_int_equal(config.limits.max_size_bytes, 512 << 20);
        assert_int_equal(config.limits.max_age_ns, NS_PER_SECOND * 2 * 86400);
        assert_string_equal(config.db, "/var/lib/profd/profd.db");
    }
}

TEST(the_command_line_wins)
{
    const char text[] = "[profd]\nfreq = 49\n";
    g_auto(Config) config = {0};
    assert_null(load(text, strlen(text), "0", &config));
    assert_int_equal(config.frequency_hz, 0);
}

TEST(a_mistake_is_named_by_line_and_key)
{
    static const char *const cases[][2] = {
        {"[profd]\n\nfrequency = 49\n", ":3: frequency: no such key"},
        {"[profd]\nfreq = fast\n", ":2: freq: 'fast' is not a frequency"},
        {"[profd]\nfreq = 1\nFreq = 2\n", ":3: Freq: it is set twice"},
        {"[profd]\nmax-size = 1,5G\n", ":2: max-size: '1,5G' is not a size"},
        {"[profd]\nmax-size = 1000\n", ":2: max-size: '1000' is too small"},
        {"[profd]\nmax-age = 30\n", ":2: max-age: '30' has no unit"},
        {"[profd]\nmax-age = 6m\n", ":2: max-age: '6m' could be minutes or months"},
        {"[profd]\nfreq = 9999999\n", ":2: freq: 9999999 Hz is above"},
        {"[profd]\nmax-age = 999999y\n", ":2: max-age: '999999y' is not a duration"},
        {"[profd]\ndb = profd.db\n", ":2: db: 'profd.db' is not a full path"},
        {"freq = 49\n", ":1: freq: it is not under [profd]"},
        {"[profd]\nfreq 49\n", ":2: expected"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Config) config = {0};
        g_autofree char *message = load(cases[i][0], strlen(cases[i][0]), NULL, &config);
        if (!message || !g_str_has_prefix(message, cases[i][1]))
            fail_msg("%s gave %s", cases[i][0], message ? message : "no error");
    }
}

TEST(utf16_is_named_and_not_taken_for_an_empty_file)
{
    const char text[] = "\xff\xfe[\0p\0r\0o\0f\0d\0]\0";
    g_auto(Config) config = {0};
    g_autofree char *message = load(text, sizeof text - 1, NULL, &config);
    assert_non_null(strstr(message, "UTF-16"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_reads_the_same_however_it_was_saved),
        cmocka_unit_test(the_command_line_wins),
        cmocka_unit_test(a_mistake_is_named_by_line_and_key),
        cmocka_unit_test(utf16_is_named_and_not_taken_for_an_empty_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
