#include "tests/unit/unit.h"

#include "store/read/key_index.h"

TEST(keys_with_gaps_are_numbered_in_order_and_the_gaps_have_no_row)
{
    const uint64_t keys[] = {3, 4, 5, 9, 11, 12, 40};
    uint32_t rows[50] = {0};
    KeyIndex index = key_index_make();
    for (uint32_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        key_index_add(&index, keys[i]);
        rows[keys[i]] = i + 1;
        for (uint64_t key = 0; key < G_N_ELEMENTS(rows); key++)
            assert_int_equal(key_index_find(&index, key), rows[key]);
    }
    key_index_clear(&index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_with_gaps_are_numbered_in_order_and_the_gaps_have_no_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
