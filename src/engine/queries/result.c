#include "engine/queries/result.h"

#include "base/vectorised.h"
#include "engine/watch/watch.h"
#include "format/copy/writer.h"
#include "format/writer.h"

static const TextStyle PLAIN_STYLE = {.separator = ',', .has_header = true};

static bool add_column(weir_result *result, const char *name, Type type)
{
    result->types[result->column_count] = type;
    result->names[result->column_count] = arena_copy_text(&result->arena, name, strlen(name));
    return result->names[result->column_count++] != NULL;
}

static bool add_columns(weir_result *result, const ResultShape *shape)
{
    size_t most = shape->named_count + 2;
    result->names = arena_allocate(&result->arena, most * sizeof *result->names);
    result->types = arena_allocate(&result->arena, most * sizeof *result->types);
    if (result->names == NULL || result->types == NULL ||
        (shape->shows_time && !add_column(result, "_time", time_kind_type(shape->clock))) ||
        (shape->kind == WEIR_RESULT_CHANGES &&
         !add_column(result, "_diff", type_of(TYPE_BIGINT)))) {
        return false;
    }
    result->prefix_count = result->column_count;
    for (size_t i = 0; i < shape->named_count; i++) {
        if (!add_column(result, shape->names[i], shape->type.types[i])) {
            return false;
        }
    }
    if (!result->style.has_header) {
        result->csv_header = "";
        return true;
    }
    write_separated_header(&result->text, result->names, result->column_count,
                           result->style.separator);
    if (!result->text.failed) {
        result->csv_header =
            arena_copy_text(&result->arena, result->text.bytes, result->text.length);
    }
    return result->csv_header != NULL;
}

weir_result *result_create(weir *engine, const ResultShape *shape, const weir_handler *handler)
{
    weir_result *result = memory_allocate(&engine->memory, sizeof *result);
    if (result == NULL) {
        return NULL;
    }
    *result = (weir_result){
        .engine = engine,
        .kind = shape->kind,
        .clock = shape->clock,
        .is_continuous = shape->is_continuous,
        .is_live = shape->is_live,
        .is_sent = shape->target_style != NULL,
        .style = shape->target_style != NULL ? *shape->target_style : PLAIN_STYLE,
        .handler = handler != NULL ? *handler : (weir_handler){0},
        .holders = 1,
    };
    arena_init(&result->arena, &engine->memory);
    buffer_init(&result->text, &engine->memory);
    if (!add_columns(result, shape)) {
        result_release(result);
        return NULL;
    }
    return result;
}

void result_release(weir_result *result)
{
    if (result != NULL && --result->holders == 0) {
        if (result->release_data != NULL) {
            result->release_data(result->data);
        }
        arena_release(&result->arena);
        buffer_release(&result->text);
        memory_free(result);
    }
}

void result_write_lines(const weir_result *result, weir_format format, const Vector *columns,
                        size_t count, Buffer *lines)
{
    if (format == WEIR_CSV && result->copy_style != NULL) {
        copy_write_rows(lines, result->copy_style, columns, 0, count);
    } else if (format == WEIR_CSV) {
        write_separated_rows(lines, columns, result->column_count, count, result->style.separator);
    } else {
        write_json_rows(lines, result->names, columns, result->column_count, count);
    }
}

static bool after_callback(weir_result *result, bool goes_on)
{
    result->is_refused = !goes_on && !result->has_failed;
    return goes_on;
}

bool result_open(weir_result *result)
{
    const weir_handler *handler = &result->handler;
    result->is_open = true;
    return handler->open == NULL || after_callback(result, handler->open(handler->context, result));
}

void result_close(weir_result *result)
{
    const weir_handler *handler = &result->handler;
    bool was_open = result->is_open;
    result->is_open = false;
    if (was_open && handler->close != NULL) {
        handler->close(handler->context, result);
    }
}

/* Passes rows on to a function of the application. */
typedef struct Presenter {
    weir_result *result;
    bool (*visit)(void *context, weir_rows *rows);
    void *context;
    bool is_refused;
} Presenter;

static bool time_column(const weir_result *result, const Batch *batch, Vector *column)
{
    Expr time = {.kind = EXPR_TIME,
                 .type = result->types[0],
                 .ticks_per_unit = time_kind_ticks_per_unit(result->clock)};
    Evaluation evaluation = {.batch = batch, .arena = &result->engine->scratch};
    return expr_evaluate(&evaluation, &time, column);
}

static bool present_piece(void *context, const Batch *batch)
{
    Presenter *presenter = context;
    weir_result *result = presenter->result;
    Arena *scratch = &result->engine->scratch;
    size_t prefix = result->prefix_count;
    Vector *columns = arena_allocate(scratch, result->column_count * sizeof *columns);
    if (columns == NULL || (prefix > 0 && !time_column(result, batch, &columns[0]))) {
        return false;
    }
    if (result->kind == WEIR_RESULT_CHANGES) {
        const int64_t *weights = series_expand(batch->weights, batch->count, scratch);
        columns[1] = (Vector){.type = result->types[1], .values = (int64_t *)weights};
        if (weights == NULL) {
            return false;
        }
    }
    for (size_t i = prefix; i < result->column_count; i++) {
        columns[i] = batch->columns[i - prefix];
    }
    weir_rows rows = {result, batch->count, columns};
    presenter->is_refused = !presenter->visit(presenter->context, &rows);
    return !presenter->is_refused;
}

static bool has_only_single_rows(const Batch *batch)
{
    bool are_single = true;
    for (size_t row = 0; row < batch->count; row++) {
        are_single &= batch_weight(batch, row) == 1;
    }
    return are_single;
}

/* Only changes have a column for the weight. Elsewhere a row is repeated. */
static bool present(void *context, const Batch *batch)
{
    Presenter *presenter = context;
    weir *engine = presenter->result->engine;
    size_t piece_rows = engine->settings.batch_rows;
    if (batch->count <= piece_rows &&
        (presenter->result->kind == WEIR_RESULT_CHANGES || has_only_single_rows(batch))) {
        return present_piece(presenter, batch);
    }
    uint32_t *rows = arena_allocate(&engine->scratch, piece_rows * sizeof *rows);
    BatchVisitor visitor = {present_piece, presenter};
    size_t count = 0;
    size_t pieces = 0;
    for (size_t row = 0; rows != NULL && row < batch->count; row++) {
        int64_t copies =
            presenter->result->kind == WEIR_RESULT_CHANGES ? 1 : batch_weight(batch, row);
        for (; copies > 0; copies--) {
            rows[count++] = (uint32_t)row;
            if (count < piece_rows) {
                continue;
            }
            presenter->result->is_cut_off =
                ++pieces > LONG_RUN_BATCHES && atomic_load(&engine->is_interrupted);
            if (presenter->result->is_cut_off ||
                !batch_visit_rows(batch, rows, count, count, visitor, &engine->scratch)) {
                return false;
            }
            count = 0;
        }
    }
    return rows != NULL &&
           batch_visit_rows(batch, rows, count, piece_rows, visitor, &engine->scratch);
}

static bool call_handler(void *context, weir_rows *rows)
{
    weir_result *result = context;
    const weir_handler *handler = &result->handler;
    return handler->rows == NULL ||
           after_callback(result, handler->rows(handler->context, result, rows));
}

VECTORISED static uint64_t count_copies(Series weights, size_t row_count)
{
    if (weights.each == NULL) {
        return row_count * (uint64_t)(weights.all < 0 ? -weights.all : weights.all);
    }
    uint64_t count = 0;
    for (size_t row = 0; row < row_count; row++) {
        count += (uint64_t)(weights.each[row] < 0 ? -weights.each[row] : weights.each[row]);
    }
    return count;
}

bool result_present(weir_result *result, const Batch *batch)
{
    Presenter presenter = {.result = result, .visit = call_handler, .context = result};
    return batch->count == 0 || present(&presenter, batch);
}

static bool count_and_present(void *context, const Batch *batch)
{
    weir_result *result = context;
    result->row_count += count_copies(batch->weights, batch->count);
    if (result->kind == WEIR_RESULT_COUNT || batch->count == 0) {
        return true;
    }
    return result->watch != NULL ? watch_accept(result->watch, batch)
                                 : result_present(result, batch);
}

bool result_deliver(weir_result *result, const Batch *batch)
{
    if (result->contents == NULL) {
        return count_and_present(result, batch);
    }
    Batch timeless = *batch;
    timeless.times = (Series){0};
    return netter_add(result->contents, &timeless, &result->engine->scratch);
}

bool result_deliver_contents(weir_result *result)
{
    return result->contents == NULL ||
           netter_read(result->contents, 0, (BatchVisitor){count_and_present, result},
                       &result->engine->scratch);
}

bool result_answer(weir *engine, const ResultShape *shape, const weir_handler *handler,
                   const Batch *rows)
{
    weir_result *result = result_create(engine, shape, handler);
    if (result == NULL) {
        return false;
    }
    bool is_done = (result_open(result) && result_deliver(result, rows)) || result->is_refused;
    bool is_cut_off = result->is_cut_off;
    result_close(result);
    result_release(result);
    return is_cut_off ? engine_check_interrupt(engine) : is_done;
}

weir_status weir_result_read(weir_result *result, bool (*visit)(void *context, weir_rows *rows),
                             void *context)
{
    weir *engine = result->engine;
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    if (result->contents == NULL) {
        return engine_leave(engine,
                            error_set(&engine->error, SQLSTATE_WRONG_STATE,
                                      "only a running query that keeps its contents can be read"));
    }
    Presenter presenter = {.result = result, .visit = visit, .context = context};
    bool is_done =
        netter_read(result->contents, 0, (BatchVisitor){present, &presenter}, &engine->scratch);
    if (result->is_cut_off) {
        result->is_cut_off = false;
        return engine_leave(engine, engine_check_interrupt(engine));
    }
    return engine_leave(engine, is_done || presenter.is_refused);
}
