/*
 * The condition is evaluated at trial times, for all the rows of a batch at once. Each row's search
 * strides away from its guess, and then halves. A guess is a column plus the offset that was
 * right for an earlier row, and when it is right again the search takes three rounds.
 */
#include "operators/due_time.h"

typedef struct Search {
    Time low;  /* it is not due here */
    Time high; /* it is due here; past TIME_LIMIT until such a time is found */
    int64_t stride;
} Search;

/* A trial time is not a real one, so a failure there is no incident. */
static bool evaluate_at(const Expr *expr, const Batch *batch, const Time *times, Vector *result,
                        Arena *arena)
{
    Batch trial = *batch;
    trial.times.each = times;
    Evaluation evaluation = {&trial, arena, .failures = failure_handler_that_ignores()};
    return expr_evaluate(&evaluation, expr, result);
}

static bool is_finished(const Search *search)
{
    return search->low + 1 >= search->high;
}

static Time clamp_trial(const Search *search, Time wanted)
{
    return is_finished(search) ? search->low
                               : time_max(search->low + 1, time_min(wanted, search->high - 1));
}

/* Narrows the search by the outcome of a trial, and gives the next trial. */
static Time narrow(Search *search, Time trial, bool is_due)
{
    if (is_finished(search)) {
        return trial;
    }
    *(is_due ? &search->high : &search->low) = trial;
    int64_t stride = time_min(search->stride, search->high / 2 - search->low / 2);
    search->stride = time_add(stride, stride);
    return clamp_trial(search, is_due ? trial - stride : trial + stride);
}

static Time guess_of(const TimerSpec *spec, const Batch *batch, size_t row)
{
    Time guess = batch_time(batch, row);
    if (spec->guess != NULL) {
        int64_t value = vector_get(&batch->columns[spec->guess->column], row).as.integer;
        guess = __builtin_mul_overflow(value, spec->ticks_per_unit, &guess) ? TIME_LIMIT : guess;
    }
    return time_max(-TIME_LIMIT, time_min(guess, TIME_LIMIT));
}

static bool begin_searches(const TimerSpec *spec, const Batch *batch, int64_t guess_offset,
                           Search *searches, Time *trials, bool *is_unknown, Arena *arena)
{
    for (size_t row = 0; row < batch->count; row++) {
        trials[row] = batch_time(batch, row) - 1;
    }
    Vector is_due;
    if (!evaluate_at(spec->is_due, batch, trials, &is_due, arena)) {
        return false;
    }
    for (size_t row = 0; row < batch->count; row++) {
        is_unknown[row] = vector_is_null(&is_due, row);
        bool is_settled = is_unknown[row] || ((const int64_t *)is_due.values)[row] != 0;
        searches[row] = is_settled ? (Search){trials[row] - 1, trials[row], 1}
                                   : (Search){trials[row], TIME_LIMIT + 1, 1};
        trials[row] =
            clamp_trial(&searches[row], time_add(guess_of(spec, batch, row), guess_offset));
    }
    return true;
}

static bool any_is_open(const Search *searches, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        if (!is_finished(&searches[row])) {
            return true;
        }
    }
    return false;
}

/* A function of the clock that overflows at a trial time has passed every value there. */
bool find_due_times(const TimerSpec *spec, const Batch *batch, int64_t *guess_offset, Time *times,
                    bool *is_unknown, Arena *arena)
{
    Search *searches = arena_allocate(arena, batch->count * sizeof *searches);
    if (searches == NULL ||
        !begin_searches(spec, batch, *guess_offset, searches, times, is_unknown, arena)) {
        return false;
    }
    ArenaMark mark = arena_mark(arena);
    while (any_is_open(searches, batch->count)) {
        Vector is_due;
        if (!evaluate_at(spec->is_due, batch, times, &is_due, arena)) {
            return false;
        }
        for (size_t row = 0; row < batch->count; row++) {
            Value outcome = vector_get(&is_due, row);
            times[row] =
                narrow(&searches[row], times[row], outcome.is_null || outcome.as.integer != 0);
        }
        arena_rewind(arena, mark);
    }
    for (size_t row = 0; row < batch->count; row++) {
        times[row] = searches[row].high > TIME_LIMIT ? TIME_NEVER : searches[row].high;
        if (times[row] >= batch_time(batch, row) && times[row] != TIME_NEVER) {
            *guess_offset = time_add(times[row], -guess_of(spec, batch, row));
        }
    }
    return true;
}

bool split_early_rows(const TimerSpec *spec, const Batch *batch, Batch *early, Batch *others,
                      Arena *arena)
{
    const Time *times = series_expand((Series){.all = batch_last_time(batch)}, batch->count, arena);
    uint32_t *early_rows = arena_allocate(arena, batch->count * sizeof *early_rows);
    uint32_t *other_rows = arena_allocate(arena, batch->count * sizeof *other_rows);
    Vector is_due;
    if (times == NULL || early_rows == NULL || other_rows == NULL ||
        !evaluate_at(spec->is_due, batch, times, &is_due, arena)) {
        return false;
    }
    size_t early_count = 0;
    for (size_t row = 0; row < batch->count; row++) {
        early_rows[early_count] = (uint32_t)row;
        other_rows[row - early_count] = (uint32_t)row;
        early_count += !vector_is_null(&is_due, row) && ((const int64_t *)is_due.values)[row] == 0;
    }
    return batch_gather(early, batch, early_rows, early_count, arena) &&
           batch_gather(others, batch, other_rows, batch->count - early_count, arena);
}
