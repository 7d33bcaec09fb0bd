/*
 * Exact arithmetic on binary fractions, wide enough for a product of two sums of squared doubles.
 *
 *   value  =  ± Σ limbs[i] × 2^(64 × (low + i))
 *
 * Neither end limb is zero, so a value has one form. Only `count` limbs are ever read, which lets
 * a stored number end after them.
 */
#ifndef WEIR_EXPR_AGGREGATES_BIG_NUMBER_H
#define WEIR_EXPR_AGGREGATES_BIG_NUMBER_H

#include "data/encoding.h"

enum {
    /* A sum of squares spans 68 limbs, and one more once it is multiplied by a count. */
    BIG_SUM_LIMBS = 68,
    BIG_NUMBER_LIMBS = 144,
};

typedef struct BigNumber {
    int16_t low;
    int16_t count; /* 0 for zero */
    bool is_negative;
    uint64_t limbs[BIG_NUMBER_LIMBS];
} BigNumber;

/* fraction × 2^exponent: a double that cannot overflow or underflow. */
typedef struct WideFloat {
    double fraction;
    int exponent;
} WideFloat;

static inline size_t big_number_bytes(const BigNumber *number)
{
    return offsetof(BigNumber, limbs) + (size_t)number->count * sizeof(uint64_t);
}

/* A result may not be one of the operands. */
void big_from_integer(BigNumber *result, Int128 integer);
void big_from_double(BigNumber *result, double finite);
void big_add(BigNumber *result, const BigNumber *left, const BigNumber *right);
void big_subtract(BigNumber *result, const BigNumber *left, const BigNumber *right);
void big_multiply(BigNumber *result, const BigNumber *left, const BigNumber *right);

/* Correctly rounded. */
WideFloat big_round(const BigNumber *number);

WideFloat wide_float_divide(WideFloat dividend, WideFloat divisor);
WideFloat wide_float_root(WideFloat number);
double wide_float_value(WideFloat number);

/*
 * The integer nearest to the quotient or to its square root, with halves going up. The dividend is
 * not negative and the divisor is positive. False if the result has more than 38 digits.
 */
bool big_nearest_quotient(const BigNumber *dividend, const BigNumber *divisor, Int128 *result);
bool big_nearest_root(const BigNumber *dividend, const BigNumber *divisor, Int128 *result);

void big_encode(Buffer *buffer, const BigNumber *number);

/* Fails the decoder if the number lies outside the limbs that a sum of squares can have. */
void big_decode(BigNumber *result, Decoder *decoder);

#endif
