/* round, trunc, ceil and floor, and width_bucket, which rounds down to a bucket. */
#include <math.h>

#include "data/float_digits.h"
#include "expr/functions/kernel.h"
#include "expr/functions/signature.h"

enum {
    MOST_PLACES = 1000, /* beyond the digits of any number, on either side of the point */
};

typedef enum Rounding {
    ROUND_TO_NEAREST,
    ROUND_TOWARD_ZERO,
    ROUND_UP,
    ROUND_DOWN,
} Rounding;

static int clamp(int64_t value, int least, int most)
{
    if (value < least) {
        return least;
    }
    return value > most ? most : (int)value;
}

static int places_at(const Call *call, size_t row)
{
    return call->argument_count == 1 ? 0
                                     : clamp(integer_at(call, 1, row), -MOST_PLACES, MOST_PLACES);
}

/* `count` is above zero. Only rounding to the nearest or toward zero may drop more than 38. */
static inline Int128 drop_digits(Int128 value, int count, Rounding rounding)
{
    if (count > DECIMAL_MAX_DIGITS) {
        return 0;
    }
    Int128 unit = DECIMAL_POWERS[count];
    Int128 kept = decimal_drop_digits(value, count);
    Int128 dropped = value - kept * unit;
    switch (rounding) {
    case ROUND_TO_NEAREST:
        return kept + (dropped >= unit / 2) - (dropped <= -unit / 2);
    case ROUND_UP:
        return kept + (dropped > 0);
    case ROUND_DOWN:
        return kept - (dropped < 0);
    default:
        return kept;
    }
}

static inline bool put_rounded_decimal(Call *call, size_t row, Rounding rounding)
{
    Int128 value = decimal_at(call, 0, row);
    int scale = scale_of(call, 0);
    int places = places_at(call, row);
    if (places < scale) {
        value = drop_digits(value, scale - places, rounding);
        scale = places;
    }
    if (!decimal_rescale(value, scale, call->result->type.scale, &value)) {
        return fail_out_of_range(call, row);
    }
    return put_decimal(call, row, value);
}

static bool round_decimal_row(Call *call, size_t row)
{
    return put_rounded_decimal(call, row, ROUND_TO_NEAREST);
}

static bool round_decimal(Call *call)
{
    return each_row(call, round_decimal_row);
}

static bool trunc_decimal_row(Call *call, size_t row)
{
    return put_rounded_decimal(call, row, ROUND_TOWARD_ZERO);
}

static bool trunc_decimal(Call *call)
{
    return each_row(call, trunc_decimal_row);
}

static bool ceil_decimal_row(Call *call, size_t row)
{
    return put_rounded_decimal(call, row, ROUND_UP);
}

static bool ceil_decimal(Call *call)
{
    return each_row(call, ceil_decimal_row);
}

static bool floor_decimal_row(Call *call, size_t row)
{
    return put_rounded_decimal(call, row, ROUND_DOWN);
}

static bool floor_decimal(Call *call)
{
    return each_row(call, floor_decimal_row);
}

/* With places that vary by row, the result is free, so each row prints only its own. */
static bool refine_scale(Resolution *resolution)
{
    Type type = type_as_decimal(resolution->arguments[0].type);
    resolution->arguments[0].type = type;

    int64_t places = 0;
    bool varies = resolution->count == 2 && !resolution_integer(resolution, 1, &places);
    int scale = varies ? type.scale : clamp(places, 0, DECIMAL_MAX_DIGITS);
    int whole_digits = type_whole_digits(type) + 1;
    resolution->function->result = type_decimal_with_room(whole_digits, scale, varies);
    resolution->function->can_fail = whole_digits + scale > DECIMAL_MAX_DIGITS;
    return true;
}

/* Rounds the digits that the float prints as, so 2.675 goes up although its double is below it. */
static bool put_rounded_float(Call *call, size_t row, Rounding rounding)
{
    double value = float_at(call, 0, row);
    if (!isfinite(value) || value == 0) {
        return put_float(call, row, value);
    }
    FloatDigits number = call->arguments[0].type.kind == TYPE_REAL
                             ? float_digits_of_real((float)fabs(value))
                             : float_digits_of_double(fabs(value));
    int places = places_at(call, row);
    if (places < -number.exponent) {
        number.digits = (uint64_t)drop_digits(number.digits, -number.exponent - places, rounding);
        number.exponent = -places;
    }

    char text[VALUE_TEXT_MAX_BYTES];
    char *end = word_write(digits_write(text, number.digits), "e");
    end += integer_format(end, number.exponent);
    double rounded = 0;
    float_digits_to_double(text, (size_t)(end - text), &rounded);
    return isinf(rounded) ? fail_out_of_range(call, row)
                          : put_float(call, row, copysign(rounded, value));
}

static bool round_to_places_row(Call *call, size_t row)
{
    return put_rounded_float(call, row, ROUND_TO_NEAREST);
}

static bool round_to_places(Call *call)
{
    return each_row(call, round_to_places_row);
}

static bool trunc_to_places_row(Call *call, size_t row)
{
    return put_rounded_float(call, row, ROUND_TOWARD_ZERO);
}

static bool trunc_to_places(Call *call)
{
    return each_row(call, trunc_to_places_row);
}

static bool refine_places(Resolution *resolution)
{
    int64_t places;
    resolution->function->can_fail = !resolution_integer(resolution, 1, &places) || places < 0;
    return true;
}

VECTORISED static bool round_float(Call *call)
{
    return map_floats(call, rint);
}

VECTORISED static bool trunc_float(Call *call)
{
    return map_floats(call, trunc);
}

VECTORISED static bool ceil_float(Call *call)
{
    return map_floats(call, ceil);
}

VECTORISED static bool floor_float(Call *call)
{
    return map_floats(call, floor);
}

static bool fail_buckets(Call *call, size_t row)
{
    return call_fail(
        call, row, SQLSTATE_INVALID_WIDTH_BUCKET,
        "width_bucket needs a number, two different finite bounds and a count above zero");
}

static bool float_bucket_row(Call *call, size_t row)
{
    double value = float_at(call, 0, row);
    double first = float_at(call, 1, row);
    double last = float_at(call, 2, row);
    int64_t count = integer_at(call, 3, row);
    if (count <= 0 || isnan(value) || !isfinite(first) || !isfinite(last) || first == last) {
        return fail_buckets(call, row);
    }
    if (first < last ? value < first : value > first) {
        return put_integer(call, row, 0);
    }
    if (first < last ? value >= last : value <= last) {
        return put_integer_if_it_fits(call, row, (Int128)count + 1);
    }
    double share = isinf(last - first) ? (value / 2 - first / 2) / (last / 2 - first / 2)
                                       : (value - first) / (last - first);
    Int128 before = (Int128)(share * (double)count);
    return put_integer_if_it_fits(call, row, before < count ? before + 1 : count);
}

static bool float_bucket(Call *call)
{
    return each_row(call, float_bucket_row);
}

/* The three numbers have one scale. */
static bool decimal_bucket_row(Call *call, size_t row)
{
    Int128 first = decimal_at(call, 1, row);
    int64_t count = integer_at(call, 3, row);
    Int128 offset;
    Int128 width;
    if (!decimal_add(decimal_at(call, 0, row), 0, -first, 0, &offset) ||
        !decimal_add(decimal_at(call, 2, row), 0, -first, 0, &width)) {
        return fail_out_of_range(call, row);
    }
    if (count <= 0 || width == 0) {
        return fail_buckets(call, row);
    }
    if (offset != 0 && (offset < 0) != (width < 0)) {
        return put_integer(call, row, 0);
    }
    if (decimal_magnitude(offset) >= decimal_magnitude(width)) {
        return put_integer_if_it_fits(call, row, (Int128)count + 1);
    }
    if (!decimal_multiply(offset, count, 0, &offset)) {
        return fail_out_of_range(call, row);
    }
    return put_integer_if_it_fits(call, row, offset / width + 1);
}

static bool decimal_bucket(Call *call)
{
    return each_row(call, decimal_bucket_row);
}

static bool refine_buckets(Resolution *resolution)
{
    Argument *arguments = resolution->arguments;
    type_unify(arguments[0].type, arguments[1].type, &arguments[0].type);
    type_unify(arguments[0].type, arguments[2].type, &arguments[0].type);
    arguments[1].type = arguments[0].type;
    arguments[2].type = arguments[0].type;
    return true;
}

const Signature ROUNDING_SIGNATURES[] = {
    {"round", {DECIMAL}, TYPE_DECIMAL, round_decimal, CAN_FAIL, refine_scale},
    {"round", {DECIMAL | INTEGERS, INTEGERS}, TYPE_DECIMAL, round_decimal, CAN_FAIL, refine_scale},
    {"round", {DOUBLE}, TYPE_DOUBLE, round_float, NEVER_FAILS, NULL},
    {"round", {FLOATS, INTEGERS}, TYPE_DOUBLE, round_to_places, CAN_FAIL, refine_places},
    {"trunc", {DECIMAL}, TYPE_DECIMAL, trunc_decimal, CAN_FAIL, refine_scale},
    {"trunc", {DECIMAL | INTEGERS, INTEGERS}, TYPE_DECIMAL, trunc_decimal, CAN_FAIL, refine_scale},
    {"trunc", {DOUBLE}, TYPE_DOUBLE, trunc_float, NEVER_FAILS, NULL},
    {"trunc", {FLOATS, INTEGERS}, TYPE_DOUBLE, trunc_to_places, NEVER_FAILS, NULL},
    {"ceil", {DECIMAL}, TYPE_DECIMAL, ceil_decimal, CAN_FAIL, refine_scale},
    {"ceil", {DOUBLE}, TYPE_DOUBLE, ceil_float, NEVER_FAILS, NULL},
    {"ceiling", {DECIMAL}, TYPE_DECIMAL, ceil_decimal, CAN_FAIL, refine_scale},
    {"ceiling", {DOUBLE}, TYPE_DOUBLE, ceil_float, NEVER_FAILS, NULL},
    {"floor", {DECIMAL}, TYPE_DECIMAL, floor_decimal, CAN_FAIL, refine_scale},
    {"floor", {DOUBLE}, TYPE_DOUBLE, floor_float, NEVER_FAILS, NULL},
    {"width_bucket",
     {DOUBLE, DOUBLE, DOUBLE, INTEGERS},
     TYPE_INTEGER,
     float_bucket,
     CAN_FAIL,
     NULL},
    {"width_bucket",
     {DECIMAL, DECIMAL, DECIMAL, INTEGERS},
     TYPE_INTEGER,
     decimal_bucket,
     CAN_FAIL,
     refine_buckets},
    {0},
};
