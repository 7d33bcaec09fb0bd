/* Appending whole columns, through Arrow's C data interface. */
#include "engine/appender.h"

#include "engine/statements/transaction.h"
#include "format/arrow/arrow.h"

typedef struct ArrowBatch {
    const struct ArrowSchema *schema;
    const struct ArrowArray *array;
    size_t count;
} ArrowBatch;

static bool stand_in(weir_appender *appender, Type type, size_t count, Vector *vector)
{
    if (count > appender->zero_count) {
        memory_free(appender->zeros);
        appender->zeros = memory_allocate_zeroed(&appender->engine->memory, count, sizeof(Datum));
        appender->zero_count = appender->zeros == NULL ? 0 : count;
    }
    *vector = (Vector){type, .is_constant = true, .values = appender->zeros};
    return appender->zeros != NULL;
}

/* A text stands for any type, as a quoted literal does. */
static const Expr *conversion(ExprBuilder builder, Type from, Type to)
{
    if (from.kind == TYPE_UNKNOWN) {
        return expr_constant(builder, to, value_null());
    }
    bool is_parsed = from.kind == TYPE_TEXT && to.kind != TYPE_TEXT;
    return expr_cast(builder, expr_column(builder, 0, from), to,
                     is_parsed ? CAST_EXPLICIT : CAST_ASSIGNMENT);
}

static bool read_field(weir_appender *appender, ArrowBatch batch, size_t column, size_t field,
                       bool is_used, Vector *vector)
{
    Error *error = &appender->engine->error;
    Arena *arena = &appender->strings;
    Type type = appender->types[field];
    Type written = arrow_column_type(batch.schema, column);
    if (type_equals(written, type)) {
        return is_used ? arrow_read_column(batch.schema, batch.array, column, vector, arena, error)
                       : stand_in(appender, type, batch.count, vector);
    }
    const Expr *cast = conversion((ExprBuilder){arena, error}, written, type);
    Vector values;
    Evaluation evaluation = {&(Batch){batch.count, &values, 1, .weights.all = 1}, arena,
                             .failures = failure_handler_that_stops(error)};
    return cast != NULL &&
           arrow_read_column(batch.schema, batch.array, column, &values, arena, error) &&
           expr_evaluate(&evaluation, cast, vector);
}

static bool read_fields(weir_appender *appender, ArrowBatch batch, Vector *fields)
{
    const Input *input = appender->input;
    bool are_kept = appender->engine->session->transaction.is_open || input_may_keep_rows(input);
    size_t column = 0;
    for (size_t field = 0; field < appender->rows.type.count; field++) {
        const Column *declared = &input->schema.columns[field];
        bool is_used = are_kept || input_uses_field(input, field);
        bool is_done = declared->computed != NULL
                           ? stand_in(appender, declared->type, batch.count, &fields[field])
                           : read_field(appender, batch, column++, field, is_used, &fields[field]);
        if (!is_done) {
            return error_detail(&appender->engine->error, "the value is for column \"%s\"",
                                declared->name);
        }
    }
    return true;
}

static size_t count_given_columns(const weir_appender *appender)
{
    size_t count = 0;
    for (size_t field = 0; field < appender->rows.type.count; field++) {
        count += appender->input->schema.columns[field].computed == NULL;
    }
    return count;
}

static bool insert(weir_appender *appender, const struct ArrowSchema *schema,
                   const struct ArrowArray *array)
{
    size_t field_count = appender->rows.type.count;
    Vector *fields = arena_allocate(&appender->strings, field_count * sizeof *fields);
    if (fields == NULL || !appender_check_input(appender) ||
        !arrow_check_batch(schema, array, count_given_columns(appender),
                           &appender->engine->error)) {
        return false;
    }
    Batch rows = {(size_t)array->length, fields, field_count, .weights.all = 1};
    if (rows.count > 0 && !read_fields(appender, (ArrowBatch){schema, array, rows.count}, fields)) {
        return false;
    }
    if (rows.count > 0 && appender->rows.count == 0) {
        return appender_insert(appender, rows);
    }
    return row_buffer_append(&appender->rows, &rows) &&
           appender_insert(appender, row_buffer_view(&appender->rows, 0));
}

weir_status weir_appender_commit_arrow(weir_appender *appender, const struct ArrowSchema *schema,
                                       const struct ArrowArray *batch)
{
    if (!engine_enter(appender->engine)) {
        return WEIR_ERROR;
    }
    return engine_leave(appender->engine,
                        appender_check_last_row(appender) &&
                            appender_end_commit(appender, insert(appender, schema, batch)));
}
