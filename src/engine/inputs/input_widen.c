/*
 * Adding columns to an input that is running.
 *
 * Every row that it holds, in whatever container, gets the new columns' values. Its queries go on
 * as they are: their plans name only the old columns, which keep their positions.
 */
#include "engine/inputs/input.h"

#include "engine/queries/query.h"
#include "engine/statements/transaction.h"

typedef struct Widening {
    Input *input; /* still as it was */
    Input *model; /* with the new columns, and containers that take the wider rows */
    int64_t now_ns;
    BatchVisitor output;
} Widening;

static bool fill_new_field(const Widening *widening, size_t field, size_t count, Vector *vector)
{
    weir *engine = widening->input->engine;
    const Column *column = &widening->model->schema.columns[field];
    const Expr *expr =
        column_default((ExprBuilder){&engine->scratch, &engine->error}, column, widening->now_ns);
    if (expr != NULL && expr->is_volatile) {
        error_set(&engine->error, SQLSTATE_NOT_SUPPORTED,
                  "the rows that are there cannot be given a volatile DEFAULT for \"%s\"",
                  column->name);
        return error_hint(&engine->error, "add the column without it, and then UPDATE the rows");
    }
    Value value;
    return expr != NULL && expr_evaluate_constant(expr, &engine->scratch, &value, &engine->error) &&
           vector_of_constant(vector, column->type, &value, count, &engine->scratch);
}

/* Only the new ones are computed: an old one may hold a time that has passed. */
static bool compute_new_fields(const Widening *widening, Vector *fields, const Batch *rows)
{
    const Input *model = widening->model;
    weir *engine = model->engine;
    ExprBuilder builder = {&engine->scratch, &engine->error};
    Batch batch = {rows->count, fields, model->schema.column_count, .weights = rows->weights};
    Evaluation evaluation = {&batch, &engine->scratch,
                             .failures = failure_handler_that_stops(&engine->error)};
    for (size_t i = widening->input->schema.column_count; i < model->schema.column_count; i++) {
        Column column = model->schema.columns[i];
        column.default_value = column.computed;
        const Expr *computed = column_default(builder, &column, widening->now_ns);
        Vector values;
        if (computed != NULL && computed->is_volatile) {
            return error_set(&engine->error, SQLSTATE_NOT_SUPPORTED,
                             "the rows that are there cannot be given a volatile \"%s\"",
                             column.name);
        }
        if (column.computed != NULL) {
            if (computed == NULL || !expr_evaluate(&evaluation, computed, &values)) {
                return false;
            }
            fields[i] = values;
        }
    }
    return true;
}

static bool check_nulls(const Widening *widening, const Vector *fields, const Batch *rows)
{
    const InputSchema *schema = &widening->model->schema;
    Error *error = &widening->input->engine->error;
    for (size_t i = widening->input->schema.column_count; i < schema->column_count; i++) {
        for (size_t row = 0; schema->columns[i].is_not_null && row < rows->count; row++) {
            if (vector_is_null(&fields[i], row) && batch_weight(rows, row) > 0) {
                error_set(error, SQLSTATE_NOT_NULL_VIOLATION,
                          "column \"%s\" is NOT NULL, but the rows that are there have no value",
                          schema->columns[i].name);
                return error_hint(error, "give it a DEFAULT");
            }
        }
    }
    return true;
}

static bool widen_rows(void *context, const Batch *rows)
{
    const Widening *widening = context;
    const Input *input = widening->input;
    Arena *scratch = &input->engine->scratch;
    size_t old_count = input->schema.column_count;
    size_t new_count = widening->model->schema.column_count;
    size_t added = new_count - old_count;
    const Vector *old_fields = table_fields_of(input, rows, scratch);
    Vector *fields = arena_allocate(scratch, new_count * sizeof *fields);
    Vector *columns = arena_allocate(scratch, (rows->column_count + added) * sizeof *columns);
    bool is_done = old_fields != NULL && fields != NULL && columns != NULL;
    for (size_t i = 0; is_done && i < new_count; i++) {
        fields[i] = i < old_count ? old_fields[i] : (Vector){0};
        is_done = i < old_count || fill_new_field(widening, i, rows->count, &fields[i]);
    }
    if (!is_done || !compute_new_fields(widening, fields, rows) ||
        !check_nulls(widening, fields, rows)) {
        return false;
    }
    size_t gap = widening->model->positions[old_count];
    memcpy(columns, rows->columns, gap * sizeof *columns);
    memcpy(columns + gap, fields + old_count, added * sizeof *columns);
    memcpy(columns + gap + added, rows->columns + gap,
           (rows->column_count - gap) * sizeof *columns);
    Batch wide = {rows->count, columns, rows->column_count + added, rows->times, rows->weights};
    return widening->output.visit(widening->output.context, &wide);
}

static bool push_to_queue(void *context, const Batch *rows)
{
    return row_queue_push(context, rows);
}

static bool widen_queue(Widening widening, RowQueue *old, RowQueue *wide)
{
    weir *engine = widening.input->engine;
    wide->head = old->head;
    wide->end = old->head;
    widening.output = (BatchVisitor){push_to_queue, wide};
    return row_queue_visit_from(old, old->head, engine->settings.batch_rows,
                                (BatchVisitor){widen_rows, &widening}, &engine->scratch);
}

static bool add_to_table(void *context, const Batch *rows)
{
    Input *model = context;
    return table_store_add(&model->table, rows, &model->engine->scratch);
}

/* A reader's rows that wait for their time, in containers of the wider type. */
typedef struct HeldRows {
    RowQueue unstamped;
    Netter early;
} HeldRows;

typedef struct Netting {
    Netter *netter;
    Arena *scratch;
} Netting;

static bool add_to_netter(void *context, const Batch *rows)
{
    const Netting *netting = context;
    return netter_add(netting->netter, rows, netting->scratch);
}

static bool widen_held_rows(Widening widening, Reader *reader, HeldRows *held)
{
    weir *engine = widening.input->engine;
    RowType type = widening.model->released_type;
    row_queue_init(&held->unstamped, type, reader->unstamped.memory);
    netter_init(&held->early, type, (SortOrder){0}, reader->input->hasher,
                engine->settings.batch_rows, reader->unstamped.memory);
    bool is_done = widen_queue(widening, &reader->unstamped, &held->unstamped);
    widening.output = (BatchVisitor){add_to_netter, &(Netting){&held->early, &engine->scratch}};
    return is_done &&
           netter_read(&reader->early, 0, (BatchVisitor){widen_rows, &widening}, &engine->scratch);
}

/* Into the model's containers, so that a row that does not fit leaves the input as it was. */
static bool rehearse(Widening widening, HeldRows *held, size_t *held_count)
{
    Input *input = widening.input;
    Input *model = widening.model;
    weir *engine = input->engine;
    bool is_done = reorder_sort(&input->reorder, &engine->scratch) &&
                   widen_queue(widening, &input->backlog, &model->backlog) &&
                   widen_queue(widening, &input->reorder.in_order, &model->reorder.in_order);
    for (Reader *reader = input->readers; is_done && reader != NULL; reader = reader->next) {
        is_done = widen_held_rows(widening, reader, &held[(*held_count)++]);
    }
    widening.output = (BatchVisitor){add_to_table, model};
    return is_done && (!input->schema.is_table ||
                       table_store_visit(&input->table, engine->settings.batch_rows,
                                         (BatchVisitor){widen_rows, &widening}, &engine->scratch));
}

static bool move_to_table(void *context, const Batch *rows)
{
    Input *input = context;
    return table_store_add(&input->table, rows, &input->engine->scratch);
}

static bool move_queue(RowQueue *from, RowQueue *to, Arena *scratch)
{
    to->head = from->head;
    to->end = from->head;
    return row_queue_visit(from, (BatchVisitor){push_to_queue, to}, scratch);
}

/* The new columns' expressions and types are in the model's arena. */
static bool take_definition(Input *input, Input *model)
{
    if (!arena_append(&input->arena, &input->added_arenas, &input->added_arena_count, &model->arena,
                      sizeof model->arena)) {
        return false;
    }
    arena_init(&model->arena, &input->engine->memory);
    input->schema.columns = model->schema.columns;
    input->schema.column_count = model->schema.column_count;
    input->schema.time_column = model->schema.time_column;
    input->is_wanted = model->is_wanted;
    memset(input->is_wanted, true, input_field_count(model));
    input->feeds_computed = model->feeds_computed;
    input->positions = model->positions;
    input->released_type = model->released_type;
    input->table_version++;
    input->saved_backlog = (Saved){0};
    return true;
}

static bool take_over(Input *input, Input *model, HeldRows *held)
{
    weir *engine = input->engine;
    Time highest = input->reorder.highest;
    if (!take_definition(input, model)) {
        return false;
    }
    for (Reader *reader = input->readers; reader != NULL; reader = reader->next, held++) {
        HeldRows old = {reader->unstamped, reader->early};
        reader->unstamped = held->unstamped;
        reader->early = held->early;
        *held = old;
    }
    row_queue_release(&input->backlog);
    row_queue_init(&input->backlog, input->released_type, &input->backlog_memory);
    reorder_release(&input->reorder);
    table_store_release(&input->table);
    bool is_done = reorder_init(&input->reorder, model->reorder.in_order.type,
                                engine->settings.batch_rows, &input->memory) &&
                   move_queue(&model->backlog, &input->backlog, &engine->scratch) &&
                   move_queue(&model->reorder.in_order, &input->reorder.in_order, &engine->scratch);
    input->reorder.highest = highest;
    return is_done && (!input->schema.is_table ||
                       (input_init_store(input, &input->table, &input->memory) &&
                        table_store_visit(&model->table, engine->settings.batch_rows,
                                          (BatchVisitor){move_to_table, input}, &engine->scratch) &&
                        input_rebuild_indexes(input)));
}

bool input_widen(Input *input, Input *model)
{
    weir *engine = input->engine;
    size_t reader_count = 0;
    for (const Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        reader_count++;
    }
    HeldRows *held = memory_allocate_zeroed(&engine->memory, reader_count + 1, sizeof *held);
    size_t held_count = 0;
    Widening widening = {input, model, .now_ns = sequencer_read_clock(&engine->sequencer)};
    bool is_done = held != NULL && input_open_whole(model) && rehearse(widening, held, &held_count);
    if (is_done && !take_over(input, model, held)) {
        engine_fail(engine, ENGINE_BROKEN);
        is_done = engine_refuse_input(engine);
    }
    for (size_t i = 0; i < held_count; i++) {
        row_queue_release(&held[i].unstamped);
        netter_release(&held[i].early);
    }
    memory_free(held);
    return is_done;
}
