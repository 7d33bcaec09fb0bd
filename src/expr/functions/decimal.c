/*
 * Arithmetic on DECIMALs.
 *
 * A result's type has room for any value that its operands' types can give, as far as 38 digits
 * go. Where they go far enough, the kernel is a dense loop with no checks.
 */
#include "expr/functions/kernel.h"
#include "expr/functions/signature.h"

static int larger(int left, int right)
{
    return left > right ? left : right;
}

static inline int result_scale(const Call *call)
{
    return call->result->type.scale;
}

static inline bool put_sum(Call *call, size_t row, Int128 right)
{
    Int128 left = decimal_at(call, 0, row);
    if (decimal_align_small(&left, scale_of(call, 0), &right, scale_of(call, 1))) {
        return put_decimal(call, row, left + right);
    }
    Int128 sum;
    if (!decimal_add(left, scale_of(call, 0), right, scale_of(call, 1), &sum)) {
        return fail_out_of_range(call, row);
    }
    return put_decimal(call, row, sum);
}

static inline bool add_row(Call *call, size_t row)
{
    return put_sum(call, row, decimal_at(call, 1, row));
}

static bool add(Call *call)
{
    return each_row(call, add_row);
}

static inline bool subtract_row(Call *call, size_t row)
{
    return put_sum(call, row, -decimal_at(call, 1, row));
}

static bool subtract(Call *call)
{
    return each_row(call, subtract_row);
}

static bool add_with_sign(Call *call, int right_sign)
{
    const UInt128 *left = call->arguments[0].values;
    const UInt128 *right = call->arguments[1].values;
    UInt128 *restrict results = call->result->values;
    size_t count = call->count;
    UInt128 left_factor = (UInt128)DECIMAL_POWERS[result_scale(call) - scale_of(call, 0)];
    UInt128 right_factor =
        (UInt128)(DECIMAL_POWERS[result_scale(call) - scale_of(call, 1)] * right_sign);
    for (size_t row = 0; row < count; row++) {
        results[row] = left[row] * left_factor + right[row] * right_factor;
    }
    return true;
}

static bool add_unchecked(Call *call)
{
    return add_with_sign(call, 1);
}

static bool subtract_unchecked(Call *call)
{
    return add_with_sign(call, -1);
}

static bool refine_sum(Resolution *resolution)
{
    Function *function = resolution->function;
    Type common = function->result;
    int whole_digits = type_whole_digits(common) + 1;
    function->result = type_decimal_with_room(whole_digits, common.scale, common.precision == 0);
    if (whole_digits + common.scale <= DECIMAL_MAX_DIGITS) {
        function->kernel = function->kernel == add ? add_unchecked : subtract_unchecked;
        function->can_fail = false;
    }
    return true;
}

static inline bool multiply_row(Call *call, size_t row)
{
    int shift = result_scale(call) - scale_of(call, 0) - scale_of(call, 1);
    Int128 left = decimal_at(call, 0, row);
    Int128 right = decimal_at(call, 1, row);
    if (shift == 0 && decimal_is_small(left) && decimal_is_small(right)) {
        return put_decimal(call, row, left * right);
    }
    Int128 product;
    if (!decimal_multiply(left, right, shift, &product)) {
        return fail_out_of_range(call, row);
    }
    return put_decimal(call, row, product);
}

static bool multiply(Call *call)
{
    return each_row(call, multiply_row);
}

static bool multiply_unchecked(Call *call)
{
    const UInt128 *left = call->arguments[0].values;
    const UInt128 *right = call->arguments[1].values;
    UInt128 *restrict results = call->result->values;
    size_t count = call->count;
    for (size_t row = 0; row < count; row++) {
        results[row] = left[row] * right[row];
    }
    return true;
}

/* Where 38 digits might not hold the exact product, a long fraction gives way to the whole part. */
static bool refine_product(Resolution *resolution)
{
    Function *function = resolution->function;
    Type left = resolution->arguments[0].type;
    Type right = resolution->arguments[1].type;
    int precision = decimal_precision(left) + decimal_precision(right);
    int scale = left.scale + right.scale;
    if (precision <= DECIMAL_MAX_DIGITS) {
        function->result = type_decimal(precision, scale);
        function->kernel = multiply_unchecked;
        function->can_fail = false;
    } else if (left.precision != 0 && right.precision != 0) {
        int most = larger(DECIMAL_FREE_SCALE, larger(left.scale, right.scale));
        function->result = type_decimal(DECIMAL_MAX_DIGITS, scale < most ? scale : most);
    }
    return true;
}

TEMPLATE bool put_quotient(Call *call, size_t row, bool (*division)(Int128, Int128, int, Int128 *))
{
    Int128 divisor = decimal_at(call, 1, row);
    if (divisor == 0) {
        return fail_division_by_zero(call, row);
    }
    int shift = result_scale(call) - scale_of(call, 0) + scale_of(call, 1);
    Int128 quotient;
    if (!division(decimal_at(call, 0, row), divisor, shift, &quotient)) {
        return fail_out_of_range(call, row);
    }
    return put_decimal(call, row, quotient);
}

static bool divide_row(Call *call, size_t row)
{
    return put_quotient(call, row, decimal_divide);
}

static bool divide(Call *call)
{
    return each_row(call, divide_row);
}

static bool refine_quotient(Resolution *resolution)
{
    Function *function = resolution->function;
    Type left = resolution->arguments[0].type;
    Type right = resolution->arguments[1].type;
    function->result = type_decimal(0, larger(DECIMAL_FREE_SCALE, left.scale - right.scale));
    function->can_fail =
        !resolution_is_nonzero(resolution, 1) ||
        type_whole_digits(left) + right.scale > type_whole_digits(function->result);
    return true;
}

static bool divide_whole_row(Call *call, size_t row)
{
    return put_quotient(call, row, decimal_divide_toward_zero);
}

static bool divide_whole(Call *call)
{
    return each_row(call, divide_whole_row);
}

static bool refine_whole_quotient(Resolution *resolution)
{
    resolution->function->result = type_decimal(DECIMAL_MAX_DIGITS, 0);
    return true;
}

static bool modulo_row(Call *call, size_t row)
{
    Int128 divisor = decimal_at(call, 1, row);
    if (divisor == 0) {
        return fail_division_by_zero(call, row);
    }
    Int128 dividend = decimal_at(call, 0, row);
    return put_decimal(call, row,
                       decimal_remainder(dividend, scale_of(call, 0), divisor, scale_of(call, 1)));
}

static bool modulo(Call *call)
{
    return each_row(call, modulo_row);
}

static bool refine_remainder(Resolution *resolution)
{
    resolution->function->can_fail = !resolution_is_nonzero(resolution, 1);
    return true;
}

static bool negate_row(Call *call, size_t row)
{
    return put_decimal(call, row, -decimal_at(call, 0, row));
}

static bool negate(Call *call)
{
    return each_row(call, negate_row);
}

static bool absolute_row(Call *call, size_t row)
{
    return put_decimal(call, row, (Int128)decimal_magnitude(decimal_at(call, 0, row)));
}

static bool absolute(Call *call)
{
    return each_row(call, absolute_row);
}

static bool sign_row(Call *call, size_t row)
{
    Int128 value = decimal_at(call, 0, row);
    return put_decimal(call, row, (value > 0) - (value < 0));
}

static bool sign(Call *call)
{
    return each_row(call, sign_row);
}

static bool refine_sign(Resolution *resolution)
{
    resolution->function->result = type_decimal(1, 0);
    return true;
}

static bool factorial_row(Call *call, size_t row)
{
    int64_t number = integer_at(call, 0, row);
    if (number < 0) {
        return call_fail(call, row, SQLSTATE_OUT_OF_RANGE,
                         "factorial of a negative number is undefined");
    }
    Int128 product = 1;
    for (int64_t factor = 2; factor <= number; factor++) {
        if (!decimal_multiply(product, factor, 0, &product)) {
            return fail_out_of_range(call, row);
        }
    }
    return put_decimal(call, row, product);
}

static bool factorial(Call *call)
{
    return each_row(call, factorial_row);
}

static bool refine_factorial(Resolution *resolution)
{
    resolution->function->result = type_decimal(DECIMAL_MAX_DIGITS, 0);
    return true;
}

static bool least_scale_row(Call *call, size_t row)
{
    int scale = scale_of(call, 0);
    for (Int128 value = decimal_at(call, 0, row); scale > 0 && value % 10 == 0; value /= 10) {
        scale--;
    }
    return put_integer(call, row, scale);
}

static bool least_scale(Call *call)
{
    return each_row(call, least_scale_row);
}

/* The places that the value prints with. */
static bool printed_scale_row(Call *call, size_t row)
{
    return call->arguments[0].type.precision == 0 ? least_scale_row(call, row)
                                                  : put_integer(call, row, scale_of(call, 0));
}

static bool printed_scale(Call *call)
{
    return each_row(call, printed_scale_row);
}

static bool refine_trimmed(Resolution *resolution)
{
    resolution->function->result = type_decimal(0, resolution->arguments[0].type.scale);
    return true;
}

const Signature DECIMAL_SIGNATURES[] = {
    {"+", {DECIMAL, DECIMAL}, WIDEST, add, CAN_FAIL, refine_sum},
    {"-", {DECIMAL, DECIMAL}, WIDEST, subtract, CAN_FAIL, refine_sum},
    {"*", {DECIMAL, DECIMAL}, TYPE_DECIMAL, multiply, CAN_FAIL, refine_product},
    {"/", {DECIMAL, DECIMAL}, TYPE_DECIMAL, divide, CAN_FAIL, refine_quotient},
    {"div", {DECIMAL, DECIMAL}, TYPE_DECIMAL, divide_whole, CAN_FAIL, refine_whole_quotient},
    {"%", {DECIMAL, DECIMAL}, WIDEST, modulo, CAN_FAIL, refine_remainder},
    {"mod", {DECIMAL, DECIMAL}, WIDEST, modulo, CAN_FAIL, refine_remainder},
    {"+", {DECIMAL}, WIDEST, pass_through, NEVER_FAILS, NULL},
    {"-", {DECIMAL}, WIDEST, negate, NEVER_FAILS, NULL},
    {"abs", {DECIMAL}, WIDEST, absolute, NEVER_FAILS, NULL},
    {"@", {DECIMAL}, WIDEST, absolute, NEVER_FAILS, NULL},
    {"sign", {DECIMAL}, TYPE_DECIMAL, sign, NEVER_FAILS, refine_sign},
    {"factorial", {INTEGERS}, TYPE_DECIMAL, factorial, CAN_FAIL, refine_factorial},
    {"scale", {DECIMAL}, TYPE_INTEGER, printed_scale, NEVER_FAILS, NULL},
    {"min_scale", {DECIMAL}, TYPE_INTEGER, least_scale, NEVER_FAILS, NULL},
    {"trim_scale", {DECIMAL}, TYPE_DECIMAL, pass_through, NEVER_FAILS, refine_trimmed},
    {0},
};
