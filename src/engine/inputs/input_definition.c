/* Making an input: its columns, declared or inferred, its key, and its source. */
#include "engine/inputs/input.h"

#include <strings.h>

#include "data/value_text.h"
#include "engine/target.h"
#include "sql/parser.h"

static bool report_progress(void *context, bool is_inferring, uint64_t done_bytes,
                            uint64_t total_bytes)
{
    const Input *input = context;
    weir *engine = input->engine;
    if (engine->listener.progress != NULL && total_bytes > 0) {
        weir_progress progress = {input->schema.name, is_inferring, done_bytes, total_bytes};
        engine->listener.progress(engine->listener.context, &progress);
    }
    return !is_inferring || !atomic_exchange(&engine->is_interrupted, false);
}

static bool set_late(Input *input, AstName value)
{
    input->time.accepts_late = strcasecmp(value.text, "accept") == 0;
    input->schema.has_loose_time = input->time.accepts_late;
    if (input->time.accepts_late || strcasecmp(value.text, "reject") == 0) {
        return true;
    }
    Error *error = &input->engine->error;
    error_at(error, value.place, SQLSTATE_INVALID_PARAMETER, "\"%s\" is not a value for late",
             excerpt_of(value.text, strlen(value.text)).text);
    return error_hint(error, "use 'accept' or 'reject'");
}

static bool set_max_ahead(Input *input, AstName value)
{
    Error *error = &input->engine->error;
    AstDuration duration;
    if (!sql_parse_duration(value.text, &input->engine->scratch, &duration, error)) {
        return error_locate(error, value.place);
    }
    duration.place = value.place;
    if (duration.kind == AST_DURATION_UNBOUNDED) {
        input->time.max_ahead_ns = TIME_NEVER;
        return true;
    }
    if (!duration_in_ticks(duration, TIME_SYSTEM, &input->time.max_ahead_ns, error)) {
        return false;
    }
    input->time.max_ahead_ns += input->time.max_ahead_ns == 0;
    return true;
}

static bool set_snapshots(Input *input, AstName value)
{
    Error *error = &input->engine->error;
    Datum truth;
    if (value_parse(type_of(TYPE_BOOLEAN), value.text, strlen(value.text), NULL, &truth) !=
        PARSE_OK) {
        error_at(error, value.place, SQLSTATE_INVALID_PARAMETER,
                 "\"%s\" is not a value for snapshots",
                 excerpt_of(value.text, strlen(value.text)).text);
        return error_hint(error, "use true or false");
    }
    input->snapshots.are_taken = truth.integer != 0;
    return true;
}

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

/* Keeps the options that are the input's own, and passes the rest on to its source. */
static bool sort_options(Input *input, const AstCreateInput *definition, SourceConfig *config)
{
    weir *engine = input->engine;
    SourceOption *options =
        arena_allocate(&engine->scratch, definition->option_count * sizeof *options);
    config->options = options;
    for (size_t i = 0; options != NULL && i < definition->option_count; i++) {
        const AstOption *option = &definition->options[i];
        const char *name = option->name.text;
        bool is_taken = true;
        if (strcmp(name, "late") == 0) {
            is_taken = set_late(input, option->value);
        } else if (strcmp(name, "max_ahead") == 0) {
            is_taken = set_max_ahead(input, option->value);
        } else if (strcmp(name, "snapshots") == 0) {
            is_taken = set_snapshots(input, option->value);
        } else if (strcmp(name, "on_overload") == 0) {
            is_taken = error_at(&engine->error, option->name.place, SQLSTATE_NOT_SUPPORTED,
                                "the option %s is not supported yet", name);
        } else {
            options[config->option_count++] =
                (SourceOption){name, option->value.text, option->name.place};
        }
        if (!is_taken) {
            return false;
        }
    }
    return options != NULL;
}

static bool claim_standard_input(Input *input, Place place)
{
    Error *error = &input->engine->error;
    for (const Input *other = input->engine->inputs; other != NULL; other = other->next) {
        if (other->reads_standard_input) {
            error_at(error, place, SQLSTATE_WRONG_STATE, "standard input already feeds \"%s\"",
                     other->schema.name);
            return error_hint(error, "any number of queries can read FROM %s", other->schema.name);
        }
    }
    input->reads_standard_input = true;
    return true;
}

static const Channel *find_shared_channel(const Source *source, const Source *other)
{
    for (size_t i = 0; i < source->channel_count; i++) {
        const Channel *own = &source->channels[i];
        for (size_t j = 0; j < other->channel_count; j++) {
            if (own->device == other->channels[j].device &&
                own->inode == other->channels[j].inode) {
                return own;
            }
        }
    }
    return NULL;
}

/* Two inputs on one pipe would each get only some of its rows. */
static bool claim_channels(const Input *input)
{
    Error *error = &input->engine->error;
    for (const Input *other = input->engine->inputs; other != NULL; other = other->next) {
        bool is_rival = other != input && other->source != NULL && !other->is_closed;
        const Channel *shared = is_rival ? find_shared_channel(input->source, other->source) : NULL;
        if (shared != NULL) {
            const char *quote = other->schema.is_file ? "'" : "";
            error_set(error, SQLSTATE_WRONG_STATE,
                      "\"%s\" can be read only once, and already feeds \"%s\"", shared->name,
                      other->schema.name);
            return error_hint(error, "any number of queries can read FROM %s%s%s", quote,
                              other->schema.name, quote);
        }
    }
    return true;
}

static bool check_path(const PathRules *rules, AstName location, Error *error)
{
    bool is_allowed = path_is_standard_input(location.text)
                          ? path_check_standard(rules, "stdin", error)
                          : path_check(rules, PATH_OF_FILE, location.text, error);
    return is_allowed || error_locate(error, location.place);
}

static bool open_source(Input *input, const AstCreateInput *definition)
{
    weir *engine = input->engine;
    AstName location = definition->source;
    const PathRules *rules = settings_path_rules(&engine->settings, location.place);
    bool is_implicit = input->schema.is_file || strcmp(input->schema.name, "stdin") == 0;
    SourceConfig config = {
        .memory = &engine->memory,
        .locations = &location.text,
        .location_count = 1,
        .directory = path_directory(rules, PATH_OF_FILE),
        .threads = engine->settings.threads,
        .observer = {report_progress, input},
        .operation_rule = is_implicit ? OPERATION_IS_NEEDED : OPERATION_IS_LISTED,
    };
    if (strcmp(location.text, "stdin") == 0) {
        config.locations = engine->stdin_files;
        config.location_count = engine->stdin_file_count;
        config.directory = NULL;
    }
    if (!check_path(rules, location, &engine->error) || !sort_options(input, definition, &config) ||
        (config.location_count == 0 && !claim_standard_input(input, location.place))) {
        return false;
    }
    const char *name = config.location_count == 1 ? config.locations[0] : location.text;
    input->source_name = arena_copy_text(&input->arena, name, strlen(name));
    input->source_mention = arena_allocate_zeroed(&input->arena, 1, sizeof(Error));
    if (input->source_name == NULL || input->source_mention == NULL) {
        return false;
    }
    error_at(input->source_mention, location.place, SQLSTATE_IO_ERROR, "the source is named here");
    input->source = source_open(&config, &engine->error);
    return (input->source != NULL && claim_channels(input) && targets_check_sources(engine)) ||
           error_locate(&engine->error, location.place);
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
        if (strcasecmp(request->names[i], name) == 0) {
            return true;
        }
    }
    return request->name_count == 0;
}

/* As text, 9 is greater than 10, so one stray value must not change a column's type unremarked. */
static void notice_misfit(const Input *input, const InferredField *field)
{
    if (!field->has_values) {
        engine_notice(
            input->engine, "to read it otherwise, declare the columns with CREATE STREAM",
            "column \"%s\" of \"%s\" has no values to tell its type by, and is read as text",
            field->name, input->schema.name);
    }
    if (field->narrower_kind != TYPE_UNKNOWN) {
        engine_notice(input->engine,
                      "to read it otherwise, declare the columns with CREATE STREAM; WITH (null = "
                      "'...') names a mark for missing values",
                      "column \"%s\" of \"%s\" is read as text, because \"%s\" is not of type %s "
                      "as the values before it are",
                      field->name, input->schema.name, field->misfit.text,
                      type_name(type_of(field->narrower_kind)).text);
    }
}

static bool infer_columns(Input *input, const InferenceRequest *request, Place place)
{
    Error *error = &input->engine->error;
    InferredField *fields;
    size_t count;
    if (!input->source->class->infer(input->source, request, &input->arena, &fields, &count,
                                     error)) {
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
        bool might_be_time =
            request->checks_times && type_is_datetime(type_of(fields[i].narrower_kind));
        if (might_be_time || is_requested(request, fields[i].name)) {
            notice_misfit(input, &fields[i]);
        }
        fields[input->schema.column_count] = fields[i];
        if (!add_column(input, fields[i].name, fields[i].type, false)) {
            return false;
        }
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
           input_declare_history(input, definition->retain) &&
           catalog_add_input(&input->engine->catalog, &input->schema);
}

/* An input has a definition in the catalog only to say which functions it depends on. */
static bool note_functions(Input *input, const AstStatement *statement, References functions)
{
    Catalog *catalog = &input->engine->catalog;
    AstObjectKind kind = input->schema.is_table ? AST_OBJECT_TABLE : AST_OBJECT_STREAM;
    Definition *replaced;
    return functions.count == 0 ||
           catalog_put_definition(
               catalog, definition_create(catalog, kind, input->schema.name, statement, functions),
               &replaced);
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
        (definition->source.text != NULL && !open_source(input, definition)) ||
        (definition->column_count == 0 &&
         !infer_columns(input, &request, definition->source.place)) ||
        !finish_definition(input, definition) || !note_functions(input, statement, functions)) {
        return error_locate(&engine->error, statement->name.place);
    }
    input->is_anonymous = false;
    return true;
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
        .checks_all = checks_all || survey->reads_all_columns,
        .checks_times = may_take_time,
        .ignores_order = !may_take_time && engine->settings.time_column == NULL &&
                         surveyed->windowed_column == NULL,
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
    if (!open_source(input, &definition) || !infer_columns(input, &request, surveyed->name.place) ||
        !finish_definition(input, &definition)) {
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
