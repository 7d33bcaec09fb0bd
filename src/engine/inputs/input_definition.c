/* Making an input: its columns, declared or inferred, its key, and its source. */
#include "engine/inputs/input.h"

#include <strings.h>

#include "base/loose_name.h"
#include "engine/durable/durable.h"
#include "engine/hosted/hosted.h"

static const SourceColumn FILE_SOURCE_COLUMN = {FILE_COLUMN, TYPE_TEXT};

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
    return !input->schema.is_table && !source_is_remote(input->source) &&
           (is_named || input->source->has_many_files ||
            (request->name_count == 0 && input->engine->folder == NULL));
}

/* A table has only what its watermark needs, unless more is declared. */
static bool wants_source_column(const Input *input, const SourceColumn *known)
{
    return !input->schema.is_table || strcmp(known->name, PARTITION_COLUMN) == 0;
}

static bool add_stand_in(InferredField **fields, size_t *count, SourceColumn known, Arena *arena)
{
    for (size_t i = 0; i < *count; i++) {
        if (strcasecmp((*fields)[i].name, known.name) == 0) {
            return true;
        }
    }
    InferredField *longer = arena_allocate(arena, (*count + 1) * sizeof *longer);
    if (longer == NULL) {
        return false;
    }
    memcpy(longer, *fields, *count * sizeof *longer);
    longer[(*count)++] = (InferredField){.name = known.name, .type = type_of(known.kind)};
    *fields = longer;
    return true;
}

/* A field without values stands for each column that the source knows. */
static bool infer_fields(Input *input, const InferenceRequest *request, InferredField **fields,
                         size_t *count)
{
    Source *source = input->source;
    Arena *arena = &input->arena;
    bool is_done =
        source->class->infer(source, request, arena, fields, count, &input->engine->error) &&
        (*count == 0 || !wants_file_column(input, request) ||
         add_stand_in(fields, count, FILE_SOURCE_COLUMN, arena));
    for (const SourceColumn *known = input->source_columns;
         is_done && known != NULL && known->name != NULL; known++) {
        is_done = !wants_source_column(input, known) || add_stand_in(fields, count, *known, arena);
    }
    return is_done;
}

/*
 * In recovery or in a task they are what they were, whatever has become of the source. Without a
 * request, a remote source is only reached.
 */
static bool find_fields(Input *input, const InferenceRequest *request, InferredField **fields,
                        size_t *count)
{
    Source *source = input->source;
    *count = 0;
    if (!replay_inference(input, fields, count) || !job_recall_inference(input, fields, count)) {
        return false;
    }
    return *fields != NULL ||
           ((!source_is_remote(source) || source->class->reach(source, &input->engine->error)) &&
            (request == NULL || infer_fields(input, request, fields, count)) &&
            journal_inference(input, *fields, *count) &&
            job_note_inference(input, *fields, *count));
}

static const SourceColumn *stands_for(const Input *input, const InferredField *field, bool is_last)
{
    if (field->has_values) {
        return NULL;
    }
    return is_last && strcmp(field->name, FILE_COLUMN) == 0
               ? &FILE_SOURCE_COLUMN
               : input_find_source_column(input, field->name);
}

static bool take_inferred_columns(Input *input, const InferenceRequest *request,
                                  InferredField *fields, size_t count)
{
    if (count == 0 && input->description == NULL) {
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
        const SourceColumn *known = stands_for(input, &field, i + 1 == count);
        if (known != NULL ? !input_add_source_column(input, *known)
                          : !add_column(input, field.name, field.type, false)) {
            return false;
        }
        input->schema.columns[input->schema.column_count - 1].epoch_unit_ns = field.epoch_unit_ns;
    }
    return true;
}

/* Completes the definition from what its source says, if it has one. */
static bool consult_source(Input *input, AstCreateInput *definition,
                           const InferenceRequest *request)
{
    const char *location = definition->source.text;
    bool is_described = location != NULL && source_is_described_at(location);
    bool infers = definition->column_count == 0;
    if (!infers && (location == NULL || uri_scheme_length(location) == 0)) {
        return true;
    }
    InferredField *fields;
    size_t count;
    bool is_done = find_fields(input, infers || is_described ? request : NULL, &fields, &count) &&
                   (!is_described || input_follow_description(input, definition, fields, count)) &&
                   (!infers || take_inferred_columns(input, request, fields, count));
    return is_done || error_locate(&input->engine->error, definition->source.place);
}

/* A key is bytes, which may stand for any type. */
static bool check_source_column(const Input *input, const AstColumn *column, Error *error)
{
    const SourceColumn *known = input_find_source_column(input, column->name.text);
    Type type = known != NULL ? type_of(known->kind) : column->type;
    if (type_equals(type, column->type) || strcmp(column->name.text, "_key") == 0 ||
        (type_is_integer(type) && column->type.kind == TYPE_BIGINT)) {
        return true;
    }
    error_at(error, column->name.place, SQLSTATE_TYPE_MISMATCH, "the source gives %s as %s",
             column->name.text, type_name(type).text);
    return error_hint(error, "declare it with that type, or leave it out");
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
    return check_source_column(input, column, error);
}

static bool declare_columns(Input *input, const AstCreateInput *definition)
{
    const char *location = definition->source.text;
    input->source_columns = location != NULL ? source_columns_at(location) : NULL;
    for (size_t i = 0; i < definition->column_count; i++) {
        const AstColumn *column = &definition->columns[i];
        if (!check_declared_column(input, column, &input->engine->error) ||
            !add_column(input, column->name.text, column->type, column->is_not_null)) {
            return false;
        }
    }
    for (const SourceColumn *known = input->source_columns;
         definition->column_count > 0 && known != NULL && known->name != NULL; known++) {
        if (wants_source_column(input, known) && !input_add_source_column(input, *known)) {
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
    if (definition->source.text == NULL || definition->is_table || definition->column_count == 0 ||
        uri_scheme_length(definition->source.text) > 0) {
        return true;
    }
    const Script *script = definition->source.place.script;
    bool may_be_wanted =
        input->source->has_many_files ||
        memmem(script->bytes, script->length, FILE_COLUMN, strlen(FILE_COLUMN)) != NULL;
    bool is_wanted = strpbrk(definition->source.text, "*?[") != NULL ||
                     (may_be_wanted && input->engine->folder == NULL);
    return !is_wanted || input_add_source_column(input, FILE_SOURCE_COLUMN);
}

bool input_create_declared(weir *engine, const AstStatement *statement)
{
    AstCreateInput completed = statement->input;
    AstCreateInput *definition = &completed;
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
        !declare_file_column(input, definition) || !consult_source(input, definition, &request) ||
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
        .must_resume = engine->folder != NULL,
        .needs_history = surveyed->needs_history,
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
    if (!declare_columns(input, &definition) || !input_open_source(input, &definition) ||
        !consult_source(input, &definition, &request) || !finish_definition(input, &definition) ||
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
