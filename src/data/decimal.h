/*
 * Arithmetic on DECIMALs: integers of up to 38 digits, whose scale the caller knows.
 *
 * Rounding is half away from zero. A function that returns bool is false when its result has more
 * than 38 digits; nothing overflows on the way to one that does not.
 */
#ifndef WEIR_DATA_DECIMAL_H
#define WEIR_DATA_DECIMAL_H

#include "data/value.h"

typedef __uint128_t UInt128 __attribute__((aligned(8)));

/* The powers of ten. */
extern const Int128 DECIMAL_POWERS[DECIMAL_MAX_DIGITS + 1];

static inline int decimal_precision(Type type)
{
    return type.precision == 0 ? DECIMAL_MAX_DIGITS : type.precision;
}

static inline bool decimal_fits(Int128 value, Type type)
{
    Int128 limit = DECIMAL_POWERS[decimal_precision(type)];
    return value < limit && value > -limit;
}

static inline UInt128 decimal_magnitude(Int128 value)
{
    return value < 0 ? 0 - (UInt128)value : (UInt128)value;
}

static inline bool decimal_is_small(Int128 value)
{
    return value == (int64_t)value;
}

/*
 * Gives both the larger of their scales, if that takes just one multiplication of words. The
 * results are then below 10 to the 37, so their sum fits too.
 */
static inline bool decimal_align_small(Int128 *left, int left_scale, Int128 *right, int right_scale)
{
    int distance = left_scale < right_scale ? right_scale - left_scale : left_scale - right_scale;
    if (distance > 18 || !decimal_is_small(*left) || !decimal_is_small(*right)) {
        return false;
    }
    Int128 *coarser = left_scale < right_scale ? left : right;
    *coarser = (Int128)(int64_t)*coarser * (int64_t)DECIMAL_POWERS[distance];
    return true;
}

/* Correctly rounded. */
double decimal_to_double(Int128 value, int scale);
float decimal_to_real(Int128 value, int scale);

/* The value over 10 to the `count`, which is from 0 to 38, toward zero. */
Int128 decimal_drop_digits(Int128 value, int count);

/* The scales may be any distance apart. */
bool decimal_rescale(Int128 value, int from_scale, int to_scale, Int128 *result);

/* Negative, zero or positive. */
int decimal_compare(Int128 left, int left_scale, Int128 right, int right_scale);

/* These two give the larger of the scales. A remainder has the sign of `left`; `right` is not 0. */
bool decimal_add(Int128 left, int left_scale, Int128 right, int right_scale, Int128 *result);
Int128 decimal_remainder(Int128 left, int left_scale, Int128 right, int right_scale);

/* The product times 10 to the `shift`, which is from -76 to 38. */
bool decimal_multiply(Int128 left, Int128 right, int shift, Int128 *result);

/* The quotient times 10 to the `shift`, which is from -38 to 76. `right` is not 0. */
bool decimal_divide(Int128 left, Int128 right, int shift, Int128 *result);
bool decimal_divide_toward_zero(Int128 left, Int128 right, int shift, Int128 *result);

#endif
