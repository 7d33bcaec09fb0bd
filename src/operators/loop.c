#include "operators/loop.h"

/* Saturates. */
static Time end_in_ticks(const Loop *loop, const Batch *passes, size_t row, size_t end)
{
    int64_t value = vector_get(&passes->columns[PASS_FIRST_END + end], row).as.integer;
    int64_t limit = TIME_LIMIT / loop->ticks_per_unit + 1;
    return time_max(-limit, time_min(value, limit)) * loop->ticks_per_unit;
}

Time loop_left_end(const Loop *loop, const Batch *passes, size_t row, size_t window)
{
    return end_in_ticks(loop, passes, row, 2 * window);
}

Time loop_right_end(const Loop *loop, const Batch *passes, size_t row, size_t window)
{
    return end_in_ticks(loop, passes, row, 2 * window + 1) + loop->ticks_per_unit - 1;
}

/* A variable that leaves the range of times ends the loop. */
static size_t count_steps(const Loop *loop, int64_t first, size_t most, Vector *columns)
{
    int64_t *numbers = columns[PASS_NUMBER].values;
    int64_t *values = columns[PASS_VARIABLE].values;
    for (size_t i = 0; i < most; i++) {
        numbers[i] = first + (int64_t)i;
        Int128 value = loop->start + (Int128)numbers[i] * loop->step;
        if (value > TIME_LIMIT || value < -TIME_LIMIT) {
            return i;
        }
        values[i] = (int64_t)value;
    }
    return most;
}

/* Cuts the passes off at the first whose condition is not true. */
static bool evaluate_steps(const Loop *loop, Vector *columns, size_t *count, Arena *arena)
{
    Batch variable = {*count, &columns[PASS_VARIABLE], 1, .weights.all = 1};
    Evaluation evaluation = {&variable, arena, .failures = failure_handler_that_ignores()};
    Vector truths = {0};
    bool is_done = loop->condition == NULL || expr_evaluate(&evaluation, loop->condition, &truths);
    for (size_t i = 0; is_done && i < 2 * loop->window_count; i++) {
        is_done = expr_evaluate(&evaluation, loop->ends[i], &columns[PASS_FIRST_END + i]);
    }
    for (size_t row = 0; is_done && truths.values != NULL && row < *count; row++) {
        *count = ((const int64_t *)truths.values)[row] == 0 ? row : *count;
    }
    return is_done;
}

static bool has_all_ends(const Batch *passes, size_t row)
{
    for (size_t i = PASS_FIRST_END; i < passes->column_count; i++) {
        if (vector_is_null(&passes->columns[i], row)) {
            return false;
        }
    }
    return true;
}

/* One more is evaluated than is given, to tell whether the one before it is the last. */
bool loop_evaluate(const Loop *loop, LoopPosition from, size_t most, Batch *passes, Arena *arena,
                   Error *error)
{
    size_t width = PASS_FIRST_END + 2 * loop->window_count;
    Vector *columns = arena_allocate(arena, width * sizeof *columns);
    Time *stamps = arena_allocate(arena, most * sizeof *stamps);
    if (columns == NULL || stamps == NULL ||
        !vector_allocate(&columns[PASS_NUMBER], type_of(TYPE_BIGINT), most + 1, arena) ||
        !vector_allocate(&columns[PASS_VARIABLE], loop->type, most + 1, arena) ||
        !vector_allocate(&columns[PASS_IS_LAST], type_of(TYPE_BOOLEAN), most, arena)) {
        return false;
    }
    size_t count = count_steps(loop, from.number, most + 1, columns);
    if (count > 0 && !evaluate_steps(loop, columns, &count, arena)) {
        return false;
    }
    *passes = (Batch){0, columns, width, {.each = stamps}, {.all = 1}};
    for (size_t row = 0; row < count && row < most && has_all_ends(passes, row); row++) {
        for (size_t window = 0; window < loop->window_count; window++) {
            from.stamp = time_max(from.stamp, loop_right_end(loop, passes, row, window));
        }
        stamps[row] = from.stamp;
        ((int64_t *)columns[PASS_IS_LAST].values)[row] = row + 1 == count;
        passes->count++;
    }
    if (passes->count > 0 || count == 0) {
        return true;
    }
    error_set(error, SQLSTATE_INVALID_PARAMETER,
              "an end of a window is NULL or out of range in pass %lld of the loop",
              (long long)from.number + 1);
    return error_hint(error, "end the loop before that with its condition");
}
