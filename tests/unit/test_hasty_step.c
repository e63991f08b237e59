/* The kernel's first try at a stack, against the step that single-stepping vouches for. */
#include "tests/unit/unit.h"

#include <glib.h>

enum {
    STACK_WORDS = 256,
};

#define UNWIND_MEMORY const __u64
#include "bpf/unwind_x86_64.h"

/* The stack lies at address 0, and its words point into it. */
UNWIND_INLINE bool unwind_read(const __u64 *memory, __u64 address, __u64 *value)
{
    if (address / 8 >= STACK_WORDS)
        return false;
    *value = memory[address / 8];
    return true;
}

static UnwindRule random_plain_rule(GRand *random)
{
    UnwindRule rule = {.kind = RULE_REGISTER,
                       .base = g_rand_boolean(random) ? UNWIND_RSP : UNWIND_RBP,
                       .offset = 8 * g_rand_int_range(random, 0, 8)};
    for (size_t i = 0; i < UNWIND_SAVED_REGISTERS; i++)
        rule.saved[i] =
            (int[]){UNWIND_UNCHANGED, UNWIND_LOST, -2, -3, -7}[g_rand_int_range(random, 0, 5)];
    return rule;
}

TEST(a_hasty_walk_finds_the_same_callers_and_never_a_wrong_register)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    __u64 stack[STACK_WORDS];
    for (size_t i = 0; i < STACK_WORDS; i++)
        stack[i] = 8 * g_rand_int_range(random, 0, STACK_WORDS);

    size_t steps = 0;
    for (int walk = 0; walk < 2000; walk++) {
        UnwindState thorough = {.known = (1 << UNWIND_REGISTERS) - 1};
        memcpy(thorough.value, stack + walk % (STACK_WORDS / 2), sizeof thorough.value);
        UnwindState hasty = thorough;
        for (UnwindResult result = UNWIND_CONTINUE; result == UNWIND_CONTINUE; steps++) {
            UnwindRule rule = random_plain_rule(random);
            result = unwind_step(&thorough, stack, &rule);
            assert_int_equal(unwind_step_hastily(&hasty, stack, &rule), result);
            assert_int_equal(hasty.ip, thorough.ip);
            for (__u32 i = 0; result == UNWIND_CONTINUE && i < UNWIND_REGISTERS; i++) {
                __u64 found = 0, truth = 0;
                bool is_known = unwind_register(&thorough, stack, i, &truth);
                if (unwind_register(&hasty, stack, i, &found))
                    assert_true(is_known && found == truth);
            }
        }
    }
    assert_true(steps > 5000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hasty_walk_finds_the_same_callers_and_never_a_wrong_register),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
