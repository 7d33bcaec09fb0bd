/* Roots, powers, logarithms and the units of angles, all in double precision. */
#include <math.h>

#include "expr/functions/kernel.h"
#include "expr/functions/signature.h"

#define RADIANS_PER_DEGREE (M_PI / 180)

/* For a function that gives infinity or zero only when it is given one. */
static bool put_scaled(Call *call, size_t row, double argument, double result)
{
    if (isfinite(argument) && isinf(result)) {
        return fail_out_of_range(call, row);
    }
    if (isfinite(argument) && argument != 0 && result == 0) {
        return fail_underflow(call, row);
    }
    return put_float(call, row, result);
}

static bool square_root_row(Call *call, size_t row)
{
    double value = float_at(call, 0, row);
    if (value < 0) {
        return call_fail(call, row, SQLSTATE_INVALID_POWER,
                         "cannot take square root of a negative number");
    }
    return put_float(call, row, sqrt(value));
}

static bool square_root(Call *call)
{
    return each_row(call, square_root_row);
}

static bool cube_root(Call *call)
{
    return map_floats(call, cbrt);
}

static bool exponential_row(Call *call, size_t row)
{
    double value = float_at(call, 0, row);
    return put_scaled(call, row, value, exp(value));
}

static bool exponential(Call *call)
{
    return each_row(call, exponential_row);
}

static bool power_row(Call *call, size_t row)
{
    double base = float_at(call, 0, row);
    double exponent = float_at(call, 1, row);
    if (base == 0 && exponent < 0) {
        return call_fail(call, row, SQLSTATE_INVALID_POWER,
                         "zero raised to a negative power is undefined");
    }
    if (base < 0 && floor(exponent) < exponent) {
        return call_fail(call, row, SQLSTATE_INVALID_POWER,
                         "a negative number raised to a non-integer power is not real");
    }
    double result = pow(base, exponent);
    return isfinite(exponent) ? put_scaled(call, row, base, result) : put_float(call, row, result);
}

static bool power(Call *call)
{
    return each_row(call, power_row);
}

static bool fail_logarithm(Call *call, size_t row, double value)
{
    return call_fail(call, row, SQLSTATE_INVALID_LOGARITHM, "cannot take logarithm of %s",
                     value == 0 ? "zero" : "a negative number");
}

static bool natural_logarithm_row(Call *call, size_t row)
{
    double value = float_at(call, 0, row);
    return value <= 0 ? fail_logarithm(call, row, value) : put_float(call, row, log(value));
}

static bool natural_logarithm(Call *call)
{
    return each_row(call, natural_logarithm_row);
}

static bool common_logarithm_row(Call *call, size_t row)
{
    double value = float_at(call, 0, row);
    return value <= 0 ? fail_logarithm(call, row, value) : put_float(call, row, log10(value));
}

static bool common_logarithm(Call *call)
{
    return each_row(call, common_logarithm_row);
}

static bool logarithm_row(Call *call, size_t row)
{
    double base = float_at(call, 0, row);
    double value = float_at(call, 1, row);
    if (base <= 0 || value <= 0) {
        return fail_logarithm(call, row, fmin(base, value));
    }
    if (base == 1) {
        return fail_division_by_zero(call, row);
    }
    /* The wider quotient makes log(10, 1000) just 3. */
    return put_float(call, row, (double)(logl(value) / logl(base)));
}

static bool logarithm(Call *call)
{
    return each_row(call, logarithm_row);
}

static bool pi_row(Call *call, size_t row)
{
    return put_float(call, row, M_PI);
}

static bool pi(Call *call)
{
    return each_row(call, pi_row);
}

static bool degrees_row(Call *call, size_t row)
{
    double angle = float_at(call, 0, row);
    return put_scaled(call, row, angle, angle / RADIANS_PER_DEGREE);
}

static bool degrees(Call *call)
{
    return each_row(call, degrees_row);
}

static bool radians_row(Call *call, size_t row)
{
    double angle = float_at(call, 0, row);
    return put_scaled(call, row, angle, angle * RADIANS_PER_DEGREE);
}

static bool radians(Call *call)
{
    return each_row(call, radians_row);
}

const Signature MATH_SIGNATURES[] = {
    {"sqrt", {DOUBLE}, TYPE_DOUBLE, square_root, CAN_FAIL, NULL},
    {"cbrt", {DOUBLE}, TYPE_DOUBLE, cube_root, NEVER_FAILS, NULL},
    {"exp", {DOUBLE}, TYPE_DOUBLE, exponential, CAN_FAIL, NULL},
    {"^", {DOUBLE, DOUBLE}, TYPE_DOUBLE, power, CAN_FAIL, NULL},
    {"pow", {DOUBLE, DOUBLE}, TYPE_DOUBLE, power, CAN_FAIL, NULL},
    {"power", {DOUBLE, DOUBLE}, TYPE_DOUBLE, power, CAN_FAIL, NULL},
    {"ln", {DOUBLE}, TYPE_DOUBLE, natural_logarithm, CAN_FAIL, NULL},
    {"log", {DOUBLE}, TYPE_DOUBLE, common_logarithm, CAN_FAIL, NULL},
    {"log", {DOUBLE, DOUBLE}, TYPE_DOUBLE, logarithm, CAN_FAIL, NULL},
    {"log10", {DOUBLE}, TYPE_DOUBLE, common_logarithm, CAN_FAIL, NULL},
    {"pi", {0}, TYPE_DOUBLE, pi, NEVER_FAILS, NULL},
    {"degrees", {DOUBLE}, TYPE_DOUBLE, degrees, CAN_FAIL, NULL},
    {"radians", {DOUBLE}, TYPE_DOUBLE, radians, CAN_FAIL, NULL},
    {"|/", {DOUBLE}, TYPE_DOUBLE, square_root, CAN_FAIL, NULL},
    {"||/", {DOUBLE}, TYPE_DOUBLE, cube_root, NEVER_FAILS, NULL},
    {0},
};
