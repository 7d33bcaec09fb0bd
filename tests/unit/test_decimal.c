/* DECIMAL arithmetic where an intermediate result needs more than 128 bits. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "data/decimal.h"

#define LARGEST (DECIMAL_POWERS[DECIMAL_MAX_DIGITS] - 1)

static void test_rescaling_rounds_half_away_from_zero(void **state)
{
    (void)state;
    Int128 result;
    assert_true(decimal_rescale(25, 1, 0, &result) && result == 3);
    assert_true(decimal_rescale(-25, 1, 0, &result) && result == -3);
    assert_true(decimal_rescale(249, 2, 0, &result) && result == 2);
    assert_true(decimal_rescale(LARGEST, 38, 0, &result) && result == 1);
    assert_true(decimal_rescale(LARGEST, 300, 0, &result) && result == 0);
    assert_false(decimal_rescale(1, 0, 38, &result));
}

static void test_distant_scales_do_not_overflow(void **state)
{
    (void)state;
    assert_true(decimal_compare(LARGEST, 0, LARGEST, 38) > 0);
    assert_true(decimal_compare(1, 38, -LARGEST, 0) > 0);
    assert_true(decimal_compare(1, 0, DECIMAL_POWERS[37], 37) == 0);

    Int128 result;
    assert_true(decimal_add(1, 0, -LARGEST, 38, &result) && result == 1);
    assert_false(decimal_add(LARGEST, 0, 1, 0, &result));
    assert_true(decimal_remainder(-LARGEST, 0, 7, 38) == -2);
    assert_true(decimal_remainder(5, 38, LARGEST, 0) == 5);
}

static void test_products(void **state)
{
    (void)state;
    Int128 result;
    assert_true(decimal_multiply(LARGEST, -LARGEST, -38, &result) && result == 1 - LARGEST);
    assert_true(decimal_multiply(LARGEST, LARGEST, -76, &result) && result == 1);
    assert_false(decimal_multiply(LARGEST, LARGEST, -37, &result));
    assert_false(decimal_multiply(DECIMAL_POWERS[19], DECIMAL_POWERS[19], 0, &result));
}

static void test_quotients(void **state)
{
    (void)state;
    Int128 result;
    assert_true(decimal_divide(-2, 3, 4, &result) && result == -6667);
    assert_true(decimal_divide_toward_zero(-2, 3, 4, &result) && result == -6666);
    assert_true(decimal_divide(LARGEST - 1, LARGEST, 38, &result) && result == LARGEST);
    assert_true(decimal_divide(150, 3, -2, &result) && result == 1);
    assert_true(decimal_divide(149, 3, -2, &result) && result == 0);
    assert_false(decimal_divide(LARGEST, 1, 76, &result));
}

static void test_floats_are_rounded_once(void **state)
{
    (void)state;
    assert_true(decimal_to_double(3, 1) == 0.3);
    assert_true(decimal_to_double(-LARGEST, 38) == -1.0);

    /* Just above halfway between two doubles: rounding the integer first would lose that. */
    Int128 above_half = 9007199254740993 * DECIMAL_POWERS[20] + 1;
    assert_true(decimal_to_double(above_half, 20) == 9007199254740994.0);
    assert_true(decimal_to_real(16777217 * DECIMAL_POWERS[20] + 1, 20) == 16777218.0F);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rescaling_rounds_half_away_from_zero),
        cmocka_unit_test(test_distant_scales_do_not_overflow),
        cmocka_unit_test(test_products),
        cmocka_unit_test(test_quotients),
        cmocka_unit_test(test_floats_are_rounded_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
