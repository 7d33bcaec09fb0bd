/* Appending rows value by value, with no SQL to parse. */
#include "engine/appender.h"

#include "data/datetime.h"
#include "data/value_text.h"
#include "engine/handles.h"
#include "engine/hosted/hosted.h"
#include "engine/statements/statement.h"
#include "engine/statements/transaction.h"

void appender_free(weir_appender *appender)
{
    weir_appender **link = &appender->engine->appenders;
    while (*link != appender) {
        link = &(*link)->next;
    }
    *link = appender->next;
    appender->input->appender_count--;
    row_buffer_release(&appender->rows);
    arena_release(&appender->strings);
    memory_free(appender->types);
    memory_free(appender->values);
    memory_free(appender->zeros);
    memory_free(appender);
}

/* A computed column takes no value. */
static void skip_computed(weir_appender *appender)
{
    const InputSchema *schema = &appender->input->schema;
    while (appender->value_count < schema->column_count &&
           schema->columns[appender->value_count].computed != NULL) {
        appender->values[appender->value_count++] = value_null();
    }
}

static void begin_row(weir_appender *appender)
{
    appender->value_count = 0;
    appender->is_removal = false;
    appender->unfit = NULL;
    skip_computed(appender);
    appender->first_field = appender->value_count;
}

static weir_appender *appender_create(Input *input)
{
    weir *engine = input->engine;
    size_t count = input->schema.column_count;
    weir_appender *appender = memory_allocate(&engine->memory, sizeof *appender);
    if (appender == NULL) {
        return NULL;
    }
    *appender = (weir_appender){
        .engine = engine,
        .next = engine->appenders,
        .input = input,
        .types = memory_allocate_zeroed(&engine->memory, count, sizeof(Type)),
        .values = memory_allocate_zeroed(&engine->memory, count, sizeof(Value)),
    };
    engine->appenders = appender;
    input->appender_count++;
    row_buffer_init(&appender->rows, (RowType){appender->types, count}, &engine->memory);
    arena_init(&appender->strings, &engine->memory);
    if (appender->types == NULL || appender->values == NULL) {
        appender_free(appender);
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        appender->types[i] = input->schema.columns[i].type;
    }
    begin_row(appender);
    return appender;
}

weir_status weir_appender_open(weir *engine, const char *input, weir_appender **appender)
{
    *appender = NULL;
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    Input *found = input_find(engine, (AstName){.text = input});
    bool takes_values = false;
    for (size_t i = 0; found != NULL && i < found->schema.column_count; i++) {
        takes_values |= found->schema.columns[i].computed == NULL;
    }
    if (found != NULL && !takes_values) {
        error_set(&engine->error, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" has no columns", input);
    } else if (found != NULL) {
        *appender = appender_create(found);
    }
    return engine_leave(engine, *appender != NULL);
}

/* A value of another type is converted as INSERT would convert it. */
static bool convert(weir_appender *appender, Type from, Type to, Value *value)
{
    Error *error = &appender->engine->error;
    ExprBuilder builder = {&appender->strings, error};
    if (from.kind == TYPE_UNKNOWN && !string_keep(&value->as.string, &appender->strings)) {
        return false;
    }
    if (from.kind == TYPE_BYTEA && !row_buffer_keep_string(&appender->rows, &value->as.string)) {
        return false;
    }
    if (value->is_null || type_equals(from, to)) {
        return true;
    }
    if (from.kind == TYPE_UNKNOWN && type_storage(to) != STORAGE_STRING) {
        String text = value->as.string;
        *value = (Value){0};
        ParseResult result = value_parse(to, string_bytes(&text), text.length, NULL, &value->as);
        return result == PARSE_OK ||
               value_parse_error(error, result, to, string_bytes(&text), text.length);
    }
    const Expr *cast =
        expr_cast(builder, expr_constant(builder, from, *value), to, CAST_ASSIGNMENT);
    return cast != NULL && expr_evaluate_constant(cast, builder.arena, value, error);
}

static bool end_row(weir_appender *appender)
{
    return appender->unfit != NULL
               ? unfit_row_report(appender->unfit, appender->input, appender->values)
               : row_buffer_append_row(&appender->rows, appender->values, 0,
                                       appender->is_removal ? -1 : 1);
}

static bool add_value(weir_appender *appender, Type type, Value value)
{
    const InputSchema *schema = &appender->input->schema;
    const Column *column = &schema->columns[appender->value_count];
    Error *error = &appender->engine->error;
    bool is_hosted = appender->engine->job != NULL;
    Value given = value;
    bool is_added = (!value.is_null || is_hosted ||
                     check_null_is_allowed(appender->input, appender->value_count, (Place){0})) &&
                    convert(appender, type, column->type, &value);
    if (!is_added && is_hosted && error_is_set(error)) {
        value = given;
        is_added = unfit_row_note(&appender->unfit, appender->input, appender->value_count, type,
                                  &value, &appender->strings);
    } else if (!is_added) {
        error_detail(error, "the value is for column \"%s\"", column->name);
    }
    appender->values[appender->value_count++] = value;
    skip_computed(appender);
    if (is_added && appender->value_count < schema->column_count) {
        return true;
    }
    is_added = is_added && end_row(appender);
    begin_row(appender);
    arena_clear(&appender->strings);
    return is_added;
}

static weir_status append(weir_appender *appender, Type type, Value value)
{
    weir *engine = appender->engine;
    if (!engine_enter(engine)) {
        return WEIR_ERROR;
    }
    return add_value(appender, type, value) ? engine_leave_untouched(engine)
                                            : engine_leave(engine, false);
}

weir_status weir_append_null(weir_appender *appender)
{
    static const Value null = {.is_null = true};
    return append(appender, type_of(TYPE_UNKNOWN), null);
}

static bool stands_for(Type type, int64_t value)
{
    switch (type.kind) {
    case TYPE_BOOLEAN:
        return value == 0 || value == 1;
    case TYPE_SMALLINT:
        return value == (int16_t)value;
    case TYPE_INTEGER:
        return value == (int32_t)value;
    case TYPE_BIGINT:
        return true;
    case TYPE_DATE:
        return date_is_in_range(value);
    default:
        return type_is_datetime(type) && timestamp_is_in_range(value);
    }
}

weir_status weir_append_int64(weir_appender *appender, int64_t value)
{
    Type type = appender->types[appender->value_count];
    return append(appender, stands_for(type, value) ? type : type_of(TYPE_BIGINT),
                  value_of_integer(value));
}

weir_status weir_append_double(weir_appender *appender, double value)
{
    return append(appender, type_of(TYPE_DOUBLE), value_of_float(value));
}

static weir_status append_string(weir_appender *appender, TypeKind kind, const char *bytes,
                                 size_t length)
{
    if (!engine_check_text_length(appender->engine, length)) {
        begin_row(appender);
        return WEIR_ERROR;
    }
    return append(appender, type_of(kind), value_of_string(bytes, length));
}

weir_status weir_append_text(weir_appender *appender, const char *text, size_t length)
{
    return append_string(appender, TYPE_UNKNOWN, text, length);
}

weir_status weir_append_bytes(weir_appender *appender, const void *bytes, size_t length)
{
    return append_string(appender, TYPE_BYTEA, bytes, length);
}

static bool begin_removal(weir_appender *appender)
{
    const InputSchema *schema = &appender->input->schema;
    Error *error = &appender->engine->error;
    if (appender->engine->job == NULL) {
        error_set(error, SQLSTATE_WRONG_STATE, "only a hosted task takes removals by an appender");
        return error_hint(error, "use DELETE");
    }
    if (!schema->is_table) {
        error_set(error, SQLSTATE_WRONG_OBJECT_TYPE, "\"%s\" is a stream, so no row can leave it",
                  schema->name);
        return error_hint(error, "declare it with CREATE TABLE");
    }
    appender->is_removal = appender_check_last_row(appender);
    return appender->is_removal;
}

weir_status weir_append_removal(weir_appender *appender)
{
    weir *engine = appender->engine;
    return engine_enter(engine) ? engine_leave(engine, begin_removal(appender)) : WEIR_ERROR;
}

bool appender_check_last_row(weir_appender *appender)
{
    Error *error = &appender->engine->error;
    if (appender->value_count <= appender->first_field) {
        return true;
    }
    error_set(error, SQLSTATE_WRONG_STATE, "the last row has only %zu of its %zu values",
              appender->value_count, appender->input->schema.column_count);
    return error_hint(error, "append the rest, then commit again");
}

bool appender_check_input(weir_appender *appender)
{
    weir *engine = appender->engine;
    const char *name = appender->input->schema.name;
    if (appender->input->is_anonymous) {
        return error_set(&engine->error, SQLSTATE_UNDEFINED_TABLE, "\"%s\" has been dropped", name);
    }
    return transaction_check(engine) && input_find(engine, (AstName){.text = name}) != NULL;
}

bool appender_insert(weir_appender *appender, Batch rows)
{
    if (appender->engine->job != NULL) {
        return task_feed(appender->input, &rows);
    }
    return complete_rows(appender->input, (Vector *)rows.columns, rows.count, false, (Place){0},
                         &appender->strings) &&
           insert_rows(appender->input, &rows, (Place){0});
}

bool appender_end_commit(weir_appender *appender, bool is_done)
{
    transaction_note_outcome(appender->engine, is_done);
    arena_clear(&appender->strings);
    row_buffer_clear(&appender->rows);
    return is_done && sequencer_publish(appender->engine);
}

static bool commit(weir_appender *appender)
{
    if (!appender_check_last_row(appender)) {
        return false;
    }
    bool is_done = appender_check_input(appender) &&
                   appender_insert(appender, row_buffer_view(&appender->rows, 0));
    return appender_end_commit(appender, is_done);
}

weir_status weir_appender_commit(weir_appender *appender)
{
    return engine_enter(appender->engine) ? engine_leave(appender->engine, commit(appender))
                                          : WEIR_ERROR;
}

void weir_appender_close(weir_appender *appender)
{
    if (appender != NULL && engine_enter(appender->engine)) {
        weir *engine = appender->engine;
        appender_free(appender);
        engine_leave(engine, true);
    }
}
