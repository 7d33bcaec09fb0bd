/* An input whose source's peer says what the columns, the key and the time are. */
#include "engine/inputs/input.h"

#include "base/loose_name.h"

typedef struct Description {
    const InferredField *fields;
    size_t count;
} Description;

static bool is_relation(Description description)
{
    return description.count > 0 &&
           strcmp(description.fields[description.count - 1].name, "_diff") == 0;
}

/* The name that the definition has for a field, or NULL if it leaves that out. */
static const char *own_name(const AstCreateInput *definition, const InferredField *field)
{
    if (definition->column_count == 0) {
        return field->name;
    }
    for (size_t i = 0; i < definition->column_count; i++) {
        const AstColumn *column = &definition->columns[i];
        if (column->computed == NULL && loose_names_match(column->name.text, field->name)) {
            return column->name.text;
        }
    }
    return NULL;
}

static bool check_declared(const AstColumn *column, Description description, Error *error)
{
    NameList names = {0};
    for (size_t i = 0; i < description.count; i++) {
        const char *name = description.fields[i].name;
        if (column->computed != NULL || loose_names_match(column->name.text, name)) {
            return true;
        }
        if (strcmp(name, "_diff") != 0) {
            name_list_add(&names, name);
        }
    }
    error_at(error, column->name.place, SQLSTATE_UNDEFINED_COLUMN,
             "the source has no column \"%s\"", column->name.text);
    return error_hint(error, "its columns: %s", names.text);
}

static bool has_same_names(AstNames left, AstNames right)
{
    size_t shared_count = 0;
    for (size_t i = 0; i < left.count; i++) {
        for (size_t j = 0; j < right.count; j++) {
            shared_count += loose_names_match(left.items[i].text, right.items[j].text);
        }
    }
    return shared_count == left.count && shared_count == right.count;
}

/* A removal may come as just the source's key, so no other will do. */
static bool follow_key(Input *input, AstCreateInput *definition, Description description)
{
    Error *error = &input->engine->error;
    AstNames key = {0};
    NameList names = {0};
    for (size_t i = 0; i < description.count; i++) {
        const InferredField *field = &description.fields[i];
        if (!field->is_key) {
            continue;
        }
        AstName name = {own_name(definition, field), definition->source.place};
        if (name.text == NULL) {
            error_set(error, SQLSTATE_INVALID_DEFINITION,
                      "the source finds its rows by \"%s\", which is not declared", field->name);
            return error_hint(error, "declare that column too");
        }
        name_list_add(&names, name.text);
        if (!arena_append(&input->engine->scratch, &key.items, &key.count, &name, sizeof name)) {
            return false;
        }
    }
    if (key.count == 0 || definition->primary_key.count == 0) {
        definition->primary_key = key.count > 0 ? key : definition->primary_key;
        return true;
    }
    if (has_same_names(key, definition->primary_key)) {
        return true;
    }
    error_at(error, definition->primary_key.items[0].place, SQLSTATE_INVALID_DEFINITION,
             "the source's key is (%s)", names.text);
    return error_hint(error, "declare that key, or none");
}

static bool has_disorder(const AstTime *time)
{
    return time->lateness.kind != AST_DURATION_ABSENT || time->has_slack || time->per.count > 0;
}

static bool add_time_column(Input *input, Type type)
{
    InputSchema *schema = &input->schema;
    Column column = {"_time", type, .is_hidden = true};
    bool *feeds = arena_allocate_zeroed(&input->arena, schema->column_count + 1, sizeof *feeds);
    if (feeds != NULL && input->feeds_computed != NULL) {
        memcpy(feeds, input->feeds_computed, schema->column_count * sizeof *feeds);
        input->feeds_computed = feeds;
    }
    return feeds != NULL && arena_append(&input->arena, &schema->columns, &schema->column_count,
                                         &column, sizeof column);
}

/* The peer's time is that of one of its columns, or else of the field `_time`. */
static bool follow_time(Input *input, AstCreateInput *definition, const InferredField *field)
{
    AstTime *time = &definition->time;
    const char *name = own_name(definition, field);
    size_t column = name != NULL ? input_find_column(&input->schema, name) : NO_COLUMN;
    bool keeps_type =
        column == NO_COLUMN || input->schema.columns[column].type.kind == field->type.kind;
    name = keeps_type ? name : NULL;
    if (time->column.text != NULL) {
        input->has_peer_time = name != NULL && loose_names_match(time->column.text, name) &&
                               time->unit_ns == field->epoch_unit_ns && !has_disorder(time);
        return true;
    }
    input->has_peer_time = true;
    input->schema.periods = &field->disorder;
    input->schema.period_count = field->disorder > 0;
    time->column = (AstName){name != NULL ? name : "_time", definition->source.place};
    time->unit_ns = name != NULL ? field->epoch_unit_ns : 0;
    Type type = type_of(type_is_integer(field->type) && field->epoch_unit_ns == 0 ? TYPE_BIGINT
                        : field->epoch_unit_ns > 0 || field->type.kind == TYPE_TIMESTAMPTZ
                            ? TYPE_TIMESTAMPTZ
                            : TYPE_TIMESTAMP);
    return name != NULL || input_find_column(&input->schema, "_time") != NO_COLUMN ||
           add_time_column(input, type);
}

/* A row that waits for its time could be neither found by a later change nor cleared. */
static bool check_table_time(const Input *input, const AstCreateInput *definition, bool has_time)
{
    Error *error = &input->engine->error;
    const AstTime *time = &definition->time;
    if (!has_disorder(time) && (!has_time || input->has_peer_time)) {
        return true;
    }
    error_at(error, time->column.place, SQLSTATE_NOT_SUPPORTED,
             has_time ? "the changes of this source have times of their own"
                      : "the changes of this source cannot be put in another order");
    return error_hint(error, has_time ? "leave TIME BY out" : "leave LATENESS, SLACK and PER out");
}

bool input_follow_description(Input *input, AstCreateInput *definition, InferredField *fields,
                              size_t count)
{
    Error *error = &input->engine->error;
    Description description = {fields, count};
    input->description = arena_copy(&input->arena, fields, count * sizeof *fields);
    input->description_count = count;
    input->schema.is_table |= input->schema.is_file && is_relation(description);
    if (is_relation(description) && !input->schema.is_table) {
        error_set(error, SQLSTATE_WRONG_OBJECT_TYPE, "the source is a relation, not a stream");
        return error_hint(error, "write CREATE TABLE; ISTREAM(name) is the stream of its new rows");
    }
    bool is_done = input->description != NULL;
    for (size_t i = 0; is_done && i < definition->column_count; i++) {
        is_done = strcmp(definition->columns[i].name.text, "_time") == 0 ||
                  check_declared(&definition->columns[i], description, error);
    }
    bool has_time = false;
    for (size_t i = 0; is_done && i < count; i++) {
        has_time |= fields[i].is_time;
        is_done = !fields[i].is_time || follow_time(input, definition, &input->description[i]);
    }
    return is_done &&
           (!is_relation(description) || (follow_key(input, definition, description) &&
                                          check_table_time(input, definition, has_time)));
}
