/* Exact float sums: rounding, the change from the narrow form to the wide, and encoding. */
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <float.h>

#include "base/hash.h"
#include "expr/exact_sum.h"

typedef struct Fixture {
    Memory memory;
    Heap heap;
} Fixture;

static int set_up(void **state)
{
    static Fixture fixture;
    memory_init_root(&fixture.memory, allocator_of_system());
    heap_init(&fixture.heap, &fixture.memory);
    *state = &fixture;
    return 0;
}

static int tear_down(void **state)
{
    Fixture *fixture = *state;
    heap_release(&fixture->heap);
    return 0;
}

static void assert_same_double(double actual, double expected)
{
    assert_memory_equal(&actual, &expected, sizeof actual);
}

static double sum_of(Fixture *fixture, const double *values, size_t count)
{
    ExactSum sum = {0};
    for (size_t i = 0; i < count; i++) {
        assert_true(exact_sum_add(&sum, values[i], 1, &fixture->heap));
    }
    return exact_sum_value(&sum, TYPE_DOUBLE);
}

/* Any finite double, or with `is_narrow` one within a few powers of two of 1. */
static double random_double(uint64_t *seed, bool is_narrow)
{
    *seed += 1;
    uint64_t bits = hash_word(0, hash_word(0, *seed));
    uint64_t exponent = is_narrow ? 1000 + (bits >> 52) % 46 : (bits >> 52) % 2047;
    bits = (bits & ~(UINT64_C(0x7FF) << 52)) | exponent << 52;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The processor rounds the sum of two correctly, so it can be the judge. */
static void two_values_add_as_the_processor_adds_them(void **state)
{
    uint64_t seed = 0;
    for (int i = 0; i < 20000; i++) {
        double pair[] = {random_double(&seed, i % 2 == 0), random_double(&seed, i % 2 == 0)};
        assert_same_double(sum_of(*state, pair, 2), pair[0] + pair[1]);
    }
}

static void the_smallest_bit_breaks_a_tie(void **state)
{
    double tie[] = {1, 0x1p-53};
    double near_above[] = {1, 0x1p-53, 0x1p-70};
    double far_above[] = {1, 0x1p-53, DBL_TRUE_MIN};
    double far_below[] = {-1, -0x1p-52, -0x1p-53, DBL_TRUE_MIN};
    assert_same_double(sum_of(*state, tie, 2), 1);
    assert_same_double(sum_of(*state, near_above, 3), 1 + DBL_EPSILON);
    assert_same_double(sum_of(*state, far_above, 3), 1 + DBL_EPSILON);
    assert_same_double(sum_of(*state, far_below, 4), -1 - DBL_EPSILON);
}

static void a_sum_may_pass_through_what_no_double_holds(void **state)
{
    double values[] = {DBL_MAX, DBL_MAX, DBL_TRUE_MIN, -DBL_MAX, -DBL_MAX};
    assert_same_double(sum_of(*state, values, 2), HUGE_VAL);
    assert_same_double(sum_of(*state, values, 5), DBL_TRUE_MIN);
}

static void values_that_leave_leave_no_trace(void **state)
{
    Fixture *fixture = *state;
    for (int is_narrow = 0; is_narrow < 2; is_narrow++) {
        ExactSum sum = {0};
        assert_true(exact_sum_add(&sum, 0.1, 1, &fixture->heap));
        for (int64_t sign = 1; sign >= -1; sign -= 2) {
            uint64_t seed = 7;
            for (int64_t i = 0; i < 1000; i++) {
                double value = random_double(&seed, is_narrow);
                assert_true(exact_sum_add(&sum, value, sign * (i % 3 + 1), &fixture->heap));
            }
        }
        assert_int_equal(sum.is_wide, !is_narrow);
        assert_same_double(exact_sum_value(&sum, TYPE_DOUBLE), 0.1);
    }
}

static void an_encoded_sum_can_be_added_and_taken_out(void **state)
{
    Fixture *fixture = *state;
    Buffer buffer;
    buffer_init(&buffer, &fixture->memory);
    uint64_t seed = 99;
    for (int round = 0; round < 200; round++) {
        ExactSum part = {0};
        for (int i = 0; i < 5; i++) {
            assert_true(exact_sum_add(&part, random_double(&seed, round % 2), 1, &fixture->heap));
        }
        assert_true(exact_sum_add(&part, round % 7 == 0 ? HUGE_VAL : 0, 1, &fixture->heap));
        buffer_clear(&buffer);
        exact_sum_encode(&part, &buffer);

        ExactSum whole = {0};
        Decoder decoder = decoder_of(buffer.bytes, buffer.length);
        assert_true(exact_sum_add_encoded(&whole, &decoder, 1, &fixture->heap));
        assert_same_double(exact_sum_value(&whole, TYPE_DOUBLE),
                           exact_sum_value(&part, TYPE_DOUBLE));
        decoder = decoder_of(buffer.bytes, buffer.length);
        assert_true(exact_sum_add_encoded(&whole, &decoder, -1, &fixture->heap));
        assert_same_double(exact_sum_value(&whole, TYPE_DOUBLE), 0);
    }
    buffer_release(&buffer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_values_add_as_the_processor_adds_them),
        cmocka_unit_test(the_smallest_bit_breaks_a_tie),
        cmocka_unit_test(a_sum_may_pass_through_what_no_double_holds),
        cmocka_unit_test(values_that_leave_leave_no_trace),
        cmocka_unit_test(an_encoded_sum_can_be_added_and_taken_out),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
