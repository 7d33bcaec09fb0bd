#include "expr/time_window.h"

#include "data/datetime.h"
#include "data/time.h"

#define OUT_OF_RANGE_MESSAGE "the start of a window is out of range"

/* False if the type cannot hold it. */
static bool round_down(Type type, int64_t time, int64_t period, int64_t *start)
{
    int64_t remainder = time % period;
    remainder += remainder < 0 ? period : 0;
    return !__builtin_sub_overflow(time, remainder, start) &&
           (type_is_integer(type) || timestamp_is_in_range(*start));
}

/* A division takes dozens of cycles, and nearly every row is in the window of the one before. */
static bool window_floor(Call *call)
{
    const int64_t *times = call->arguments[0].values;
    int64_t period = *(const int64_t *)call->arguments[1].values;
    int64_t *restrict starts = call->result->values;
    size_t count = call->count;
    for (size_t row = 0; row < count;) {
        int64_t start;
        bool fits = round_down(call->result->type, times[row], period, &start);
        if (!fits && !call_fail(call, row, SQLSTATE_OUT_OF_RANGE, OUT_OF_RANGE_MESSAGE)) {
            return false;
        }
        int64_t last = fits ? time_add(start, period - 1) : INT64_MIN;
        do {
            starts[row++] = start;
        } while (row < count && times[row] >= start && times[row] <= last && fits);
    }
    return true;
}

const Expr *expr_window_floor(ExprBuilder builder, const Expr *time, int64_t period)
{
    if (time == NULL) {
        return NULL;
    }
    Function function = {"window_floor", window_floor, time->type, .is_strict = true,
                         .can_fail = true};
    const Expr *operands[] = {time, expr_integer(builder, period)};
    return expr_apply(builder, function, operands, 2);
}

const Expr *expr_time_plus(ExprBuilder builder, const Expr *time, int64_t length)
{
    if (time == NULL) {
        return NULL;
    }
    Value interval = {.as.interval.microseconds = length};
    return expr_binary(builder, "+", time,
                       type_is_integer(time->type)
                           ? expr_integer(builder, length)
                           : expr_constant(builder, type_of(TYPE_INTERVAL), interval));
}

static bool shift_or_saturate(Call *call)
{
    const int64_t *times = call->arguments[0].values;
    int64_t length = *(const int64_t *)call->arguments[1].values;
    for (size_t row = 0; row < call->count; row++) {
        ((int64_t *)call->result->values)[row] = time_add(times[row], length);
    }
    return true;
}

static bool shift_or_give_null(Call *call)
{
    const int64_t *times = call->arguments[0].values;
    int64_t length = *(const int64_t *)call->arguments[1].values;
    for (size_t row = 0; row < call->count; row++) {
        if (__builtin_add_overflow(times[row], length, (int64_t *)call->result->values + row) &&
            !call_set_null(call, row)) {
            return false;
        }
    }
    return true;
}

const Expr *expr_shift(ExprBuilder builder, const Expr *time, int64_t length, bool saturates)
{
    Type type = type_of(type_is_integer(time->type) ? TYPE_BIGINT : time->type.kind);
    Function function = {"shift", saturates ? shift_or_saturate : shift_or_give_null, type,
                         .is_strict = true};
    const Expr *operands[] = {time, expr_integer(builder, length)};
    return expr_apply(builder, function, operands, 2);
}

/* The latest window comes first. */
static Generated next_hop(Generator *generator, Value *row)
{
    int64_t time = generator->arguments[0].as.integer;
    int64_t slide = generator->arguments[1].as.integer;
    int64_t size = generator->arguments[2].as.integer;
    int64_t *start = &generator->cursor.integer;
    Type type = generator->types[0];
    if (generator->row_count == 0 &&
        (time < INT64_MIN + size + slide || !round_down(type, time - size, 1, start) ||
         !round_down(type, time, slide, start))) {
        error_set(generator->error, SQLSTATE_OUT_OF_RANGE, OUT_OF_RANGE_MESSAGE);
        return GENERATED_FAILURE;
    }
    *start -= generator->row_count == 0 ? 0 : slide;
    row[0] = value_of_integer(*start);
    return time - *start < size ? GENERATED_ROW : GENERATED_END;
}

TableFunction hop_function(Type time)
{
    return (TableFunction){.name = "hop",
                           .next = next_hop,
                           .column_count = 1,
                           .column_names = {"window_start"},
                           .column_types = {time},
                           .can_fail = true};
}

bool is_hop_function(const TableFunction *function)
{
    return function->next == next_hop;
}
