/* Functions that make JSONB from values, and from the items of other JSONB. */
#include "expr/functions/element_set.h"
#include "expr/functions/nested.h"

static bool append_argument(Buffer *buffer, const Call *call, size_t argument, size_t row)
{
    Value value = value_at(call, argument, row);
    return jsonb_append_value(buffer, call->arguments[argument].type, &value);
}

static bool convert_row(Call *call, size_t row, Buffer *buffer)
{
    return append_argument(buffer, call, 0, row) ? put_buffer(call, row, buffer)
                                                 : fail_too_deep(call, row);
}

static bool convert(Call *call)
{
    return each_row_with_buffer(call, convert_row);
}

static bool refine_array(Resolution *resolution)
{
    return resolution_unify_elements(resolution, 0, 1);
}

static bool build_array_row(Call *call, size_t row, Buffer *buffer)
{
    jsonb_open(buffer, JSONB_ARRAY);
    for (size_t i = 0; i < call->argument_count; i++) {
        append_argument(buffer, call, i, row);
    }
    return put_closed(call, row, buffer);
}

static bool build_array(Call *call)
{
    return each_row_with_buffer(call, build_array_row);
}

static bool build_object_row(Call *call, size_t row, Buffer *buffer)
{
    jsonb_open(buffer, JSONB_OBJECT);
    for (size_t i = 0; i < call->argument_count; i += 2) {
        Value key = value_at(call, i, row);
        if (key.is_null) {
            return call_fail(call, row, SQLSTATE_INVALID_PARAMETER,
                             "argument %zu: key must not be null", i + 1);
        }
        jsonb_append_value_as_key(buffer, call->arguments[i].type, &key);
        append_argument(buffer, call, i + 1, row);
    }
    return put_closed(call, row, buffer);
}

static bool build_object(Call *call)
{
    return each_row_with_buffer(call, build_object_row);
}

static bool refine_pairs(Resolution *resolution)
{
    if (resolution->count % 2 != 0) {
        error_set(resolution->error, SQLSTATE_INVALID_PARAMETER,
                  "%s needs an even number of arguments", resolution->function->name);
        return error_hint(resolution->error, "give keys and values in turn");
    }
    for (size_t i = 0; i < resolution->count; i += 2) {
        if (type_is_nested(resolution->arguments[i].type)) {
            error_set(resolution->error, SQLSTATE_INVALID_PARAMETER, "a key cannot be of type %s",
                      type_name(resolution->arguments[i].type).text);
            return error_hint(resolution->error, "use ->> or CAST to make it text");
        }
    }
    return true;
}

/* Two objects are merged. Otherwise whatever is not an array counts as an array of itself. */
static bool join_row(Call *call, size_t row, Buffer *buffer)
{
    bool are_objects = jsonb_tag(jsonb_at(call, 0, row)) == JSONB_OBJECT &&
                       jsonb_tag(jsonb_at(call, 1, row)) == JSONB_OBJECT;
    JsonbTag container = are_objects ? JSONB_OBJECT : JSONB_ARRAY;
    jsonb_open(buffer, container);
    for (size_t i = 0; i < 2; i++) {
        Text value = text_at(call, i, row);
        if (jsonb_tag(value.bytes) == container) {
            size_t opening = (size_t)(jsonb_next_token(value.bytes) - value.bytes);
            value = text_from(text_until(value, value.length - 1), opening);
        }
        buffer_append(buffer, value.bytes, value.length);
    }
    return put_closed(call, row, buffer);
}

static bool join(Call *call)
{
    return each_row_with_buffer(call, join_row);
}

/* Which items of a container are left out: the one at `place`, and those that `names` has. */
typedef struct Removal {
    const char *place;
    ElementSet names; /* of members, and of elements that are strings */
} Removal;

static bool is_removed(const char *item, const Removal *removal)
{
    if (jsonb_tag(item) != JSONB_KEY && jsonb_tag(item) != JSONB_STRING) {
        return item == removal->place;
    }
    const char *characters = jsonb_characters(item);
    Datum name = {.string = string_of(characters, strlen(characters))};
    return item == removal->place || element_set_has(&removal->names, &name);
}

static bool put_without(Call *call, size_t row, Buffer *buffer, const Removal *removal)
{
    const char *value = jsonb_at(call, 0, row);
    if (!jsonb_is_container(value)) {
        return call_fail(call, row, SQLSTATE_INVALID_PARAMETER, "cannot delete from a jsonb %s",
                         jsonb_type_name(value));
    }
    jsonb_open(buffer, jsonb_tag(value));
    for (const char *item = jsonb_next_token(value); !jsonb_is_end(item);) {
        const char *end = jsonb_skip(jsonb_tag(item) == JSONB_KEY ? jsonb_next_token(item) : item);
        if (!is_removed(item, removal)) {
            buffer_append(buffer, item, (size_t)(end - item));
        }
        item = end;
    }
    return put_closed(call, row, buffer);
}

static bool remove_name_row(Call *call, size_t row, Buffer *buffer)
{
    Value name = value_at(call, 1, row);
    Removal removal = {.names = {.type = type_of(TYPE_TEXT), .sorted = &name.as, .count = 1}};
    return put_without(call, row, buffer, &removal);
}

static bool remove_name(Call *call)
{
    return each_row_with_buffer(call, remove_name_row);
}

static bool remove_names_row(Call *call, size_t row, Buffer *buffer)
{
    Removal removal = {0};
    return element_set_init(&removal.names, array_at(call, 1, row), call->arena) &&
           put_without(call, row, buffer, &removal);
}

static bool remove_names(Call *call)
{
    return each_row_with_buffer(call, remove_names_row);
}

static bool remove_element_row(Call *call, size_t row, Buffer *buffer)
{
    const char *value = jsonb_at(call, 0, row);
    if (jsonb_tag(value) == JSONB_OBJECT) {
        return call_fail(call, row, SQLSTATE_INVALID_PARAMETER,
                         "cannot delete from an object by an integer index");
    }
    Removal removal = {.place = jsonb_element(value, integer_at(call, 1, row))};
    return put_without(call, row, buffer, &removal);
}

static bool remove_element(Call *call)
{
    return each_row_with_buffer(call, remove_element_row);
}

/* Returns the end of the value. */
static const char *append_without_nulls(Buffer *buffer, const char *value)
{
    const char *next = jsonb_next_token(value);
    if (!jsonb_is_container(value)) {
        buffer_append(buffer, value, (size_t)(next - value));
        return next;
    }
    size_t start = jsonb_open(buffer, jsonb_tag(value));
    while (!jsonb_is_end(next)) {
        const char *after = jsonb_next_token(next);
        bool is_null_member = jsonb_tag(next) == JSONB_KEY && jsonb_tag(after) == JSONB_NULL;
        next = is_null_member ? jsonb_next_token(after) : append_without_nulls(buffer, next);
    }
    jsonb_close(buffer, start);
    return jsonb_next_token(next);
}

static bool strip_nulls_row(Call *call, size_t row, Buffer *buffer)
{
    append_without_nulls(buffer, jsonb_at(call, 0, row));
    return put_buffer(call, row, buffer);
}

static bool strip_nulls(Call *call)
{
    return each_row_with_buffer(call, strip_nulls_row);
}

#define BUILDS (CAN_FAIL | VARIADIC | TAKES_NULLS)

const Signature JSONB_BUILD_SIGNATURES[] = {
    {"to_jsonb", {EVERY}, TYPE_JSONB, convert, CAN_FAIL, NULL},
    {"to_json", {EVERY}, TYPE_JSONB, convert, CAN_FAIL, NULL},
    {"array_to_json", {ARRAY}, TYPE_JSONB, convert, CAN_FAIL, refine_array},
    {"jsonb_build_array", {0}, TYPE_JSONB, build_array, NEVER_FAILS, NULL},
    {"jsonb_build_array", {EVERY}, TYPE_JSONB, build_array, BUILDS, NULL},
    {"json_build_array", {0}, TYPE_JSONB, build_array, NEVER_FAILS, NULL},
    {"json_build_array", {EVERY}, TYPE_JSONB, build_array, BUILDS, NULL},
    {"jsonb_build_object", {0}, TYPE_JSONB, build_object, NEVER_FAILS, NULL},
    {"jsonb_build_object", {EVERY}, TYPE_JSONB, build_object, BUILDS, refine_pairs},
    {"json_build_object", {0}, TYPE_JSONB, build_object, NEVER_FAILS, NULL},
    {"json_build_object", {EVERY}, TYPE_JSONB, build_object, BUILDS, refine_pairs},
    {"||", {JSONB, JSONB}, TYPE_JSONB, join, CAN_FAIL, NULL},
    {"-", {JSONB, TEXT}, TYPE_JSONB, remove_name, CAN_FAIL, NULL},
    {"-", {JSONB, INTEGERS}, TYPE_JSONB, remove_element, CAN_FAIL, NULL},
    {"-", {JSONB, ARRAY}, TYPE_JSONB, remove_names, CAN_FAIL, refine_text_arrays},
    {"jsonb_strip_nulls", {JSONB}, TYPE_JSONB, strip_nulls, NEVER_FAILS, NULL},
    {"json_strip_nulls", {JSONB}, TYPE_JSONB, strip_nulls, NEVER_FAILS, NULL},
    {0},
};
