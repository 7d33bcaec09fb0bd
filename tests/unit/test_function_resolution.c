/* What the planner learns of a function: its types, and whether it can fail. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/hash.h"
#include "expr/function.h"

static Function resolve(const char *name, Type left, Type right, const Value *right_constant)
{
    Argument arguments[] = {{left, NULL}, {right, right_constant}};
    Function function;
    Error error = {0};
    assert_true(function_resolve(name, arguments, 2, &function, &error));
    return function;
}

static void check_result(const char *name, Type left, Type right, const char *expected)
{
    TypeName result = type_name(resolve(name, left, right, NULL).result);
    assert_string_equal(result.text, expected);
}

static bool cast_can_fail(Type from, Type to)
{
    Function function;
    assert_true(cast_resolve(from, to, CAST_EXPLICIT, &function));
    return function.can_fail;
}

static void test_result_types(void **state)
{
    (void)state;
    check_result("+", type_of(TYPE_SMALLINT), type_of(TYPE_INTEGER), "integer");
    check_result("+", type_of(TYPE_INTEGER), type_of(TYPE_REAL), "double precision");
    check_result("+", type_of(TYPE_REAL), type_of(TYPE_UNKNOWN), "real");
    check_result("+", type_decimal(6, 2), type_decimal(4, 3), "numeric(8,3)");
    check_result("*", type_of(TYPE_BIGINT), type_decimal(4, 3), "numeric(23,3)");
    check_result("*", type_decimal(38, 18), type_decimal(38, 18), "numeric(38,18)");
    check_result("/", type_decimal(38, 2), type_of(TYPE_BIGINT), "numeric");
    check_result("+", type_of(TYPE_DATE), type_of(TYPE_INTERVAL), "timestamp");
    check_result("-", type_of(TYPE_DATE), type_of(TYPE_UNKNOWN), "integer");
    check_result("mod", type_of(TYPE_BIGINT), type_of(TYPE_UNKNOWN), "bigint");
}

static void test_what_cannot_fail_says_so(void **state)
{
    (void)state;
    Type bigint = type_of(TYPE_BIGINT);
    Value seven = value_of_integer(7);
    Value minus_one = value_of_integer(-1);
    assert_false(resolve("%", bigint, bigint, &seven).can_fail);
    assert_true(resolve("/", bigint, bigint, &minus_one).can_fail);
    assert_true(resolve("/", bigint, bigint, NULL).can_fail);
    assert_false(resolve("*", bigint, type_decimal(4, 3), NULL).can_fail);

    assert_false(cast_can_fail(bigint, type_decimal(21, 2)));
    assert_true(cast_can_fail(bigint, type_decimal(20, 2)));
    assert_true(cast_can_fail(type_decimal(4, 2), type_decimal(3, 1)));
    assert_false(cast_can_fail(type_of(TYPE_DATE), type_of(TYPE_TIMESTAMP)));
}

static void test_cast_contexts(void **state)
{
    (void)state;
    Function function;
    Type integer = type_of(TYPE_INTEGER);
    assert_false(cast_resolve(type_of(TYPE_DOUBLE), integer, CAST_IMPLICIT, &function));
    assert_true(cast_resolve(type_of(TYPE_DOUBLE), integer, CAST_ASSIGNMENT, &function));
    assert_false(cast_resolve(type_of(TYPE_TEXT), integer, CAST_ASSIGNMENT, &function));
    assert_false(cast_resolve(type_of(TYPE_DATE), integer, CAST_EXPLICIT, &function));
}

static int64_t apply_with_constant(const char *name, int64_t dividend, int64_t divisor)
{
    Type bigint = type_of(TYPE_BIGINT);
    Value constant = value_of_integer(divisor);
    int64_t value = 0;
    Vector arguments[] = {{bigint, false, &dividend, NULL}, {bigint, true, &divisor, NULL}};
    Vector result = {bigint, false, &value, NULL};
    Call call = {.count = 1, .arguments = arguments, .argument_count = 2, .result = &result};
    assert_true(resolve(name, bigint, bigint, &constant).kernel(&call));
    return value;
}

static void check_division(int64_t divisor)
{
    int64_t multiple = INT64_MAX / divisor * divisor;
    const int64_t dividends[] = {0,         -1,       divisor, multiple, multiple - 1, 1 - multiple,
                                 INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < sizeof dividends / sizeof *dividends; i++) {
        assert_int_equal(apply_with_constant("/", dividends[i], divisor), dividends[i] / divisor);
        assert_int_equal(apply_with_constant("%", dividends[i], divisor), dividends[i] % divisor);
    }
}

static void test_division_by_a_constant_is_exact(void **state)
{
    (void)state;
    check_division(INT64_MIN);
    check_division(INT64_MAX);
    for (int bits = 2; bits < 63; bits++) {
        int64_t power = INT64_C(1) << bits;
        check_division(power);
        check_division(power - 1);
        check_division(-power - 1);
        check_division(power + (int64_t)(hash_word(1, (uint64_t)bits) >> (64 - bits)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_result_types),
        cmocka_unit_test(test_what_cannot_fail_says_so),
        cmocka_unit_test(test_cast_contexts),
        cmocka_unit_test(test_division_by_a_constant_is_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
