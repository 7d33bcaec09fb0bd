/* From the rows that a COPY holds to whole rows of its input, as that is by now. */
#include "engine/copy/copy_input.h"

#include "engine/statements/transaction.h"

typedef struct Insertion {
    const CopyInput *copy;
    Input *input;
    Batch held;
    Vector *fields; /* without values until they are filled */
    ExprBuilder builder;
} Insertion;

static bool evaluate_default(const Insertion *insertion, size_t field, size_t count, Vector *vector)
{
    ExprBuilder builder = insertion->builder;
    const Expr *expr = column_default(builder, &insertion->input->schema.columns[field],
                                      transaction_clock_ns(insertion->input->engine));
    Evaluation evaluation = {&(Batch){.count = count, .weights.all = 1}, builder.arena,
                             .failures = failure_handler_that_stops(builder.error)};
    return expr != NULL && expr_evaluate(&evaluation, expr, vector);
}

/* A volatile default is evaluated only for the rows that get it. */
static bool fill_absences(const Insertion *insertion, size_t field, const int64_t *is_absent)
{
    size_t count = insertion->held.count;
    size_t absent_count = 0;
    for (size_t row = 0; row < count; row++) {
        absent_count += (size_t)is_absent[row];
    }
    if (absent_count == 0) {
        return true;
    }
    Vector *filled = &insertion->fields[field];
    Vector given = *filled;
    Vector defaults;
    if (!evaluate_default(insertion, field, absent_count, &defaults) ||
        !vector_allocate(filled, given.type, count, insertion->builder.arena) ||
        !vector_allow_nulls(filled, count, insertion->builder.arena)) {
        return false;
    }
    for (size_t row = 0, next = 0; row < count; row++) {
        Value value = is_absent[row] ? vector_get(&defaults, next++) : vector_get(&given, row);
        vector_set(filled, row, &value);
    }
    vector_drop_unused_nulls(filled, count);
    return true;
}

static bool place_held_columns(const Insertion *insertion)
{
    const CopyStyle *style = &insertion->copy->style;
    const InputSchema *schema = &insertion->input->schema;
    const Vector *absences = insertion->held.columns + style->column_count;
    for (size_t i = 0; i < style->column_count; i++) {
        size_t field = input_find_column(schema, style->columns[i].name);
        if (field == NO_COLUMN || schema->columns[field].computed != NULL ||
            !type_equals(schema->columns[field].type, style->columns[i].type)) {
            error_set(insertion->builder.error, SQLSTATE_WRONG_STATE,
                      "column \"%s\" of \"%s\" has changed since the COPY began",
                      style->columns[i].name, schema->name);
            return error_hint(insertion->builder.error, "nothing is written; send the rows again");
        }
        insertion->fields[field] = insertion->held.columns[i];
        if (copy_column_may_be_absent(style, i) &&
            !fill_absences(insertion, field, (absences++)->values)) {
            return false;
        }
    }
    return true;
}

static bool fill_other_columns(const Insertion *insertion)
{
    for (size_t field = 0; field < insertion->input->schema.column_count; field++) {
        Vector *vector = &insertion->fields[field];
        if (vector->values == NULL &&
            !evaluate_default(insertion, field, insertion->held.count, vector)) {
            return false;
        }
    }
    return true;
}

static void release_copy(void *copy)
{
    copy_input_free(copy);
}

/* A client's COPY is always in a transaction. To copy its rows there would take a third of its
 * time. */
static bool hand_over(CopyInput **slot, Input *input, const Batch *rows, Place place)
{
    const weir *engine = input->engine;
    if (!engine->session->transaction.is_open || input->schema.is_table ||
        transaction_delta(input) != NULL) {
        return insert_rows(input, rows, place);
    }
    if (!delta_borrow(input, (Loan){*rows, *slot, release_copy})) {
        return false;
    }
    *slot = NULL;
    return true;
}

bool copy_input_insert(CopyInput **slot, const Execution *execution)
{
    CopyInput *copy = *slot;
    weir *engine = execution->engine;
    Place place = execution->statement->place;
    Input *input = input_find(engine, execution->statement->name);
    if (input == NULL || copy->rows.count == 0) {
        return input != NULL;
    }
    size_t width = input->schema.column_count;
    Insertion insertion = {
        .copy = copy,
        .input = input,
        .held = row_buffer_view(&copy->rows, 0),
        .fields = arena_allocate_zeroed(&copy->arena, width, sizeof(Vector)),
        .builder = {&copy->arena, &engine->error},
    };
    Batch rows = {insertion.held.count, insertion.fields, width, .weights.all = 1};
    return insertion.fields != NULL && transaction_claim_input(input) &&
           place_held_columns(&insertion) && fill_other_columns(&insertion) &&
           complete_rows(input, insertion.fields, rows.count, false, place, &copy->arena) &&
           hand_over(slot, input, &rows, place);
}
