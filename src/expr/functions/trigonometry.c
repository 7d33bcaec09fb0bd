/* Circular and hyperbolic functions, in double precision. */
#include <math.h>

#include "expr/functions/kernel.h"
#include "expr/functions/signature.h"

/* The wider type makes the results for 30, 45 and 60 degrees exact, once they are rounded. */
#define DEGREE (M_PIl / 180)

/* An argument is outside the function's domain if it turns into NaN. */
static bool apply_within_domain(Call *call, double (*function)(double))
{
    for (size_t row = 0; row < call->count; row++) {
        double value = float_at(call, 0, row);
        double result = function(value);
        if (isnan(value) || !isnan(result)) {
            put_float(call, row, result);
        } else if (!call_fail(call, row, SQLSTATE_OUT_OF_RANGE, "input is out of range")) {
            return false;
        }
    }
    return true;
}

static bool sine(Call *call)
{
    return apply_within_domain(call, sin);
}

static bool cosine(Call *call)
{
    return apply_within_domain(call, cos);
}

static bool tangent(Call *call)
{
    return apply_within_domain(call, tan);
}

static bool arcsine(Call *call)
{
    return apply_within_domain(call, asin);
}

static bool arccosine(Call *call)
{
    return apply_within_domain(call, acos);
}

static bool arctangent(Call *call)
{
    return map_floats(call, atan);
}

static bool angle_of_point_row(Call *call, size_t row)
{
    return put_float(call, row, atan2(float_at(call, 0, row), float_at(call, 1, row)));
}

static bool angle_of_point(Call *call)
{
    return each_row(call, angle_of_point_row);
}

static double cotangent_of(double angle)
{
    return 1 / tan(angle);
}

/* Folded to within a right angle of zero, so that the multiples of 180 give just zero. */
static long double wide_sine(long double degrees)
{
    degrees = remainderl(degrees, 360);
    return sinl((fabsl(degrees) > 90 ? copysignl(180, degrees) - degrees : degrees) * DEGREE);
}

static long double wide_cosine(double degrees)
{
    return wide_sine(90 - fabsl(remainderl(degrees, 360)));
}

static double degree_sine_of(double degrees)
{
    return (double)wide_sine(degrees);
}

static double degree_cosine_of(double degrees)
{
    return (double)wide_cosine(degrees);
}

static double degree_tangent_of(double degrees)
{
    return (double)(wide_sine(degrees) / wide_cosine(degrees));
}

static double degree_cotangent_of(double degrees)
{
    return (double)(wide_cosine(degrees) / wide_sine(degrees));
}

static double degree_arcsine_of(double value)
{
    return (double)(asinl(value) / DEGREE);
}

static double degree_arccosine_of(double value)
{
    return (double)(acosl(value) / DEGREE);
}

static double degree_arctangent_of(double value)
{
    return (double)(atanl(value) / DEGREE);
}

static bool cotangent(Call *call)
{
    return apply_within_domain(call, cotangent_of);
}

static bool degree_sine(Call *call)
{
    return apply_within_domain(call, degree_sine_of);
}

static bool degree_cosine(Call *call)
{
    return apply_within_domain(call, degree_cosine_of);
}

static bool degree_tangent(Call *call)
{
    return apply_within_domain(call, degree_tangent_of);
}

static bool degree_cotangent(Call *call)
{
    return apply_within_domain(call, degree_cotangent_of);
}

static bool degree_arcsine(Call *call)
{
    return apply_within_domain(call, degree_arcsine_of);
}

static bool degree_arccosine(Call *call)
{
    return apply_within_domain(call, degree_arccosine_of);
}

static bool degree_arctangent(Call *call)
{
    return apply_within_domain(call, degree_arctangent_of);
}

static bool hyperbolic_sine(Call *call)
{
    return apply_within_domain(call, sinh);
}

static bool hyperbolic_cosine(Call *call)
{
    return apply_within_domain(call, cosh);
}

static bool hyperbolic_tangent(Call *call)
{
    return apply_within_domain(call, tanh);
}

static bool hyperbolic_arcsine(Call *call)
{
    return apply_within_domain(call, asinh);
}

static bool hyperbolic_arccosine(Call *call)
{
    return apply_within_domain(call, acosh);
}

static bool hyperbolic_arctangent(Call *call)
{
    return apply_within_domain(call, atanh);
}

static bool degrees_of_point_row(Call *call, size_t row)
{
    long double angle = atan2l(float_at(call, 0, row), float_at(call, 1, row));
    return put_float(call, row, (double)(angle / DEGREE));
}

static bool degrees_of_point(Call *call)
{
    return each_row(call, degrees_of_point_row);
}

const Signature TRIGONOMETRY_SIGNATURES[] = {
    {"sin", {DOUBLE}, TYPE_DOUBLE, sine, CAN_FAIL, NULL},
    {"cos", {DOUBLE}, TYPE_DOUBLE, cosine, CAN_FAIL, NULL},
    {"tan", {DOUBLE}, TYPE_DOUBLE, tangent, CAN_FAIL, NULL},
    {"asin", {DOUBLE}, TYPE_DOUBLE, arcsine, CAN_FAIL, NULL},
    {"acos", {DOUBLE}, TYPE_DOUBLE, arccosine, CAN_FAIL, NULL},
    {"atan", {DOUBLE}, TYPE_DOUBLE, arctangent, NEVER_FAILS, NULL},
    {"atan2", {DOUBLE, DOUBLE}, TYPE_DOUBLE, angle_of_point, NEVER_FAILS, NULL},
    {"cot", {DOUBLE}, TYPE_DOUBLE, cotangent, CAN_FAIL, NULL},
    {"sind", {DOUBLE}, TYPE_DOUBLE, degree_sine, CAN_FAIL, NULL},
    {"cosd", {DOUBLE}, TYPE_DOUBLE, degree_cosine, CAN_FAIL, NULL},
    {"tand", {DOUBLE}, TYPE_DOUBLE, degree_tangent, CAN_FAIL, NULL},
    {"cotd", {DOUBLE}, TYPE_DOUBLE, degree_cotangent, CAN_FAIL, NULL},
    {"asind", {DOUBLE}, TYPE_DOUBLE, degree_arcsine, CAN_FAIL, NULL},
    {"acosd", {DOUBLE}, TYPE_DOUBLE, degree_arccosine, CAN_FAIL, NULL},
    {"atand", {DOUBLE}, TYPE_DOUBLE, degree_arctangent, NEVER_FAILS, NULL},
    {"sinh", {DOUBLE}, TYPE_DOUBLE, hyperbolic_sine, NEVER_FAILS, NULL},
    {"cosh", {DOUBLE}, TYPE_DOUBLE, hyperbolic_cosine, NEVER_FAILS, NULL},
    {"tanh", {DOUBLE}, TYPE_DOUBLE, hyperbolic_tangent, NEVER_FAILS, NULL},
    {"asinh", {DOUBLE}, TYPE_DOUBLE, hyperbolic_arcsine, NEVER_FAILS, NULL},
    {"acosh", {DOUBLE}, TYPE_DOUBLE, hyperbolic_arccosine, CAN_FAIL, NULL},
    {"atanh", {DOUBLE}, TYPE_DOUBLE, hyperbolic_arctangent, CAN_FAIL, NULL},
    {"atan2d", {DOUBLE, DOUBLE}, TYPE_DOUBLE, degrees_of_point, NEVER_FAILS, NULL},
    {0},
};
