/* The kernel of a function or an action in C. It passes on just the rows that need a result. */
#include "expr/routine.h"

static bool needs_result(const Call *call, size_t row)
{
    return !vector_is_null(call->result, row) && (call->wanted == NULL || call->wanted[row]);
}

/* The rows that are passed. Without `rows`, all are. */
typedef struct Choice {
    uint32_t *rows;
    size_t count;
    const Vector *arguments;
} Choice;

static bool choose_rows(Call *call, Choice *choice)
{
    *choice = (Choice){.count = call->count, .arguments = call->arguments};
    if (call->wanted == NULL && call->result->nulls == NULL) {
        return true;
    }
    uint32_t *rows = arena_allocate(call->arena, call->count * sizeof *rows);
    Vector *arguments = arena_allocate(call->arena, call->argument_count * sizeof *arguments);
    if (rows == NULL || arguments == NULL ||
        !vector_allow_nulls(call->result, call->count, call->arena)) {
        return false;
    }
    *choice = (Choice){.rows = rows, .arguments = arguments};
    for (size_t row = 0; row < call->count; row++) {
        bool is_chosen = needs_result(call, row);
        rows[choice->count] = (uint32_t)row;
        choice->count += is_chosen;
        call->result->nulls[row] = !is_chosen;
    }
    for (size_t i = 0; i < call->argument_count; i++) {
        if (!vector_gather(&arguments[i], &call->arguments[i], rows, choice->count, call->arena)) {
            return false;
        }
    }
    return true;
}

static bool put_results(Call *call, const Choice *choice, const RoutineCall *done,
                        const Vector *results)
{
    if (choice->rows == NULL && results->nulls == NULL) {
        call->result->values = results->values;
        return true;
    }
    if (!vector_allow_nulls(call->result, call->count, call->arena)) {
        return false;
    }
    for (size_t i = 0; i < choice->count; i++) {
        size_t row = choice->rows != NULL ? choice->rows[i] : i;
        const RowFailure *failure = routine_call_failure(done, i);
        if (failure != NULL && !call_fail(call, row, failure->code, "%s", failure->message)) {
            return false;
        }
        Value value = vector_get(results, i);
        vector_set(call->result, row, &value);
    }
    return true;
}

static bool run_routine(Call *call)
{
    const Routine *routine = call->prepared;
    Choice choice;
    if (!choose_rows(call, &choice)) {
        return false;
    }
    if (choice.count == 0) {
        return true;
    }
    RoutineCall routine_call;
    weir_argument exposed[WEIR_MAX_ARGUMENTS];
    Vector results;
    routine_call_init(&routine_call, routine, call->arena);
    if (!routine_call_expose(&routine_call, choice.arguments, choice.count, exposed)) {
        return false;
    }
    routine_call_choose(&routine_call, exposed, 0, choice.count);
    if (!routine_call_open_results(&routine_call, &results)) {
        return false;
    }
    routine->code.run(&routine_call.base);
    return routine_call_close_results(&routine_call, &results) &&
           put_results(call, &choice, &routine_call, &results);
}

Function routine_function(const Routine *routine, const Place *volatile_site)
{
    return (Function){.name = routine->name,
                      .kernel = run_routine,
                      .result = routine_passed_type(routine->result),
                      .is_strict = routine->is_strict,
                      .can_fail = true,
                      .prepared = routine,
                      .volatile_site = volatile_site};
}
