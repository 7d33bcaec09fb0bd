/* Making an input: its columns, declared or inferred, its key, and its source. */
#include "engine/inputs/input.h"

#include <strings.h>

#include "base/loose_name.h"
#include "engine/durable/durable.h"

static bool check_snapshots(const Input *input)
{
    Error *error = &input->engine->error;
    if (!input->snapshots.are_taken ||
        (input->schema.is_table && input->schema.time_kind != TIME_SYSTEM)) {
        return true;
    }
    error_set(error, SQLSTATE_INVALID_DEFINITION, "snapshots are for a table on event time");
    return error_hint(
        error,
        "write CREATE TABLE, and name the column that has each snapshot's time with TIME BY");
}

static bool is_changelog_field(const char *name)
{
    return strcasecmp(name, "_op") == 0 || strcasecmp(name, "_diff") == 0;
}

static bool add_column(Input *input, const char *name, Type type, bool is_not_null)
{
    InputSchema *schema = &input->schema;
    Column column = {arena_copy_text(&input->arena, name, strlen(name)), type, is_not_null,
                     .is_hidden = strcmp(name, "_time") == 0};
    return column.name != NULL && arena_append(&input->arena, &schema->columns,
                                               &schema->column_count, &column, sizeof column);
}

static bool is_requested(const InferenceRequest *request, const char *name)
{
    for (size_t i = 0; i < request->name_count; i++) {
        if (loose_names_match(request->names[i], name)) {
            return true;
        }
    }
    return request->name_count == 0;
}

/* Carrying `_file` costs a little, and all columns are carried into a folder. */
static bool wants_file_column(const Input *input, const InferenceRequest *request)
{
    bool is_named = request->name_count > 0 && is_requested(request, FILE_COLUMN);
    return !input->schema.is_table && (is_named || input->source->has_many_files ||
                                       (request->name_count == 0 && input->engine->folder == NULL));
}

/* A field of that name without values stands for it. */
static bool infer_fields(Input *input, const InferenceRequest *request, InferredField **fields,
                         size_t *count)
{
    Source *source = input->source;
    if (!source->class->infer(source, request, &input->arena, fields, count,
                              &input->engine->error)) {
        return false;
    }
    bool is_wanted = *count > 0 && wants_file_column(input, request);
    for (size_t i = 0; i < *count; i++) {
        is_wanted &= strcasecmp((*fields)[i].name, FILE_COLUMN) != 0;
    }
    if (is_wanted) {
        (*fields)[(*count)++] = (InferredField){.name = FILE_COLUMN, .type = type_of(TYPE_TEXT)};
    }
    return true;
}

/* In recovery they are what they were, whatever has become of the source. */
static bool find_fields(Input *input, const InferenceRequest *request, InferredField **fields,
                        size_t *count)
{
    return replay_inference(input, fields, count) &&
           (*fields != NULL || (infer_fields(input, request, fields, count) &&
                                journal_inference(input, *fields, *count)));
}

static bool infer_columns(Input *input, const InferenceRequest *request, Place place)
{
    Error *error = &input->engine->error;
    InferredField *fields;
    size_t count;
    if (!find_fields(input, request, &fields, &count)) {
        return error_locate(error, place);
    }
    if (count == 0) {
        engine_notice(input->engine, "", "\"%s\" is empty, so it has no columns",
                      input->schema.name);
    }
    input->schema.is_inferred = true;
    input->inferred = fields;
    for (size_t i = 0; i < count; i++) {
        if (input->schema.is_table && is_changelog_field(fields[i].name)) {
            continue;
        }
        InferredField field = fields[i];
        bool matters = (request->checks_times && field.is_nearly_time) || request->reads_all ||
                       is_requested(request, field.name);
        if (matters && field.remark.message != NULL) {
            engine_notice(input->engine, field.remark.hint, "%s", field.remark.message);
        }
        fields[input->schema.column_count] = field;
        bool is_file = i + 1 == count && !field.has_values && strcmp(field.name, FILE_COLUMN) == 0;
        if (is_file ? !input_add_file_column(input)
                    : !add_column(input, field.name, field.type, false)) {
            return false;
        }
        input->schema.columns[input->schema.column_count - 1].epoch_unit_ns = field.epoch_unit_ns;
    }
    return true;
}

static bool check_declared_column(const Input *input, const AstColumn *column, Error *error)
{
    const char *name = column->name.text;
    if (input->schema.column_count == MAX_COLUMNS) {
        error_at(error, column->name.place, SQLSTATE_LIMIT_EXCEEDED,
                 "an input has at most %d columns", MAX_COLUMNS);
        return error_hint(error, "declare only the columns that the queries use");
    }
    if (input_find_column(&input->schema, name) != NO_COLUMN) {
        error_at(error, column->name.place, SQLSTATE_DUPLICATE_COLUMN,
                 "column \"%s\" is declared twice", name);
        return error_hint(error, "give each column its own name");
    }
    if (input->schema.is_table && is_changelog_field(name)) {
        error_at(error, column->name.place, SQLSTATE_INVALID_DEFINITION,
                 "%s says what a record does to a table, and is not one of its columns", name);
        return error_hint(error, "leave it out: it is read wherever the source has it");
    }
    return true;
}

static bool declare_columns(Input *input, const AstCreateInput *definition)
{
    for (size_t i = 0; i < definition->column_count; i++) {
        const AstColumn *column = &definition->columns[i];
        if (!check_declared_column(input, column, &input->engine->error) ||
            !add_column(input, column->name.text, column->type, column->is_not_null)) {
            return false;
        }
    }
    return true;
}

static bool declare_key(Input *input, AstNames key)
{
    InputSchema *schema = &input->schema;
    Error *error = &input->engine->error;
    for (size_t i = 0; i < key.count; i++) {
        size_t field = input_find_column(schema, key.items[i].text);
        bool is_repeated = ids_find((Ids){schema->key, schema->key_count}, field) != NO_COLUMN;
        if (field == NO_COLUMN || schema->columns[field].is_hidden || is_repeated) {
            error_at(error, key.items[i].place,
                     is_repeated ? SQLSTATE_DUPLICATE_COLUMN : SQLSTATE_UNDEFINED_COLUMN,
                     is_repeated ? "column \"%s\" is in the key twice"
                                 : "the key names \"%s\", which is not a column of the row",
                     key.items[i].text);
            return error_hint(error, "list each of the key's columns once");
        }
        Type type = schema->columns[field].type;
        if (type.kind == TYPE_INTERVAL || type.element == TYPE_INTERVAL) {
            error_at(error, key.items[i].place, SQLSTATE_NOT_SUPPORTED,
                     "an interval cannot be part of a primary key");
            return error_hint(
                error,
                "'1 day' and '24 hours' are equal, but not the same; use a number of seconds");
        }
        schema->columns[field].is_not_null = true;
        if (!arena_append(&input->arena, &schema->key, &schema->key_count, &field, sizeof field)) {
            return false;
        }
    }
    return true;
}

static bool finish_definition(Input *input, const AstCreateInput *definition)
{
    input->is_wanted = arena_allocate_zeroed(&input->arena, input_field_count(input), sizeof(bool));
    return input->is_wanted != NULL && declare_key(input, definition->primary_key) &&
           input_declare_time(input, &definition->time) && check_snapshots(input) &&
           input_declare_events(input, definition->events) &&
           input_declare_history(input, definition->retain);
}

/* An input has a definition in the catalog only to say which functions it depends on. */
bool input_note_declaration(Input *input, const AstStatement *statement, References functions)
{
    Catalog *catalog = &input->engine->catalog;
    AstObjectKind kind = input->schema.is_table ? AST_OBJECT_TABLE : AST_OBJECT_STREAM;
    const char *name = input->schema.name;
    Definition *declaration = definition_create(catalog, kind, name, statement, functions);
    Definition *replaced = NULL;
    if (declaration == NULL ||
        (functions.count > 0 &&
         !catalog_put_definition(
             catalog, definition_create(catalog, kind, name, statement, functions), &replaced))) {
        definition_free(declaration);
        return false;
    }
    definition_free(replaced);
    definition_free(input->declaration);
    input->declaration = declaration;
    return true;
}

/*
 * A column that nobody wants would stand in the way of ALTER. What is stored goes by the
 * declaration alone, since recovery has no script, and no file need match.
 */
static bool declare_file_column(Input *input, const AstCreateInput *definition)
{
    if (definition->source.text == NULL || definition->is_table || definition->column_count == 0) {
        return true;
    }
    const Script *script = definition->source.place.script;
    bool may_be_wanted =
        input->source->has_many_files ||
        memmem(script->bytes, script->length, FILE_COLUMN, strlen(FILE_COLUMN)) != NULL;
    bool is_wanted = strpbrk(definition->source.text, "*?[") != NULL ||
                     (may_be_wanted && input->engine->folder == NULL);
    return !is_wanted || input_add_file_column(input);
}

bool input_create_declared(weir *engine, const AstStatement *statement)
{
    const AstCreateInput *definition = &statement->input;
    if (definition->column_count == 0 && definition->source.text == NULL) {
        error_at(&engine->error, statement->name.place, SQLSTATE_INVALID_DEFINITION,
                 "\"%s\" has no columns, and no source to infer them from", statement->name.text);
        return error_hint(&engine->error, "list its columns in parentheses, or add FROM 'file'");
    }
    Input *input = input_create(engine, statement->name.text);
    if (input == NULL) {
        return false;
    }
    input->schema.is_table = definition->is_table;
    References functions = {0};
    InferenceRequest request = {.checks_all = true, .checks_times = true};
    if (!declare_columns(input, definition) ||
        !input_declare_expressions(input, statement, &functions) ||
        (definition->source.text != NULL && !input_open_source(input, definition)) ||
        !declare_file_column(input, definition) ||
        (definition->column_count == 0 &&
         !infer_columns(input, &request, definition->source.place)) ||
        !finish_definition(input, definition) ||
        !catalog_add_input(&engine->catalog, &input->schema) ||
        !input_note_declaration(input, statement, functions)) {
        return error_locate(&engine->error, statement->name.place);
    }
    input->is_anonymous = false;
    return true;
}

Input *input_create_model(weir *engine, const AstStatement *statement, References *functions)
{
    const AstCreateInput *definition = &statement->input;
    Input *model = input_create(engine, statement->name.text);
    if (model == NULL) {
        return NULL;
    }
    model->schema.is_table = definition->is_table;
    bool is_made = declare_columns(model, definition) &&
                   input_declare_expressions(model, statement, functions) &&
                   finish_definition(model, definition);
    return is_made ? model : NULL;
}

static bool request_name(Arena *arena, InferenceRequest *request, const char *name)
{
    return name == NULL ||
           arena_append(arena, &request->names, &request->name_count, &name, sizeof name);
}

Input *input_create_implicit(weir *engine, const SurveyedInput *surveyed, const Survey *survey,
                             bool checks_all)
{
    bool may_take_time = survey->needs_time || survey->reads_clock;
    InferenceRequest request = {
        .checks_all = checks_all || engine->folder != NULL || survey->reads_all_columns,
        .reads_all = survey->reads_all_columns,
        .checks_times = may_take_time || survey->counts_on_order,
        .ignores_order = !may_take_time && !survey->counts_on_order &&
                         engine->settings.time_column == NULL && surveyed->windowed_column == NULL,
    };
    for (size_t i = 0; i < survey->column_count; i++) {
        if (!request_name(&engine->scratch, &request, survey->columns[i])) {
            return NULL;
        }
    }
    Input *input = input_create(engine, surveyed->name.text);
    if (input == NULL || !request_name(&engine->scratch, &request, engine->settings.time_column) ||
        !request_name(&engine->scratch, &request, "_time")) {
        return NULL;
    }
    input->schema.is_file = surveyed->is_file;
    AstCreateInput definition = {.source = surveyed->name};
    if (!input_open_source(input, &definition) ||
        !infer_columns(input, &request, surveyed->name.place) ||
        !finish_definition(input, &definition) ||
        !catalog_add_input(&engine->catalog, &input->schema)) {
        error_locate(&engine->error, surveyed->name.place);
        return NULL;
    }
    return input;
}

Input *input_create_fed(weir *engine, const InputSchema *schema)
{
    Input *input = input_create(engine, schema->name);
    if (input == NULL) {
        return NULL;
    }
    input->schema = *schema;
    input->schema.order = &input->time.watermark;
    return input_open_whole(input) ? input : NULL;
}
