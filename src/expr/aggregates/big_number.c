#include "expr/aggregates/big_number.h"

#include <assert.h>
#include <float.h>
#include <math.h>

#include "data/decimal.h"

enum {
    LIMB_BITS = 64,
    NEWTON_BITS = 48,      /* that a step in doubles is sure to gain */
    LOWEST_SUM_LIMB = -34, /* holds the square of the smallest double */
};

static void trim(BigNumber *number)
{
    int count = number->count;
    while (count > 0 && number->limbs[count - 1] == 0) {
        count--;
    }
    int zeros = 0;
    while (zeros < count && number->limbs[zeros] == 0) {
        zeros++;
    }
    number->count = (int16_t)(count - zeros);
    number->low = (int16_t)(count == 0 ? 0 : number->low + zeros);
    number->is_negative &= count > 0;
    if (zeros > 0) {
        memmove(number->limbs, number->limbs + zeros, number->count * sizeof(uint64_t));
    }
}

static void set_two_limbs(BigNumber *result, UInt128 magnitude, int low, bool is_negative)
{
    result->low = (int16_t)low;
    result->count = 2;
    result->is_negative = is_negative;
    result->limbs[0] = (uint64_t)magnitude;
    result->limbs[1] = (uint64_t)(magnitude >> LIMB_BITS);
    trim(result);
}

void big_from_integer(BigNumber *result, Int128 integer)
{
    set_two_limbs(result, decimal_magnitude(integer), 0, integer < 0);
}

void big_from_double(BigNumber *result, double finite)
{
    int exponent;
    uint64_t mantissa = (uint64_t)(frexp(fabs(finite), &exponent) * 0x1p53);
    exponent -= DBL_MANT_DIG;
    int shift = (exponent % LIMB_BITS + LIMB_BITS) % LIMB_BITS;
    set_two_limbs(result, (UInt128)mantissa << shift, (exponent - shift) / LIMB_BITS, finite < 0);
}

static uint64_t limb_at(const BigNumber *number, int position)
{
    int index = position - number->low;
    return index >= 0 && index < number->count ? number->limbs[index] : 0;
}

static int end_of(const BigNumber *number)
{
    return number->low + number->count;
}

static void negate_limbs(BigNumber *number)
{
    bool carry = true;
    for (int i = 0; i < number->count; i++) {
        number->limbs[i] = ~number->limbs[i] + carry;
        carry = carry && number->limbs[i] == 0;
    }
    number->is_negative = !number->is_negative;
}

/* In two's complement, with a limb to spare for the carry or the sign. */
static void add_with_sign(BigNumber *result, const BigNumber *left, const BigNumber *right,
                          bool right_is_negative)
{
    if (left->count == 0 || right->count == 0) {
        const BigNumber *other = right->count == 0 ? left : right;
        memcpy(result, other, big_number_bytes(other));
        result->is_negative = right->count == 0 ? left->is_negative : right_is_negative;
        return;
    }
    int low = left->low < right->low ? left->low : right->low;
    int count = (end_of(left) > end_of(right) ? end_of(left) : end_of(right)) - low + 1;
    assert(count <= BIG_NUMBER_LIMBS);

    bool subtracts = left->is_negative != right_is_negative;
    uint64_t flip = subtracts ? UINT64_MAX : 0;
    UInt128 carry = subtracts;
    for (int i = 0; i < count; i++) {
        carry += (UInt128)limb_at(left, low + i) + (limb_at(right, low + i) ^ flip);
        result->limbs[i] = (uint64_t)carry;
        carry >>= LIMB_BITS;
    }
    result->low = (int16_t)low;
    result->count = (int16_t)count;
    result->is_negative = left->is_negative;
    if (subtracts && carry == 0) {
        negate_limbs(result);
    }
    trim(result);
}

void big_add(BigNumber *result, const BigNumber *left, const BigNumber *right)
{
    add_with_sign(result, left, right, right->is_negative);
}

void big_subtract(BigNumber *result, const BigNumber *left, const BigNumber *right)
{
    add_with_sign(result, left, right, !right->is_negative);
}

void big_multiply(BigNumber *result, const BigNumber *left, const BigNumber *right)
{
    result->low = (int16_t)(left->low + right->low);
    result->count = (int16_t)(left->count + right->count);
    result->is_negative = left->is_negative != right->is_negative;
    assert(result->count <= BIG_NUMBER_LIMBS);
    memset(result->limbs, 0, result->count * sizeof(uint64_t));
    for (int i = 0; i < left->count; i++) {
        UInt128 carry = 0;
        for (int j = 0; j < right->count; j++) {
            carry += (UInt128)left->limbs[i] * right->limbs[j] + result->limbs[i + j];
            result->limbs[i + j] = (uint64_t)carry;
            carry >>= LIMB_BITS;
        }
        result->limbs[i + right->count] = (uint64_t)carry;
    }
    trim(result);
}

/* Two limbs hold more bits than a double; any that lie below them can only break a tie. */
WideFloat big_round(const BigNumber *number)
{
    int top = end_of(number) - 1;
    UInt128 leading = (UInt128)limb_at(number, top) << LIMB_BITS | limb_at(number, top - 1);
    double magnitude = (double)(leading | (number->count > 2));
    return (WideFloat){number->is_negative ? -magnitude : magnitude, (top - 1) * LIMB_BITS};
}

WideFloat wide_float_divide(WideFloat dividend, WideFloat divisor)
{
    return (WideFloat){dividend.fraction / divisor.fraction, dividend.exponent - divisor.exponent};
}

WideFloat wide_float_root(WideFloat number)
{
    int odd = number.exponent % 2;
    return (WideFloat){sqrt(ldexp(number.fraction, odd)), (number.exponent - odd) / 2};
}

double wide_float_value(WideFloat number)
{
    return ldexp(number.fraction, number.exponent);
}

/* divisor × x = dividend, or divisor × x² = dividend. */
typedef struct Equation {
    const BigNumber *dividend;
    const BigNumber *divisor;
    bool is_square;
} Equation;

/* The right side less the left, at x = whole + part. */
static WideFloat residue(const Equation *equation, Int128 whole, double part)
{
    BigNumber x;
    BigNumber first;
    BigNumber second;
    big_from_integer(&first, whole);
    big_from_double(&second, part);
    big_add(&x, &first, &second);
    big_multiply(&first, equation->divisor, &x);
    if (equation->is_square) {
        big_multiply(&second, &first, &x);
    }
    big_subtract(&x, equation->dividend, equation->is_square ? &second : &first);
    return big_round(&x);
}

/* Newton's method comes within a few units, and exact comparisons settle those. */
static bool solve(const Equation *equation, Int128 *result)
{
    WideFloat divisor = big_round(equation->divisor);
    WideFloat quotient = wide_float_divide(big_round(equation->dividend), divisor);
    double estimate = wide_float_value(equation->is_square ? wide_float_root(quotient) : quotient);
    if (estimate > 1.1e38) {
        return false;
    }
    Int128 x = (Int128)estimate;
    double slope = equation->is_square ? 2 * estimate : 1;
    for (Int128 error = x >> NEWTON_BITS; error > 0; error >>= NEWTON_BITS) {
        double step = wide_float_value(wide_float_divide(residue(equation, x, 0), divisor));
        x += (Int128)(step / slope);
    }
    while (residue(equation, x, 0.5).fraction >= 0) {
        x++;
    }
    while (x > 0 && residue(equation, x, -0.5).fraction < 0) {
        x--;
    }
    *result = x;
    return x < DECIMAL_POWERS[DECIMAL_MAX_DIGITS];
}

bool big_nearest_quotient(const BigNumber *dividend, const BigNumber *divisor, Int128 *result)
{
    return solve(&(Equation){dividend, divisor, false}, result);
}

bool big_nearest_root(const BigNumber *dividend, const BigNumber *divisor, Int128 *result)
{
    return solve(&(Equation){dividend, divisor, true}, result);
}

void big_encode(Buffer *buffer, const BigNumber *number)
{
    encode_integer(buffer, number->is_negative ? -number->count : number->count);
    encode_integer(buffer, number->low);
    for (int i = 0; i < number->count; i++) {
        encode_integer(buffer, (int64_t)number->limbs[i]);
    }
}

void big_decode(BigNumber *result, Decoder *decoder)
{
    int64_t signed_count = decode_integer(decoder);
    int64_t low = decode_integer(decoder);
    Int128 count = (Int128)decimal_magnitude(signed_count);
    if (low < LOWEST_SUM_LIMB || low + count > LOWEST_SUM_LIMB + BIG_SUM_LIMBS) {
        decoder->failed = true;
        count = 0;
    }
    result->low = (int16_t)low;
    result->count = (int16_t)count;
    result->is_negative = signed_count < 0;
    for (int i = 0; i < result->count; i++) {
        result->limbs[i] = (uint64_t)decode_integer(decoder);
    }
    trim(result);
}
