/* Arithmetic on integers. All are 64 bits wide here, and the result's type sets its range. */
#include "expr/functions/kernel.h"
#include "expr/functions/signature.h"

/* Gives the wrapped result, and returns something other than zero if it wrapped. */
typedef uint64_t CheckedOperation(int64_t left, int64_t right, int64_t *result);
typedef int64_t BitOperation(int64_t left, int64_t right);

/* Division of a magnitude by a constant above 1, as a multiplication and a shift. */
typedef struct Reciprocal {
    uint64_t multiplier;
    int shift;
} Reciprocal;

/* Zero if the value is within the type whose greatest value is `maximum`. It does not branch. */
static inline uint64_t excess_bits(int64_t value, uint64_t maximum)
{
    return ((uint64_t)value + maximum + 1) & ~(2 * maximum + 1);
}

/* One dense pass learns whether any row overflowed. Only then does a second look for it. */
TEMPLATE bool apply_checked(Call *call, CheckedOperation *operation)
{
    const int64_t *left = call->arguments[0].values;
    const int64_t *right = call->arguments[1].values;
    int64_t *restrict results = call->result->values;
    size_t count = call->count;
    uint64_t maximum = (uint64_t)integer_maximum(call->result->type.kind);

    uint64_t overflow = 0;
    for (size_t row = 0; row < count; row++) {
        int64_t result;
        overflow |= operation(left[row], right[row], &result);
        overflow |= excess_bits(result, maximum);
        results[row] = result;
    }
    for (size_t row = 0; overflow != 0 && row < count; row++) {
        int64_t result;
        bool is_bad =
            operation(left[row], right[row], &result) != 0 || excess_bits(result, maximum) != 0;
        if (is_bad && !fail_out_of_range(call, row)) {
            return false;
        }
    }
    return true;
}

static inline uint64_t checked_sum(int64_t left, int64_t right, int64_t *result)
{
    *result = (int64_t)((uint64_t)left + (uint64_t)right);
    return (uint64_t)((left ^ *result) & (right ^ *result)) >> 63;
}

static inline uint64_t checked_difference(int64_t left, int64_t right, int64_t *result)
{
    *result = (int64_t)((uint64_t)left - (uint64_t)right);
    return (uint64_t)((left ^ right) & (left ^ *result)) >> 63;
}

static inline uint64_t checked_product(int64_t left, int64_t right, int64_t *result)
{
    return __builtin_mul_overflow(left, right, result);
}

VECTORISED static bool add(Call *call)
{
    return apply_checked(call, checked_sum);
}

VECTORISED static bool subtract(Call *call)
{
    return apply_checked(call, checked_difference);
}

static bool multiply(Call *call)
{
    return apply_checked(call, checked_product);
}

static bool divide_row(Call *call, size_t row)
{
    int64_t dividend = integer_at(call, 0, row);
    int64_t divisor = integer_at(call, 1, row);
    if (divisor == 0) {
        return fail_division_by_zero(call, row);
    }
    if (divisor == -1) {
        return put_integer_if_it_fits(call, row, -(Int128)dividend);
    }
    return put_integer(call, row, dividend / divisor);
}

static bool divide(Call *call)
{
    return each_row(call, divide_row);
}

static bool modulo_row(Call *call, size_t row)
{
    int64_t divisor = integer_at(call, 1, row);
    if (divisor == 0) {
        return fail_division_by_zero(call, row);
    }
    return put_integer(call, row, divisor == -1 ? 0 : integer_at(call, 0, row) % divisor);
}

static bool modulo(Call *call)
{
    return each_row(call, modulo_row);
}

/*
 * The multiplier is 2^(63 + bits) / divisor, rounded up. It errs by less than 2^bits / divisor
 * parts in 2^(63 + bits), too little to reach the next quotient for a magnitude up to 2^63.
 */
static Reciprocal reciprocal_of(uint64_t divisor)
{
    int bits = 64 - __builtin_clzll(divisor - 1);
    UInt128 multiplier = (((UInt128)1 << (63 + bits)) + divisor - 1) / divisor;
    return (Reciprocal){(uint64_t)multiplier, bits - 1};
}

TEMPLATE bool apply_reciprocal(Call *call, bool wants_remainder)
{
    const int64_t *dividends = call->arguments[0].values;
    int64_t *restrict results = call->result->values;
    size_t count = call->count;
    int64_t divisor = integer_at(call, 1, 0);
    uint64_t divisor_magnitude = integer_magnitude(divisor);
    Reciprocal reciprocal = reciprocal_of(divisor_magnitude);

    for (size_t row = 0; row < count; row++) {
        uint64_t magnitude = integer_magnitude(dividends[row]);
        uint64_t high = (uint64_t)((UInt128)magnitude * reciprocal.multiplier >> 64);
        uint64_t quotient = high >> reciprocal.shift;
        uint64_t result = wants_remainder ? magnitude - quotient * divisor_magnitude : quotient;
        int64_t sign = (wants_remainder ? dividends[row] : dividends[row] ^ divisor) >> 63;
        results[row] = ((int64_t)result ^ sign) - sign;
    }
    return true;
}

static bool divide_by_constant(Call *call)
{
    return apply_reciprocal(call, false);
}

static bool modulo_constant(Call *call)
{
    return apply_reciprocal(call, true);
}

static bool refine_division(Resolution *resolution)
{
    Function *function = resolution->function;
    int64_t divisor;
    if (resolution_integer(resolution, 1, &divisor)) {
        function->can_fail = divisor == 0 || divisor == -1;
        if (integer_magnitude(divisor) > 1) {
            function->kernel = function->kernel == divide ? divide_by_constant : modulo_constant;
        }
    }
    return true;
}

static bool negate_row(Call *call, size_t row)
{
    return put_integer_if_it_fits(call, row, -(Int128)integer_at(call, 0, row));
}

static bool negate(Call *call)
{
    return each_row(call, negate_row);
}

static bool absolute_row(Call *call, size_t row)
{
    return put_integer_if_it_fits(call, row, integer_magnitude(integer_at(call, 0, row)));
}

static bool absolute(Call *call)
{
    return each_row(call, absolute_row);
}

static uint64_t greatest_common_divisor(uint64_t left, uint64_t right)
{
    while (right != 0) {
        uint64_t remainder = left % right;
        left = right;
        right = remainder;
    }
    return left;
}

static bool gcd_row(Call *call, size_t row)
{
    uint64_t left = integer_magnitude(integer_at(call, 0, row));
    uint64_t right = integer_magnitude(integer_at(call, 1, row));
    return put_integer_if_it_fits(call, row, greatest_common_divisor(left, right));
}

static bool gcd(Call *call)
{
    return each_row(call, gcd_row);
}

static bool lcm_row(Call *call, size_t row)
{
    uint64_t left = integer_magnitude(integer_at(call, 0, row));
    uint64_t right = integer_magnitude(integer_at(call, 1, row));
    uint64_t divisor = greatest_common_divisor(left, right);
    return put_integer_if_it_fits(call, row, divisor == 0 ? 0 : (Int128)(left / divisor) * right);
}

static bool lcm(Call *call)
{
    return each_row(call, lcm_row);
}

TEMPLATE bool apply_to_bits(Call *call, BitOperation *operation)
{
    const int64_t *left = call->arguments[0].values;
    const int64_t *right = call->arguments[1].values;
    int64_t *restrict results = call->result->values;
    size_t count = call->count;
    for (size_t row = 0; row < count; row++) {
        results[row] = operation(left[row], right[row]);
    }
    return true;
}

static inline int64_t bits_in_both(int64_t left, int64_t right)
{
    return left & right;
}

static inline int64_t bits_in_either(int64_t left, int64_t right)
{
    return left | right;
}

static inline int64_t bits_in_just_one(int64_t left, int64_t right)
{
    return left ^ right;
}

static bool bitwise_and(Call *call)
{
    return apply_to_bits(call, bits_in_both);
}

static bool bitwise_or(Call *call)
{
    return apply_to_bits(call, bits_in_either);
}

static bool bitwise_xor(Call *call)
{
    return apply_to_bits(call, bits_in_just_one);
}

static bool bitwise_not_row(Call *call, size_t row)
{
    return put_integer(call, row, ~integer_at(call, 0, row));
}

static bool bitwise_not(Call *call)
{
    return each_row(call, bitwise_not_row);
}

/* The distance wraps round, as it does in PostgreSQL. */
static inline int64_t shift_distance(const Call *call, size_t row)
{
    return integer_at(call, 1, row) & (call->result->type.kind == TYPE_BIGINT ? 63 : 31);
}

static bool shift_left_row(Call *call, size_t row)
{
    uint64_t bits = (uint64_t)integer_at(call, 0, row) << shift_distance(call, row);
    switch (call->result->type.kind) {
    case TYPE_SMALLINT:
        return put_integer(call, row, (int16_t)bits);
    case TYPE_INTEGER:
        return put_integer(call, row, (int32_t)bits);
    default:
        return put_integer(call, row, (int64_t)bits);
    }
}

static bool shift_left(Call *call)
{
    return each_row(call, shift_left_row);
}

static bool shift_right_row(Call *call, size_t row)
{
    return put_integer(call, row, integer_at(call, 0, row) >> shift_distance(call, row));
}

static bool shift_right(Call *call)
{
    return each_row(call, shift_right_row);
}

const Signature INTEGER_SIGNATURES[] = {
    {"+", {INTEGERS, INTEGERS}, WIDEST, add, CAN_FAIL, NULL},
    {"-", {INTEGERS, INTEGERS}, WIDEST, subtract, CAN_FAIL, NULL},
    {"*", {INTEGERS, INTEGERS}, WIDEST, multiply, CAN_FAIL, NULL},
    {"/", {INTEGERS, INTEGERS}, WIDEST, divide, CAN_FAIL, refine_division},
    {"%", {INTEGERS, INTEGERS}, WIDEST, modulo, CAN_FAIL, refine_division},
    {"mod", {INTEGERS, INTEGERS}, WIDEST, modulo, CAN_FAIL, refine_division},
    {"+", {INTEGERS}, WIDEST, pass_through, NEVER_FAILS, NULL},
    {"-", {INTEGERS}, WIDEST, negate, CAN_FAIL, NULL},
    {"abs", {INTEGERS}, WIDEST, absolute, CAN_FAIL, NULL},
    {"@", {INTEGERS}, WIDEST, absolute, CAN_FAIL, NULL},
    {"gcd", {INTEGERS, INTEGERS}, WIDEST, gcd, CAN_FAIL, NULL},
    {"lcm", {INTEGERS, INTEGERS}, WIDEST, lcm, CAN_FAIL, NULL},
    {"&", {INTEGERS, INTEGERS}, WIDEST, bitwise_and, NEVER_FAILS, NULL},
    {"|", {INTEGERS, INTEGERS}, WIDEST, bitwise_or, NEVER_FAILS, NULL},
    {"#", {INTEGERS, INTEGERS}, WIDEST, bitwise_xor, NEVER_FAILS, NULL},
    {"~", {INTEGERS}, WIDEST, bitwise_not, NEVER_FAILS, NULL},
    {"<<", {INTEGERS, INTEGER | BIGINT}, WIDEST, shift_left, NEVER_FAILS, NULL},
    {">>", {INTEGERS, INTEGER | BIGINT}, WIDEST, shift_right, NEVER_FAILS, NULL},
    {0},
};
