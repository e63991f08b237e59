#include "tests/unit/unit.h"

#include "common/text.h"

#include <glib.h>

TEST(control_characters_and_bad_bytes_cannot_reach_a_terminal)
{
    g_autofree char *text = text_printable("a\033[2J\n\xff\xc2\x9b é");
    assert_string_equal(text, "a\uFFFD[2J\uFFFD\uFFFD\uFFFD é");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(control_characters_and_bad_bytes_cannot_reach_a_terminal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
