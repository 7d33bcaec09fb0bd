#include "expr/unix_time.h"

#include <math.h>

Time time_of_value(const Vector *column, size_t row, int64_t unit_ns)
{
    Value value = vector_get(column, row);
    if (type_storage(column->type) == STORAGE_FLOAT) {
        double whole = floor(value.as.floating);
        double unit_us = (double)unit_ns / 1000;
        if (!(fabs(whole * unit_us) < (double)TIME_LIMIT)) {
            return TIME_NEVER;
        }
        return unit_ns < 1000 ? (Time)floor(whole / 1000)
                              : (Time)whole * (unit_ns / 1000) +
                                    llround((value.as.floating - whole) * unit_us);
    }
    Int128 number = column->type.kind == TYPE_DECIMAL ? value.as.decimal : value.as.integer;
    Int128 scale = 1;
    for (int digit = 0; digit < column->type.scale; digit++) {
        scale *= 10;
    }
    Int128 nanoseconds;
    int64_t factor = column->type.kind == TYPE_DATE ? MICROSECONDS_PER_DAY * 1000 : unit_ns;
    if (__builtin_mul_overflow(number, factor, &nanoseconds)) {
        return TIME_NEVER;
    }
    nanoseconds = nanoseconds / scale - (nanoseconds % scale < 0);
    Int128 microseconds = nanoseconds / 1000 - (nanoseconds % 1000 < 0);
    return microseconds == (Time)microseconds ? (Time)microseconds : TIME_NEVER;
}

static bool convert(Call *call)
{
    int64_t unit_ns = *(const int64_t *)call->arguments[1].values;
    for (size_t row = 0; row < call->count; row++) {
        Time time = time_of_value(&call->arguments[0], row, unit_ns);
        ((int64_t *)call->result->values)[row] = time;
        if ((time > TIME_LIMIT || time < -TIME_LIMIT) && !call_set_null(call, row)) {
            return false;
        }
    }
    return true;
}

const Expr *expr_unix_time(ExprBuilder builder, const Expr *number, int64_t unit_ns, Type type)
{
    const Expr *operands[] = {number, expr_integer(builder, unit_ns)};
    return expr_apply(builder, (Function){"unix_time", convert, type, .is_strict = true}, operands,
                      2);
}
