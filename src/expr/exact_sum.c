#include "expr/exact_sum.h"

#include <float.h>
#include <math.h>

enum {
    LOWEST_EXPONENT = -1074, /* of the last bit of the smallest double */
    LIMB_COUNT = 36,         /* the 2098 bits that doubles span, and room for their weights */
    DIGIT_BITS = 32,         /* of one encoded term */
};

typedef enum Special {
    SPECIAL_NAN,
    SPECIAL_INFINITY,
    SPECIAL_MINUS_INFINITY,
    SPECIAL_COUNT,
} Special;

struct WideSum {
    uint64_t limbs[LIMB_COUNT]; /* two's complement, lowest first */
    int64_t specials[SPECIAL_COUNT];
};

typedef __uint128_t Unsigned128;

static void wide_add(WideSum *wide, Int128 term, int exponent)
{
    size_t first = (size_t)(exponent - LOWEST_EXPONENT) / 64;
    unsigned shift = (unsigned)(exponent - LOWEST_EXPONENT) % 64;
    uint64_t sign = term < 0 ? UINT64_MAX : 0;
    Unsigned128 low = (Unsigned128)term << shift;
    uint64_t words[] = {(uint64_t)low, (uint64_t)(low >> 64),
                        shift == 0 ? sign : (uint64_t)(term >> (128 - shift))};

    Unsigned128 carry = 0;
    for (size_t i = 0; first + i < LIMB_COUNT; i++) {
        bool changes_nothing_more = i >= 3 && sign + (uint64_t)carry == 0;
        if (changes_nothing_more) {
            break;
        }
        carry += (Unsigned128)wide->limbs[first + i] + (i < 3 ? words[i] : sign);
        wide->limbs[first + i] = (uint64_t)carry;
        carry >>= 64;
    }
}

static bool widen(ExactSum *sum, Heap *heap)
{
    if (sum->is_wide) {
        return true;
    }
    WideSum *wide = heap_allocate(heap, sizeof *wide);
    if (wide == NULL) {
        return false;
    }
    *wide = (WideSum){0};
    wide_add(wide, sum->mantissa, sum->exponent);
    *sum = (ExactSum){.wide = wide, .is_wide = true};
    return true;
}

static inline bool shift_left_exactly(Int128 *number, int shift)
{
    if (shift >= 127) {
        return false;
    }
    Int128 shifted = (Int128)((Unsigned128)*number << shift);
    bool is_exact = shifted >> shift == *number;
    *number = shifted;
    return is_exact;
}

static inline bool narrow_add(ExactSum *sum, Int128 term, int exponent)
{
    Int128 mantissa = sum->mantissa;
    if (mantissa != 0 && exponent >= sum->exponent) {
        if (!shift_left_exactly(&term, exponent - sum->exponent)) {
            return false;
        }
        exponent = sum->exponent;
    } else if (mantissa != 0 && !shift_left_exactly(&mantissa, sum->exponent - exponent)) {
        return false;
    }
    if (__builtin_add_overflow(mantissa, term, &mantissa)) {
        return false;
    }
    sum->mantissa = mantissa;
    sum->exponent = exponent;
    return true;
}

static inline bool add_term(ExactSum *sum, Int128 term, int exponent, Heap *heap)
{
    if (!sum->is_wide && narrow_add(sum, term, exponent)) {
        return true;
    }
    if (!widen(sum, heap)) {
        return false;
    }
    wide_add(sum->wide, term, exponent);
    return true;
}

static bool add_special(ExactSum *sum, Special special, int64_t count, Heap *heap)
{
    if (!widen(sum, heap)) {
        return false;
    }
    sum->wide->specials[special] += count;
    return true;
}

bool exact_sum_add(ExactSum *sum, double value, int64_t weight, Heap *heap)
{
    if (!isfinite(value)) {
        Special infinity = value > 0 ? SPECIAL_INFINITY : SPECIAL_MINUS_INFINITY;
        return add_special(sum, isnan(value) ? SPECIAL_NAN : infinity, weight, heap);
    }
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    int biased_exponent = (int)(bits >> 52 & 0x7FF);
    int64_t mantissa = (int64_t)(bits & ((UINT64_C(1) << 52) - 1));
    int exponent = LOWEST_EXPONENT;
    if (biased_exponent > 0) {
        mantissa |= INT64_C(1) << 52;
        exponent += biased_exponent - 1;
    }
    mantissa = value < 0 ? -mantissa : mantissa;

    /* Most values are about as large as those before them, and then nothing can be shifted out. */
    unsigned shift = (unsigned)(exponent - sum->exponent);
    Int128 total;
    if (!sum->is_wide && shift < 64 && (weight == 1 || weight == -1) &&
        !__builtin_add_overflow(sum->mantissa, (Int128)(mantissa * weight) * (UINT64_C(1) << shift),
                                &total)) {
        sum->mantissa = total;
        return true;
    }
    return mantissa == 0 || add_term(sum, (Int128)mantissa * weight, exponent, heap);
}

static inline Unsigned128 magnitude_of(Int128 number)
{
    return number < 0 ? 0 - (Unsigned128)number : (Unsigned128)number;
}

/*
 * magnitude × 2^exponent. The conversion rounds once; scaling is exact, since a subnormal sum has
 * no bits to lose. The C library's conversion and ldexp take five times as long as this.
 */
static inline double scale_to_double(Unsigned128 magnitude, int exponent, bool is_negative,
                                     TypeKind kind)
{
    uint64_t high = (uint64_t)(magnitude >> 63);
    int dropped = magnitude >> 127 != 0 ? 65 : 64 - __builtin_clzll(high | 1);
    dropped = magnitude >> 63 == 0 ? 0 : dropped;
    Unsigned128 kept = magnitude >> dropped;
    bool breaks_ties = kept << dropped != magnitude;
    int64_t leading = (int64_t)kept | breaks_ties;
    leading = is_negative ? -leading : leading;
    double number = kind == TYPE_REAL ? (float)leading : (double)leading;

    exponent += dropped;
    if (exponent < DBL_MIN_EXP || exponent >= DBL_MAX_EXP) {
        return ldexp(number, exponent);
    }
    uint64_t bits = (uint64_t)(exponent + DBL_MAX_EXP - 1) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return number * power;
}

/* Returns whether the number is negative. */
static bool wide_magnitude(const WideSum *wide, uint64_t limbs[LIMB_COUNT])
{
    bool is_negative = wide->limbs[LIMB_COUNT - 1] >> 63;
    bool carry = is_negative;
    for (size_t i = 0; i < LIMB_COUNT; i++) {
        limbs[i] = (is_negative ? ~wide->limbs[i] : wide->limbs[i]) + carry;
        carry = carry && limbs[i] == 0;
    }
    return is_negative;
}

static double wide_value(const WideSum *wide, TypeKind kind)
{
    bool has_plus = wide->specials[SPECIAL_INFINITY] != 0;
    bool has_minus = wide->specials[SPECIAL_MINUS_INFINITY] != 0;
    if (wide->specials[SPECIAL_NAN] != 0 || (has_plus && has_minus)) {
        return (double)NAN;
    }
    if (has_plus || has_minus) {
        return has_plus ? HUGE_VAL : -HUGE_VAL;
    }

    uint64_t limbs[LIMB_COUNT];
    bool is_negative = wide_magnitude(wide, limbs);
    size_t top = LIMB_COUNT - 1;
    while (top > 1 && limbs[top] == 0) {
        top--;
    }
    /* Two limbs hold more bits than a double; all that lie below them can only break a tie. */
    Unsigned128 leading = (Unsigned128)limbs[top] << 64 | limbs[top - 1];
    for (size_t i = 0; i + 1 < top; i++) {
        leading |= limbs[i] != 0;
    }
    return scale_to_double(leading, (int)(top - 1) * 64 + LOWEST_EXPONENT, is_negative, kind);
}

double exact_sum_value(const ExactSum *sum, TypeKind kind)
{
    double value = sum->is_wide ? wide_value(sum->wide, kind)
                                : scale_to_double(magnitude_of(sum->mantissa), sum->exponent,
                                                  sum->mantissa < 0, kind);
    return kind == TYPE_REAL && fabs(value) > FLT_MAX ? value * HUGE_VAL : value;
}

void exact_sum_reset(ExactSum *sum, Heap *heap)
{
    if (sum->is_wide) {
        heap_free(heap, sum->wide, sizeof *sum->wide);
    }
    *sum = (ExactSum){0};
}

static void encode_digits(Buffer *buffer, const uint64_t *limbs, size_t limb_count,
                          bool is_negative, int exponent)
{
    for (size_t i = 0; i < limb_count * 2; i++) {
        int64_t digit = (uint32_t)(limbs[i / 2] >> (i % 2 * DIGIT_BITS));
        if (digit != 0) {
            encode_integer(buffer, is_negative ? -digit : digit);
            encode_integer(buffer, exponent + (int64_t)i * DIGIT_BITS);
        }
    }
}

/* The counts of the special values, then terms of a digit and an exponent, then a digit of 0. */
void exact_sum_encode(const ExactSum *sum, Buffer *buffer)
{
    for (size_t i = 0; i < SPECIAL_COUNT; i++) {
        encode_integer(buffer, sum->is_wide ? sum->wide->specials[i] : 0);
    }
    if (sum->is_wide) {
        uint64_t limbs[LIMB_COUNT];
        bool is_negative = wide_magnitude(sum->wide, limbs);
        encode_digits(buffer, limbs, LIMB_COUNT, is_negative, LOWEST_EXPONENT);
    } else {
        bool is_negative = sum->mantissa < 0;
        Unsigned128 magnitude = magnitude_of(sum->mantissa);
        uint64_t limbs[] = {(uint64_t)magnitude, (uint64_t)(magnitude >> 64)};
        encode_digits(buffer, limbs, 2, is_negative, sum->exponent);
    }
    encode_integer(buffer, 0);
}

bool exact_sum_add_encoded(ExactSum *sum, Decoder *decoder, int64_t weight, Heap *heap)
{
    for (size_t i = 0; i < SPECIAL_COUNT; i++) {
        int64_t count = decode_integer(decoder);
        if (count != 0 && !add_special(sum, (Special)i, count * weight, heap)) {
            return false;
        }
    }
    for (int64_t digit = decode_integer(decoder); digit != 0; digit = decode_integer(decoder)) {
        if (!add_term(sum, (Int128)digit * weight, (int)decode_integer(decoder), heap)) {
            return false;
        }
    }
    return true;
}
