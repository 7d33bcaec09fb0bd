/* Arithmetic on floats. A REAL is computed as a double and then rounded, which loses nothing. */
#include <float.h>
#include <math.h>

#include "expr/functions/kernel.h"
#include "expr/functions/signature.h"

typedef enum Operator {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
} Operator;

static inline double operate(Operator operation, double left, double right)
{
    switch (operation) {
    case ADD:
        return left + right;
    case SUBTRACT:
        return left - right;
    case MULTIPLY:
        return left * right;
    default:
        return left / right;
    }
}

/* As in PostgreSQL, a result may be infinite or zero only if the operands account for it. */
static bool check_row(Call *call, size_t row, Operator operation)
{
    double left = float_at(call, 0, row);
    double right = float_at(call, 1, row);
    double result = operate(operation, left, right);
    if (call->result->type.kind == TYPE_REAL) {
        result = (float)result;
    }
    if (operation == DIVIDE && right == 0 && !isnan(left)) {
        return fail_division_by_zero(call, row);
    }
    if (isinf(result) && !isinf(left) && !isinf(right)) {
        return fail_out_of_range(call, row);
    }
    if (operation >= MULTIPLY && result == 0 && left != 0 && right != 0 && !isinf(right)) {
        return fail_underflow(call, row);
    }
    return put_float(call, row, result);
}

/* Returns whether any result may be wrong, or may be a NaN that is not canonical. */
TEMPLATE bool operate_densely(Call *call, Operator operation, bool is_real)
{
    const double *left = call->arguments[0].values;
    const double *right = call->arguments[1].values;
    double *restrict results = call->result->values;
    size_t count = call->count;

    int64_t doubts = 0;
    for (size_t row = 0; row < count; row++) {
        double result = operate(operation, left[row], right[row]);
        result = is_real ? (float)result : result;
        doubts |= !(fabs(result) <= DBL_MAX);
        if (operation >= MULTIPLY) {
            doubts |= (result == 0) & (left[row] != 0) & (right[row] != 0);
        }
        results[row] = result + 0.0;
    }
    return doubts != 0;
}

TEMPLATE bool apply(Call *call, Operator operation)
{
    bool has_doubts = call->result->type.kind == TYPE_REAL
                          ? operate_densely(call, operation, true)
                          : operate_densely(call, operation, false);
    for (size_t row = 0; has_doubts && row < call->count; row++) {
        if (!vector_is_null(call->result, row) && !check_row(call, row, operation)) {
            return false;
        }
    }
    return true;
}

VECTORISED static bool add(Call *call)
{
    return apply(call, ADD);
}

VECTORISED static bool subtract(Call *call)
{
    return apply(call, SUBTRACT);
}

VECTORISED static bool multiply(Call *call)
{
    return apply(call, MULTIPLY);
}

VECTORISED static bool divide(Call *call)
{
    return apply(call, DIVIDE);
}

static bool negate_row(Call *call, size_t row)
{
    return put_float(call, row, -float_at(call, 0, row));
}

static bool negate(Call *call)
{
    return each_row(call, negate_row);
}

static bool absolute_row(Call *call, size_t row)
{
    return put_float(call, row, fabs(float_at(call, 0, row)));
}

static bool absolute(Call *call)
{
    return each_row(call, absolute_row);
}

static bool sign_row(Call *call, size_t row)
{
    double value = float_at(call, 0, row);
    return put_float(call, row, (value > 0) - (value < 0));
}

static bool sign(Call *call)
{
    return each_row(call, sign_row);
}

const Signature FLOAT_SIGNATURES[] = {
    {"+", {FLOATS, FLOATS}, WIDEST, add, CAN_FAIL, NULL},
    {"-", {FLOATS, FLOATS}, WIDEST, subtract, CAN_FAIL, NULL},
    {"*", {FLOATS, FLOATS}, WIDEST, multiply, CAN_FAIL, NULL},
    {"/", {FLOATS, FLOATS}, WIDEST, divide, CAN_FAIL, NULL},
    {"+", {FLOATS}, WIDEST, pass_through, NEVER_FAILS, NULL},
    {"-", {FLOATS}, WIDEST, negate, NEVER_FAILS, NULL},
    {"abs", {FLOATS}, WIDEST, absolute, NEVER_FAILS, NULL},
    {"@", {FLOATS}, WIDEST, absolute, NEVER_FAILS, NULL},
    {"sign", {DOUBLE}, TYPE_DOUBLE, sign, NEVER_FAILS, NULL},
    {0},
};
