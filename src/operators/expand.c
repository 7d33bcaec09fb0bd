/*
 * Expand: each row with each of the rows that table functions make from it. It serves unnest and
 * its kin, and HOP. Several functions run side by side, and one that ends early gives NULLs.
 *
 *   d(expand A) = expand dA
 *
 * State: none.
 */
#include "operators/operators.h"

typedef struct RunningCall {
    Batch arguments;
    Type *types;
    Value *values;
    Generator generator;
    bool has_ended;
} RunningCall;

typedef struct Expansion {
    Operator *self;
    const ExpandSpec *spec;
    const Batch *batch;
    RunningCall *calls;
    Error failure;

    /* The output so far. */
    uint32_t *sources;
    Vector *columns;
    size_t count;
    ArenaMark mark; /* its strings lie past this */
} Expansion;

static bool prepare_call(Expansion *expansion, const ExpandCall *call, RunningCall *running)
{
    Evaluation evaluation = operator_evaluation(expansion->self, expansion->batch);
    running->types = arena_allocate(evaluation.arena, call->argument_count * sizeof(Type));
    running->values = arena_allocate(evaluation.arena, call->argument_count * sizeof(Value));
    if (running->types == NULL || running->values == NULL) {
        return false;
    }
    for (size_t i = 0; i < call->argument_count; i++) {
        running->types[i] = call->arguments[i]->type;
    }
    return expr_evaluate_all(&evaluation, call->arguments, call->argument_count,
                             &running->arguments);
}

static bool prepare(Expansion *expansion)
{
    const ExpandSpec *spec = expansion->spec;
    Arena *scratch = operator_scratch(expansion->self);
    RowType output = expansion->self->node->output;
    size_t batch_rows = expansion->self->environment->batch_rows;
    expansion->calls = arena_allocate(scratch, spec->call_count * sizeof *expansion->calls);
    expansion->sources = arena_allocate(scratch, batch_rows * sizeof *expansion->sources);
    expansion->columns = arena_allocate(scratch, output.count * sizeof *expansion->columns);
    bool is_done =
        expansion->calls != NULL && expansion->sources != NULL && expansion->columns != NULL;
    for (size_t i = 0; is_done && i < spec->call_count; i++) {
        is_done = prepare_call(expansion, &spec->calls[i], &expansion->calls[i]);
    }
    for (size_t i = expansion->batch->column_count; is_done && i < output.count; i++) {
        is_done = vector_allocate(&expansion->columns[i], output.types[i], batch_rows, scratch) &&
                  vector_allow_nulls(&expansion->columns[i], batch_rows, scratch);
    }
    expansion->mark = arena_mark(scratch);
    return is_done;
}

static bool flush(Expansion *expansion)
{
    Arena *scratch = operator_scratch(expansion->self);
    size_t column_count = expansion->self->node->output.count;
    Vector *columns = arena_allocate(scratch, column_count * sizeof *columns);
    Batch kept;
    if (columns == NULL ||
        !batch_gather(&kept, expansion->batch, expansion->sources, expansion->count, scratch)) {
        return false;
    }
    for (size_t i = 0; i < column_count; i++) {
        columns[i] = i < kept.column_count ? kept.columns[i] : expansion->columns[i];
        vector_drop_unused_nulls(&columns[i], kept.count);
    }
    bool is_done = operator_emit(
        expansion->self, &(Batch){kept.count, columns, column_count, kept.times, kept.weights});
    arena_rewind(scratch, expansion->mark);
    expansion->count = 0;
    return is_done;
}

static void start_call(Expansion *expansion, size_t index, size_t row)
{
    const ExpandCall *call = &expansion->spec->calls[index];
    RunningCall *running = &expansion->calls[index];
    running->has_ended = false;
    for (size_t i = 0; i < call->argument_count; i++) {
        running->values[i] = vector_get(&running->arguments.columns[i], row);
        running->has_ended |= running->values[i].is_null;
    }
    running->generator = (Generator){.types = running->types,
                                     .arguments = running->values,
                                     .argument_count = call->argument_count,
                                     .prepared = call->function.prepared,
                                     .arena = operator_scratch(expansion->self),
                                     .error = &expansion->failure};
}

/* A call that fails gives no more rows. As for any expression, a retraction's failure is silent. */
static bool report_failure(Expansion *expansion, size_t row)
{
    FailureHandler failures = expansion->self->environment->failures;
    bool goes_on =
        error_is_set(&expansion->failure) &&
        (batch_weight(expansion->batch, row) < 0 ||
         failures.handle(failures.context, &expansion->failure, batch_time(expansion->batch, row)));
    error_clear(&expansion->failure);
    return goes_on;
}

/* Writes the call's next values to its columns. */
static bool step_call(Expansion *expansion, size_t index, size_t row, Vector *columns)
{
    const TableFunction *function = &expansion->spec->calls[index].function;
    RunningCall *running = &expansion->calls[index];
    Value values[TABLE_FUNCTION_MAX_COLUMNS] = {0};
    Generated outcome =
        running->has_ended ? GENERATED_END : function->next(&running->generator, values);
    running->generator.row_count++;
    running->has_ended = outcome != GENERATED_ROW;
    for (size_t i = 0; i < function->column_count; i++) {
        Value value = running->has_ended ? value_null() : values[i];
        vector_set(&columns[i], expansion->count, &value);
    }
    return outcome != GENERATED_FAILURE || report_failure(expansion, row);
}

static bool expand_row(Expansion *expansion, size_t row)
{
    const ExpandSpec *spec = expansion->spec;
    for (size_t i = 0; i < spec->call_count; i++) {
        start_call(expansion, i, row);
    }
    for (int64_t number = 1;; number++) {
        Vector *columns = expansion->columns + expansion->batch->column_count;
        bool all_have_ended = true;
        for (size_t i = 0; i < spec->call_count; i++) {
            if (!step_call(expansion, i, row, columns)) {
                return false;
            }
            all_have_ended &= expansion->calls[i].has_ended;
            columns += spec->calls[i].function.column_count;
        }
        if (all_have_ended && (number > 1 || !spec->keeps_rows_without_any)) {
            return true;
        }
        Value ordinal = all_have_ended ? value_null() : value_of_integer(number);
        vector_set(columns, expansion->count, &ordinal);
        expansion->sources[expansion->count++] = (uint32_t)row;
        if (expansion->count == expansion->self->environment->batch_rows && !flush(expansion)) {
            return false;
        }
    }
}

static bool expand_push(Operator *self, size_t port, const Batch *batch)
{
    (void)port;
    Expansion expansion = {.self = self, .spec = self->node->spec, .batch = batch};
    bool is_done = prepare(&expansion);
    for (size_t row = 0; is_done && row < batch->count; row++) {
        is_done = expand_row(&expansion, row);
    }
    return is_done && (expansion.count == 0 || flush(&expansion));
}

const OperatorClass EXPAND_OPERATOR = {
    .size = sizeof(Operator),
    .push = expand_push,
};
