#include "expr/evaluate.h"

#include "base/hash.h"
#include "base/vectorised.h"
#include <assert.h>

/* What a volatile call has given so far. Its other rows are NULL. */
typedef struct Draw {
    const Expr *call;
    Vector values;
    bool *is_drawn;
    struct Draw *next;
} Draw;

/* A call whose values are known, for all the rows that can be wanted while it is listed. */
typedef struct Subject {
    const Expr *call;
    Vector values;
    const struct Subject *next;
} Subject;

/*
 * What the static functions here are really given as their Evaluation. The draws lie in its arena,
 * which is therefore not rewound over a volatile expression.
 */
typedef struct Pass {
    Evaluation base;
    Draw *draws;
    const Subject *subjects;
} Pass;

/* `wanted` marks the rows whose failures count. NULL stands for all of them. */
static bool evaluate(Evaluation *evaluation, const Expr *expr, const bool *wanted, Vector *result);

bool call_set_null(Call *call, size_t row)
{
    if (!vector_allow_nulls(call->result, call->count, call->arena)) {
        return false;
    }
    call->result->nulls[row] = true;
    return true;
}

bool call_fail(Call *call, size_t row, const char *code, const char *format, ...)
{
    if (vector_is_null(call->result, row)) {
        return true;
    }
    if (!call_set_null(call, row)) {
        return false;
    }
    const Evaluation *evaluation = call->evaluation;
    if ((call->wanted != NULL && !call->wanted[row]) || batch_weight(evaluation->batch, row) < 0) {
        return true;
    }
    Error failure;
    error_clear(&failure);
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&failure, code, format, arguments);
    va_end(arguments);
    return evaluation->failures.handle(evaluation->failures.context, &failure,
                                       batch_time(evaluation->batch, row));
}

/* The compiler makes vector loops of bytes, but not of booleans. */
VECTORISED static void add_flags(uint8_t *restrict flags, const uint8_t *more, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        flags[row] |= more[row];
    }
}

static bool inherit_nulls(Vector *result, const Vector *argument, size_t count, Arena *arena)
{
    if (argument->nulls == NULL) {
        return true;
    }
    if (!vector_allow_nulls(result, count, arena)) {
        return false;
    }
    add_flags((uint8_t *)result->nulls, (const uint8_t *)argument->nulls, count);
    return true;
}

/* A kernel on strings goes row by row, and passes over those whose result is NULL already. */
static bool is_worth_skipping(const Expr *call)
{
    bool has_string = type_storage(call->type) == STORAGE_STRING;
    for (size_t i = 0; i < call->operand_count; i++) {
        has_string |= type_storage(call->operands[i]->type) == STORAGE_STRING;
    }
    return has_string && call->function.is_strict && call->function.can_fail;
}

static bool skip_unwanted(Vector *result, const bool *wanted, size_t count, Arena *arena)
{
    if (memchr(wanted, false, count) == NULL) {
        return true;
    }
    if (!vector_allow_nulls(result, count, arena)) {
        return false;
    }
    uint8_t *restrict nulls = (uint8_t *)result->nulls;
    for (size_t row = 0; row < count; row++) {
        nulls[row] |= ((const uint8_t *)wanted)[row] ^ 1;
    }
    return true;
}

static bool evaluate_call(Evaluation *evaluation, const Expr *expr, const bool *wanted,
                          Vector *result)
{
    size_t count = evaluation->batch->count;
    Arena *arena = evaluation->arena;
    Vector *arguments = arena_allocate(arena, expr->operand_count * sizeof *arguments);
    if (arguments == NULL || !vector_allocate(result, expr->type, count, arena)) {
        return false;
    }
    for (size_t i = 0; i < expr->operand_count; i++) {
        if (!evaluate(evaluation, expr->operands[i], wanted, &arguments[i]) ||
            (expr->function.is_strict && !inherit_nulls(result, &arguments[i], count, arena))) {
            return false;
        }
    }
    if (wanted != NULL && is_worth_skipping(expr) && !skip_unwanted(result, wanted, count, arena)) {
        return false;
    }
    void *own_values = result->values;
    Call call = {count,      arguments, expr->operand_count,    result, arena,
                 evaluation, wanted,    expr->function.prepared};
    if (!expr->function.kernel(&call)) {
        return false;
    }
    /* A kernel may answer with an argument's values, which are not ours to write to. */
    if (result->nulls != NULL && result->values != own_values) {
        result->values = memcpy(own_values, result->values, count * type_width(expr->type));
    }
    vector_zero_nulls(result, count);
    return true;
}

static bool *copy_wanted(const bool *wanted, size_t count, Arena *arena)
{
    bool *copy = arena_allocate(arena, count);
    if (copy != NULL && wanted != NULL) {
        memcpy(copy, wanted, count);
    } else if (copy != NULL) {
        memset(copy, true, count);
    }
    return copy;
}

static Draw *find_draw(Pass *pass, const Expr *call)
{
    for (Draw *draw = pass->draws; draw != NULL; draw = draw->next) {
        if (expr_equals(draw->call, call)) {
            return draw;
        }
    }
    size_t count = pass->base.batch->count;
    Arena *arena = pass->base.arena;
    Draw draw = {call, .is_drawn = arena_allocate_zeroed(arena, count, 1), .next = pass->draws};
    Value null = value_null();
    if (draw.is_drawn == NULL ||
        !vector_of_constant(&draw.values, call->type, &null, count, arena)) {
        return NULL;
    }
    draw.values.is_constant = false;
    pass->draws = arena_copy(arena, &draw, sizeof draw);
    return pass->draws;
}

static void set_drawn(Draw *draw, size_t row, const Value *value)
{
    vector_set(&draw->values, row, value);
    draw->is_drawn[row] = true;
}

/* Sets `*keys` to NULL if nothing keeps the results. */
static bool make_draw_keys(const Evaluation *evaluation, const Expr *call, uint64_t **keys)
{
    const Batch *batch = evaluation->batch;
    const char *name = call->function.name;
    *keys = NULL;
    if (evaluation->draws == NULL || evaluation->draws->record == NULL) {
        return true;
    }
    *keys = arena_allocate(evaluation->arena, batch->count * sizeof **keys);
    uint64_t seed = hash_bytes(0, name, strlen(name));
    for (size_t row = 0; *keys != NULL && row < batch->count; row++) {
        (*keys)[row] = seed;
    }
    for (size_t i = 0; *keys != NULL && i < batch->column_count; i++) {
        if (batch->columns[i].values != NULL) {
            vector_hash(&batch->columns[i], batch->count, *keys);
        }
    }
    return *keys != NULL;
}

/* Those rows are then missing no more. */
static void recall_draws(const Evaluation *evaluation, Draw *draw, const uint64_t *keys,
                         bool *missing)
{
    const VolatileLog *log = evaluation->draws;
    for (size_t row = 0; keys != NULL && row < evaluation->batch->count; row++) {
        Value value;
        if (missing[row] && log->recall(log->context, keys[row], draw->call->type, &value)) {
            set_drawn(draw, row, &value);
            missing[row] = false;
        }
    }
}

static bool record_draws(const Evaluation *evaluation, const Draw *draw, uint64_t *keys,
                         const bool *fresh)
{
    size_t count = 0;
    uint32_t *rows = arena_allocate(evaluation->arena, evaluation->batch->count * sizeof *rows);
    for (size_t row = 0; rows != NULL && row < evaluation->batch->count; row++) {
        rows[count] = (uint32_t)row;
        count += fresh[row];
    }
    Vector columns[] = {{type_of(TYPE_BIGINT), .values = keys}, draw->values};
    Batch drawn = {evaluation->batch->count, columns, 2, .weights.all = 1};
    if (rows == NULL || !batch_gather(&drawn, &drawn, rows, count, evaluation->arena)) {
        return false;
    }
    if (count > 0) {
        evaluation->draws->record(evaluation->draws->context, &drawn);
    }
    return true;
}

/* BETWEEN, a function in SQL and the like copy their operands, but a row has one result. */
static bool evaluate_volatile(Evaluation *evaluation, const Expr *expr, const bool *wanted,
                              Vector *result)
{
    size_t count = evaluation->batch->count;
    Draw *draw = find_draw((Pass *)evaluation, expr);
    bool *missing = copy_wanted(wanted, count, evaluation->arena);
    if (draw == NULL || missing == NULL) {
        return false;
    }
    for (size_t row = 0; row < count; row++) {
        missing[row] &= !draw->is_drawn[row];
    }
    uint64_t *keys;
    if (!make_draw_keys(evaluation, expr, &keys)) {
        return false;
    }
    recall_draws(evaluation, draw, keys, missing);
    Vector fresh;
    if (!evaluate_call(evaluation, expr, missing, &fresh)) {
        return false;
    }
    for (size_t row = 0; row < count; row++) {
        if (missing[row]) {
            Value value = vector_get(&fresh, row);
            set_drawn(draw, row, &value);
        }
    }
    *result = draw->values;
    vector_drop_unused_nulls(result, count);
    return keys == NULL || record_draws(evaluation, draw, keys, missing);
}

static void rewind_after(const Expr *expr, Arena *arena, ArenaMark mark)
{
    if (!expr->is_volatile) {
        arena_rewind(arena, mark);
    }
}

/* An operand decides a row of AND by being false, and of OR by being true. */
VECTORISED static void close_decided(uint8_t *restrict open, const Vector *operand,
                                     int64_t deciding, size_t count)
{
    const int64_t *truths = operand->values;
    const uint8_t *nulls = (const uint8_t *)operand->nulls;
    if (nulls == NULL) {
        for (size_t row = 0; row < count; row++) {
            open[row] &= (uint8_t)(truths[row] ^ deciding);
        }
        return;
    }
    for (size_t row = 0; row < count; row++) {
        open[row] &= nulls[row] | (uint8_t)(truths[row] ^ deciding);
    }
}

/* A row that is still open is NULL if one of its operands was. */
VECTORISED static void conclude(int64_t *restrict results, uint8_t *restrict unknown,
                                const uint8_t *open, int64_t deciding, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        unknown[row] &= open[row];
        results[row] = (uint8_t)((deciding ^ open[row]) & (unknown[row] ^ 1));
    }
}

static bool evaluate_connective(Evaluation *evaluation, const Expr *expr, const bool *wanted,
                                Vector *result)
{
    size_t count = evaluation->batch->count;
    Arena *arena = evaluation->arena;
    int64_t deciding = expr->kind == EXPR_OR;
    bool *open = copy_wanted(wanted, count, arena);
    if (open == NULL || !vector_allocate(result, expr->type, count, arena) ||
        !vector_allow_nulls(result, count, arena)) {
        return false;
    }
    ArenaMark mark = arena_mark(arena);
    for (size_t i = 0; i < expr->operand_count; i++) {
        Vector operand;
        if (!evaluate(evaluation, expr->operands[i], open, &operand) ||
            !inherit_nulls(result, &operand, count, arena)) {
            return false;
        }
        close_decided((uint8_t *)open, &operand, deciding, count);
        rewind_after(expr, arena, mark);
    }
    conclude(result->values, (uint8_t *)result->nulls, (uint8_t *)open, deciding, count);
    vector_drop_unused_nulls(result, count);
    return true;
}

/* The result is NULL so far at the rows that are taken, so its bytes there are zero. */
VECTORISED static void copy_taken(Vector *result, const Vector *arm, const uint8_t *taking,
                                  size_t count)
{
    uint64_t *restrict words = result->values;
    const uint64_t *taken = arm->values;
    if (type_width(result->type) == 8) {
        for (size_t row = 0; row < count; row++) {
            words[row] |= taken[row] & (0 - (uint64_t)taking[row]);
        }
    } else {
        for (size_t row = 0; row < count; row++) {
            words[2 * row] |= taken[2 * row] & (0 - (uint64_t)taking[row]);
            words[2 * row + 1] |= taken[2 * row + 1] & (0 - (uint64_t)taking[row]);
        }
    }
    uint8_t *restrict nulls = (uint8_t *)result->nulls;
    const uint8_t *arm_nulls = (const uint8_t *)arm->nulls;
    for (size_t row = 0; arm_nulls == NULL && row < count; row++) {
        nulls[row] &= taking[row] ^ 1;
    }
    for (size_t row = 0; arm_nulls != NULL && row < count; row++) {
        nulls[row] &= (taking[row] ^ 1) | arm_nulls[row];
    }
}

/*
 * Evaluates an arm for the rows that take it. Its own vector is freed at once, so that a CASE of
 * many arms needs no more memory than one of two, unless its strings are in the arena too.
 */
static bool take_arm(Evaluation *evaluation, const Expr *arm, const bool *taking, Vector *result)
{
    size_t count = evaluation->batch->count;
    if ((arm->kind == EXPR_CONSTANT && arm->constant.is_null) ||
        memchr(taking, true, count) == NULL) {
        return true;
    }
    ArenaMark mark = arena_mark(evaluation->arena);
    Vector values;
    if (!evaluate(evaluation, arm, taking, &values)) {
        return false;
    }
    copy_taken(result, &values, (const uint8_t *)taking, count);
    if (type_storage(arm->type) != STORAGE_STRING || arm->operand_count == 0) {
        rewind_after(arm, evaluation->arena, mark);
    }
    return true;
}

VECTORISED static void move_true_rows(const int64_t *truths, uint8_t *restrict open,
                                      uint8_t *restrict taking, size_t count)
{
    for (size_t row = 0; row < count; row++) {
        taking[row] = open[row] & (uint8_t)truths[row];
        open[row] ^= taking[row];
    }
}

/* Moves the open rows for which the condition is true to `taking`. */
static bool choose_rows(Evaluation *evaluation, const Expr *condition, bool *open, bool *taking)
{
    ArenaMark mark = arena_mark(evaluation->arena);
    Vector vector;
    if (!evaluate(evaluation, condition, open, &vector)) {
        return false;
    }
    move_true_rows(vector.values, (uint8_t *)open, (uint8_t *)taking, evaluation->batch->count);
    rewind_after(condition, evaluation->arena, mark);
    return true;
}

static bool evaluate_choice(Evaluation *evaluation, const Expr *expr, const bool *wanted,
                            Vector *result)
{
    size_t count = evaluation->batch->count;
    Arena *arena = evaluation->arena;
    bool *open = copy_wanted(wanted, count, arena);
    bool *taking = arena_allocate(arena, count);
    Value null = value_null();
    if (open == NULL || taking == NULL ||
        !vector_of_constant(result, expr->type, &null, count, arena)) {
        return false;
    }
    result->is_constant = false;

    size_t last = expr->operand_count - 1;
    for (size_t i = 0; expr->kind == EXPR_CASE && i < last; i += 2) {
        if (!choose_rows(evaluation, expr->operands[i], open, taking) ||
            !take_arm(evaluation, expr->operands[i + 1], taking, result)) {
            return false;
        }
    }
    for (size_t i = 0; expr->kind == EXPR_COALESCE && i < last; i++) {
        if (!take_arm(evaluation, expr->operands[i], open, result)) {
            return false;
        }
        for (size_t row = 0; row < count; row++) {
            open[row] &= result->nulls[row];
        }
    }
    if (!take_arm(evaluation, expr->operands[last], open, result)) {
        return false;
    }
    vector_drop_unused_nulls(result, count);
    return true;
}

/* The operand that the first condition tests, if that is a call. It is evaluated for every row. */
static const Expr *subject_of(const Expr *expr)
{
    while (expr->kind == EXPR_AND || expr->kind == EXPR_OR || expr->kind == EXPR_CASE) {
        expr = expr->operands[0];
    }
    bool has_subject = expr->kind == EXPR_CALL && expr->operand_count > 0 &&
                       expr->operands[0]->kind == EXPR_CALL && !expr->is_volatile;
    return has_subject ? expr->operands[0] : NULL;
}

/* BETWEEN and a simple CASE test one operand several times, and it is computed once. */
static bool evaluate_conditions(Evaluation *evaluation, const Expr *expr, const bool *wanted,
                                Vector *result)
{
    Pass *pass = (Pass *)evaluation;
    Subject subject = {subject_of(expr), .next = pass->subjects};
    if (subject.call != NULL) {
        if (!evaluate(evaluation, subject.call, wanted, &subject.values)) {
            return false;
        }
        pass->subjects = &subject;
    }
    bool is_done = expr->kind == EXPR_CASE ? evaluate_choice(evaluation, expr, wanted, result)
                                           : evaluate_connective(evaluation, expr, wanted, result);
    pass->subjects = subject.next;
    return is_done;
}

static bool recall_subject(const Pass *pass, const Expr *call, Vector *result)
{
    for (const Subject *subject = pass->subjects; subject != NULL; subject = subject->next) {
        if (subject->call->size == call->size && expr_equals(subject->call, call)) {
            *result = subject->values;
            return true;
        }
    }
    return false;
}

static bool list_contains(const Expr *const *list, size_t count, Storage storage, const void *value)
{
    while (count > 0) {
        size_t half = count / 2;
        int order = datum_compare(storage, value, &list[half]->constant.as);
        if (order == 0) {
            return true;
        }
        list += order > 0 ? half + 1 : 0;
        count = order > 0 ? count - half - 1 : half;
    }
    return false;
}

static bool evaluate_in(Evaluation *evaluation, const Expr *expr, const bool *wanted,
                        Vector *result)
{
    size_t count = evaluation->batch->count;
    Vector values;
    if (!evaluate(evaluation, expr->operands[0], wanted, &values) ||
        !vector_allocate(result, expr->type, count, evaluation->arena) ||
        !vector_allow_nulls(result, count, evaluation->arena)) {
        return false;
    }
    const Expr *const *list = expr->operands + 1;
    size_t length = expr->operand_count - 1;
    bool list_has_null = list[length - 1]->constant.is_null;
    while (length > 0 && list[length - 1]->constant.is_null) {
        length--;
    }
    int64_t *results = result->values;
    for (size_t row = 0; row < count; row++) {
        bool is_null = vector_is_null(&values, row);
        results[row] = !is_null && list_contains(list, length, type_storage(values.type),
                                                 vector_at(&values, row));
        result->nulls[row] = is_null || (list_has_null && results[row] == 0);
    }
    vector_drop_unused_nulls(result, count);
    return true;
}

static bool evaluate_time(Evaluation *evaluation, const Expr *expr, Vector *result)
{
    const Batch *batch = evaluation->batch;
    if (!vector_allocate(result, expr->type, batch->count, evaluation->arena)) {
        return false;
    }
    int64_t *times = result->values;
    series_copy(times, batch->times, batch->count);
    for (size_t row = 0; expr->ticks_per_unit > 1 && row < batch->count; row++) {
        times[row] /= expr->ticks_per_unit;
    }
    return true;
}

static bool evaluate(Evaluation *evaluation, const Expr *expr, const bool *wanted, Vector *result)
{
    switch (expr->kind) {
    case EXPR_COLUMN:
        assert(expr->column < evaluation->batch->column_count);
        *result = evaluation->batch->columns[expr->column];
        return true;
    case EXPR_CONSTANT:
        return vector_of_constant(result, expr->type, &expr->constant, evaluation->batch->count,
                                  evaluation->arena);
    case EXPR_TIME:
    case EXPR_NOW:
        return evaluate_time(evaluation, expr, result);
    case EXPR_CALL:
        if (recall_subject((Pass *)evaluation, expr, result)) {
            return true;
        }
        return expr->function.volatile_site != NULL
                   ? evaluate_volatile(evaluation, expr, wanted, result)
                   : evaluate_call(evaluation, expr, wanted, result);
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_CASE:
        return evaluate_conditions(evaluation, expr, wanted, result);
    case EXPR_COALESCE:
        return evaluate_choice(evaluation, expr, wanted, result);
    case EXPR_IN:
        return evaluate_in(evaluation, expr, wanted, result);
    }
    return false;
}

bool expr_evaluate(Evaluation *evaluation, const Expr *expr, Vector *result)
{
    Pass pass = {.base = *evaluation};
    return evaluate(&pass.base, expr, NULL, result);
}

bool expr_evaluate_all(Evaluation *evaluation, const Expr *const *exprs, size_t count,
                       Batch *result)
{
    Vector *columns = arena_allocate(evaluation->arena, count * sizeof *columns);
    if (columns == NULL) {
        return false;
    }
    Pass pass = {.base = *evaluation};
    for (size_t i = 0; i < count; i++) {
        if (!evaluate(&pass.base, exprs[i], NULL, &columns[i])) {
            return false;
        }
    }
    const Batch *batch = evaluation->batch;
    *result = (Batch){batch->count, columns, count, batch->times, batch->weights};
    return true;
}

bool expr_select(Evaluation *evaluation, const Expr *condition, uint32_t **rows, size_t *count)
{
    size_t row_count = evaluation->batch->count;
    uint32_t *selected = arena_allocate(evaluation->arena, row_count * sizeof *selected);
    Vector vector;
    if (selected == NULL || !expr_evaluate(evaluation, condition, &vector)) {
        return false;
    }
    const int64_t *truths = vector.values;
    size_t found = 0;
#pragma GCC unroll 4
    for (size_t row = 0; row < row_count; row++) {
        selected[found] = (uint32_t)row;
        found += (size_t)truths[row];
    }
    *rows = selected;
    *count = found;
    return true;
}

static bool stop_at_failure(void *context, const Error *failure, Time time)
{
    (void)time;
    return error_set(context, failure->code, "%s", failure->message);
}

FailureHandler failure_handler_that_stops(Error *error)
{
    return (FailureHandler){stop_at_failure, error};
}

static bool ignore_failure(void *context, const Error *failure, Time time)
{
    (void)context;
    (void)failure;
    (void)time;
    return true;
}

FailureHandler failure_handler_that_ignores(void)
{
    return (FailureHandler){ignore_failure, NULL};
}

bool expr_evaluate_constant(const Expr *expr, Arena *arena, Value *value, Error *error)
{
    Batch one_row = {.count = 1, .weights.all = 1};
    Evaluation evaluation = {&one_row, arena, .failures = failure_handler_that_stops(error)};
    Vector vector;
    if (!expr_evaluate(&evaluation, expr, &vector)) {
        return false;
    }
    *value = vector_get(&vector, 0);
    return true;
}
