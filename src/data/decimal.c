#include "data/decimal.h"

#include <assert.h>

#include "data/decimal_text.h"
#include "data/digits.h"
#include "data/float_digits.h"

#define QUINTILLION ((Int128)1000000000000000000)

const Int128 DECIMAL_POWERS[DECIMAL_MAX_DIGITS + 1] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    100000000,
    1000000000,
    10000000000,
    100000000000,
    1000000000000,
    10000000000000,
    100000000000000,
    1000000000000000,
    10000000000000000,
    100000000000000000,
    1000000000000000000,
    QUINTILLION * 10,
    QUINTILLION * 100,
    QUINTILLION * 1000,
    QUINTILLION * 10000,
    QUINTILLION * 100000,
    QUINTILLION * 1000000,
    QUINTILLION * 10000000,
    QUINTILLION * 100000000,
    QUINTILLION * 1000000000,
    QUINTILLION * 10000000000,
    QUINTILLION * 100000000000,
    QUINTILLION * 1000000000000,
    QUINTILLION * 10000000000000,
    QUINTILLION * 100000000000000,
    QUINTILLION * 1000000000000000,
    QUINTILLION * 10000000000000000,
    QUINTILLION * 100000000000000000,
    QUINTILLION * 1000000000000000000,
    QUINTILLION *QUINTILLION * 10,
    QUINTILLION *QUINTILLION * 100,
};

enum {
    WORD_DIGITS = 19, /* the greatest power of ten in a uint64_t */
    STEP_DIGITS = 8,
    WIDE_WORDS = 6, /* enough for 38 digits shifted by 76 */
};

/* An unsigned intermediate result, least significant word first. */
typedef struct Wide {
    uint64_t words[WIDE_WORDS];
} Wide;

static Wide wide_of(UInt128 value)
{
    return (Wide){{(uint64_t)value, (uint64_t)(value >> 64)}};
}

static UInt128 wide_low(const Wide *wide)
{
    return (UInt128)wide->words[1] << 64 | wide->words[0];
}

static bool wide_is_narrow(const Wide *wide)
{
    return (wide->words[2] | wide->words[3] | wide->words[4] | wide->words[5]) == 0;
}

static Wide wide_multiply(const Wide *wide, UInt128 factor)
{
    Wide product = {0};
    for (int half = 0; factor != 0; half++, factor >>= 64) {
        UInt128 carry = 0;
        for (int i = 0; i + half < WIDE_WORDS; i++) {
            carry += (UInt128)wide->words[i] * (uint64_t)factor + product.words[i + half];
            product.words[i + half] = (uint64_t)carry;
            carry >>= 64;
        }
    }
    return product;
}

/* One step of long division: brings down `word`. The remainder stays below the divisor. */
static uint64_t divide_step(UInt128 *remainder, uint64_t word, UInt128 divisor)
{
    if (*remainder >> 64 == 0) {
        UInt128 dividend = *remainder << 64 | word;
        uint64_t quotient = dividend < divisor ? 0 : (uint64_t)(dividend / divisor);
        *remainder = dividend - quotient * divisor;
        return quotient;
    }
    uint64_t quotient = 0;
    for (int bit = 63; bit >= 0; bit--) {
        *remainder = *remainder << 1 | (word >> bit & 1);
        if (*remainder >= divisor) {
            *remainder -= divisor;
            quotient |= UINT64_C(1) << bit;
        }
    }
    return quotient;
}

/* Returns the remainder. The divisor is at most 2 to the 127. */
static UInt128 wide_divide(Wide *wide, UInt128 divisor)
{
    assert(divisor != 0);
    UInt128 remainder = 0;
    for (int i = WIDE_WORDS - 1; i >= 0; i--) {
        wide->words[i] = divide_step(&remainder, wide->words[i], divisor);
    }
    return remainder;
}

static void wide_shift_up(Wide *wide, int digits)
{
    for (; digits > 0; digits -= DECIMAL_MAX_DIGITS) {
        int step = digits < DECIMAL_MAX_DIGITS ? digits : DECIMAL_MAX_DIGITS;
        *wide = wide_multiply(wide, (UInt128)DECIMAL_POWERS[step]);
    }
}

/* Returns whether what was dropped is a half or more. */
static bool wide_shift_down(Wide *wide, int digits)
{
    bool rounds_up = false;
    for (; digits > 0; digits -= WORD_DIGITS) {
        uint64_t divisor = DIGIT_POWERS[digits < WORD_DIGITS ? digits : WORD_DIGITS];
        rounds_up = wide_divide(wide, divisor) >= divisor / 2;
    }
    return rounds_up;
}

static bool finish(UInt128 magnitude, bool rounds_up, bool is_negative, Int128 *result)
{
    if (magnitude >= (UInt128)DECIMAL_POWERS[DECIMAL_MAX_DIGITS] - rounds_up) {
        return false;
    }
    Int128 rounded = (Int128)magnitude + rounds_up;
    *result = is_negative ? -rounded : rounded;
    return true;
}

static bool finish_wide(const Wide *wide, bool rounds_up, bool is_negative, Int128 *result)
{
    return wide_is_narrow(wide) && finish(wide_low(wide), rounds_up, is_negative, result);
}

/* "DIGITSe-SCALE" */
static size_t write_scientific(char *text, Int128 value, int scale)
{
    char *end = text + decimal_format(text, value, type_decimal(DECIMAL_MAX_DIGITS, 0));
    return (size_t)(digits_write(word_write(end, "e-"), (uint64_t)scale) - text);
}

double decimal_to_double(Int128 value, int scale)
{
    /* With both operands exact, the division rounds just once. */
    if (decimal_magnitude(value) <= UINT64_C(1) << 53 && scale <= WORD_DIGITS) {
        return (double)(int64_t)value / (double)DIGIT_POWERS[scale];
    }
    char text[VALUE_TEXT_MAX_BYTES];
    double number = 0;
    float_digits_to_double(text, write_scientific(text, value, scale), &number);
    return number;
}

float decimal_to_real(Int128 value, int scale)
{
    char text[VALUE_TEXT_MAX_BYTES];
    float number = 0;
    float_digits_to_real(text, write_scientific(text, value, scale), &number);
    return number;
}

/* The estimate is off by at most one while the quotient is below 2 to the 50. */
Int128 decimal_drop_digits(Int128 value, int count)
{
    Int128 unit = DECIMAL_POWERS[count];
    UInt128 magnitude = decimal_magnitude(value);
    if (count >= WORD_DIGITS || magnitude >> 50 >= (UInt128)unit) {
        return value / unit;
    }
    double high = (double)(int64_t)(magnitude >> 62) * 0x1p62;
    double low = (double)(int64_t)(magnitude & ((UINT64_C(1) << 62) - 1));
    int64_t quotient = (int64_t)((high + low) / (double)(int64_t)unit);
    Int128 rest = (Int128)magnitude - (Int128)quotient * (int64_t)unit;
    quotient += (rest >= unit) - (rest < 0);
    return value < 0 ? -quotient : quotient;
}

bool decimal_rescale(Int128 value, int from_scale, int to_scale, Int128 *result)
{
    int shift = to_scale - from_scale;
    if (shift >= 0 && shift < WORD_DIGITS && decimal_is_small(value)) {
        *result = (Int128)(int64_t)value * (int64_t)DIGIT_POWERS[shift];
        return true;
    }
    if (value == 0 || shift < -DECIMAL_MAX_DIGITS) {
        *result = 0;
        return true;
    }
    if (shift < 0) {
        return decimal_divide(value, DECIMAL_POWERS[-shift], 0, result);
    }
    if (shift > DECIMAL_MAX_DIGITS ||
        decimal_magnitude(value) >= (UInt128)DECIMAL_POWERS[DECIMAL_MAX_DIGITS - shift]) {
        return false;
    }
    *result = value * DECIMAL_POWERS[shift];
    return true;
}

int decimal_compare(Int128 left, int left_scale, Int128 right, int right_scale)
{
    /* A side that is too large for the other's scale decides by its sign. */
    if (left_scale < right_scale && !decimal_rescale(left, left_scale, right_scale, &left)) {
        return left < 0 ? -1 : 1;
    }
    if (right_scale < left_scale && !decimal_rescale(right, right_scale, left_scale, &right)) {
        return right < 0 ? 1 : -1;
    }
    return (left > right) - (left < right);
}

/* `coarse` times 10 to the `shift`, plus `fine`. The first term alone may exceed 38 digits. */
static bool add_shifted(Int128 coarse, int shift, Int128 fine, Int128 *result)
{
    UInt128 larger;
    UInt128 smaller = decimal_magnitude(fine);
    if (__builtin_mul_overflow(decimal_magnitude(coarse), (UInt128)DECIMAL_POWERS[shift],
                               &larger)) {
        return false;
    }
    if ((coarse < 0) == (fine < 0)) {
        return !__builtin_add_overflow(larger, smaller, &larger) &&
               finish(larger, false, fine < 0, result);
    }
    if (larger < smaller) {
        return finish(smaller - larger, false, fine < 0, result);
    }
    return finish(larger - smaller, false, coarse < 0, result);
}

bool decimal_add(Int128 left, int left_scale, Int128 right, int right_scale, Int128 *result)
{
    if (left_scale <= right_scale) {
        return add_shifted(left, right_scale - left_scale, right, result);
    }
    return add_shifted(right, left_scale - right_scale, left, result);
}

Int128 decimal_remainder(Int128 left, int left_scale, Int128 right, int right_scale)
{
    if (left_scale >= right_scale) {
        bool fits = decimal_rescale(right, right_scale, left_scale, &right);
        assert(right != 0);
        return fits ? left % right : left;
    }
    Wide dividend = wide_of(decimal_magnitude(left));
    wide_shift_up(&dividend, right_scale - left_scale);
    Int128 remainder = (Int128)wide_divide(&dividend, decimal_magnitude(right));
    return left < 0 ? -remainder : remainder;
}

bool decimal_multiply(Int128 left, Int128 right, int shift, Int128 *result)
{
    if (decimal_is_small(left) && decimal_is_small(right)) {
        return decimal_rescale(left * right, 0, shift, result);
    }
    Wide factor = wide_of(decimal_magnitude(left));
    Wide product = wide_multiply(&factor, decimal_magnitude(right));
    wide_shift_up(&product, shift);
    bool rounds_up = wide_shift_down(&product, -shift);
    return finish_wide(&product, rounds_up, (left < 0) != (right < 0), result);
}

/*
 * For a quotient below 2 to the 50, which doubles find to within one. Older processors take several
 * times as long to divide words. `rest` is the dividend, and gets the remainder.
 */
static inline int64_t divide_by_estimate(int64_t *rest, int64_t divisor, double reciprocal)
{
    int64_t quotient = (int64_t)((double)*rest * reciprocal);
    *rest -= quotient * divisor;
    int64_t correction = (*rest >= divisor) - (*rest < 0);
    *rest -= correction * divisor;
    return quotient + correction;
}

/* As an average does: a sum of words by a count, with up to eight more digits at each step. */
static inline UInt128 divide_small(int64_t *rest, int64_t divisor, int shift)
{
    double reciprocal = 1 / (double)divisor;
    UInt128 quotient = (uint64_t)divide_by_estimate(rest, divisor, reciprocal);
    for (; shift > 0; shift -= STEP_DIGITS) {
        uint64_t factor = DIGIT_POWERS[shift < STEP_DIGITS ? shift : STEP_DIGITS];
        *rest *= (int64_t)factor;
        quotient = quotient * factor + (uint64_t)divide_by_estimate(rest, divisor, reciprocal);
    }
    return quotient;
}

static inline bool divide(Int128 left, Int128 right, int shift, bool rounds, Int128 *result)
{
    bool is_negative = (left < 0) != (right < 0);
    UInt128 dividend = decimal_magnitude(left);
    UInt128 divisor = decimal_magnitude(right);

    if (shift >= 0 && shift <= WORD_DIGITS && dividend >> 50 == 0 && divisor >> 32 == 0) {
        int64_t rest = (int64_t)dividend;
        UInt128 quotient = divide_small(&rest, (int64_t)divisor, shift);
        return finish(quotient, rounds && 2 * rest >= (int64_t)divisor, is_negative, result);
    }
    if (shift == 0 || (shift > 0 && shift <= WORD_DIGITS && dividend >> 64 == 0)) {
        dividend *= DIGIT_POWERS[shift];
        UInt128 quotient = (dividend | divisor) >> 64 == 0 ? (uint64_t)dividend / (uint64_t)divisor
                                                           : dividend / divisor;
        UInt128 remainder = dividend - quotient * divisor;
        return finish(quotient, rounds && remainder >= divisor - remainder, is_negative, result);
    }

    Wide wide = wide_of(dividend);
    wide_shift_up(&wide, shift);
    UInt128 remainder = wide_divide(&wide, divisor);
    bool rounds_up = shift < 0 ? wide_shift_down(&wide, -shift) : remainder >= divisor - remainder;
    return finish_wide(&wide, rounds && rounds_up, is_negative, result);
}

bool decimal_divide(Int128 left, Int128 right, int shift, Int128 *result)
{
    return divide(left, right, shift, true, result);
}

bool decimal_divide_toward_zero(Int128 left, Int128 right, int shift, Int128 *result)
{
    return divide(left, right, shift, false, result);
}
