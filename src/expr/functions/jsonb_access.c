/* Functions that read JSONB: its parts, and what it contains. */
#include "base/loose_name.h"
#include "data/jsonb_text.h"
#include "expr/functions/nested.h"

/* A part of the first argument, or NULL for none, as JSONB or as text: whichever the result is. */
static bool put_part(Call *call, size_t row, const char *part, Buffer *buffer)
{
    if (part == NULL) {
        return call_set_null(call, row);
    }
    if (call->result->type.kind == TYPE_JSONB) {
        return put_written(call, row, part, jsonb_skip(part));
    }
    Value text;
    if (!jsonb_as_text(part, buffer, &text)) {
        return buffer->length > STRING_MAX_BYTES && fail_too_long(call, row);
    }
    return buffer->length > 0 ? put_buffer(call, row, buffer) : put_value(call, row, &text);
}

static bool member_row(Call *call, size_t row, Buffer *buffer)
{
    Text key = text_at(call, 1, row);
    return put_part(call, row, jsonb_member(jsonb_at(call, 0, row), key.bytes, key.length), buffer);
}

static bool member(Call *call)
{
    return each_row_with_buffer(call, member_row);
}

static const char *find_loosely(const char *object, Text name)
{
    for (const char *key = jsonb_next_token(object); !jsonb_is_end(key);
         key = jsonb_skip(jsonb_next_token(key))) {
        const char *characters = jsonb_characters(key);
        if (loose_bytes_match(characters, strlen(characters), name.bytes, name.length)) {
            return jsonb_next_token(key);
        }
    }
    return NULL;
}

/* `document.name` finds a key as a column finds its field, and as there, null is NULL. */
static bool field_row(Call *call, size_t row, Buffer *buffer)
{
    const char *value = jsonb_at(call, 0, row);
    Text name = text_at(call, 1, row);
    const char *part = jsonb_member(value, name.bytes, name.length);
    if (part == NULL && jsonb_tag(value) == JSONB_OBJECT) {
        part = find_loosely(value, name);
    }
    return put_part(call, row, part != NULL && jsonb_tag(part) != JSONB_NULL ? part : NULL, buffer);
}

static bool field(Call *call)
{
    return each_row_with_buffer(call, field_row);
}

/* As in PostgreSQL, a scalar acts here as an array of itself. */
static bool element_row(Call *call, size_t row, Buffer *buffer)
{
    const char *value = jsonb_at(call, 0, row);
    int64_t index = integer_at(call, 1, row);
    bool is_itself = !jsonb_is_container(value) && (index == 0 || index == -1);
    return put_part(call, row, is_itself ? value : jsonb_element(value, index), buffer);
}

static bool element(Call *call)
{
    return each_row_with_buffer(call, element_row);
}

/* `value` may be NULL, for a path that has led nowhere. */
static const char *follow_step(const char *value, Text step)
{
    if (value == NULL) {
        return NULL;
    }
    int64_t index;
    if (jsonb_tag(value) == JSONB_ARRAY && path_step_as_index(step, &index)) {
        return jsonb_element(value, index);
    }
    return jsonb_member(value, step.bytes, step.length);
}

static bool path_row(Call *call, size_t row, Buffer *buffer)
{
    const char *value = jsonb_at(call, 0, row);
    ArrayCursor steps = array_at(call, 1, row);
    while (value != NULL && !array_is_done(&steps)) {
        Value step;
        if (!array_read(&steps, call->arena, &step)) {
            return false;
        }
        value = step.is_null ? NULL : follow_step(value, text_of(&step.as.string));
    }
    return put_part(call, row, value, buffer);
}

static bool path(Call *call)
{
    return each_row_with_buffer(call, path_row);
}

static bool steps_row(Call *call, size_t row, Buffer *buffer)
{
    const char *value = jsonb_at(call, 0, row);
    for (size_t i = 1; i < call->argument_count; i++) {
        value = follow_step(value, text_at(call, i, row));
    }
    return put_part(call, row, value, buffer);
}

static bool steps(Call *call)
{
    return each_row_with_buffer(call, steps_row);
}

static bool refine_subscript(Resolution *resolution)
{
    resolution->arguments[1].type = type_of(TYPE_TEXT);
    return true;
}

static bool is_within(const char *part, const char *whole);

static bool is_within_an_element(const char *part, const char *array)
{
    const char *next = jsonb_next_token(array);
    while (!jsonb_is_end(next) && !is_within(part, next)) {
        next = jsonb_skip(next);
    }
    return !jsonb_is_end(next);
}

static bool is_within(const char *part, const char *whole)
{
    if (jsonb_tag(part) != jsonb_tag(whole)) {
        return false;
    }
    const char *next = jsonb_next_token(part);
    if (!jsonb_is_container(part)) {
        return next - part == jsonb_next_token(whole) - whole &&
               memcmp(part, whole, (size_t)(next - part)) == 0;
    }
    for (; !jsonb_is_end(next); next = jsonb_skip(next)) {
        if (jsonb_tag(next) != JSONB_KEY) {
            if (!is_within_an_element(next, whole)) {
                return false;
            }
            continue;
        }
        const char *key = jsonb_characters(next);
        const char *counterpart = jsonb_member(whole, key, strlen(key));
        next = jsonb_next_token(next);
        if (counterpart == NULL || !is_within(next, counterpart)) {
            return false;
        }
    }
    return true;
}

/* Only at the top does an array contain a bare scalar. */
static bool put_containment(Call *call, size_t row, const char *part, const char *whole)
{
    bool is_bare = jsonb_tag(whole) == JSONB_ARRAY && !jsonb_is_container(part);
    return put_integer(call, row,
                       is_bare ? is_within_an_element(part, whole) : is_within(part, whole));
}

static bool contains_row(Call *call, size_t row)
{
    return put_containment(call, row, jsonb_at(call, 1, row), jsonb_at(call, 0, row));
}

static bool contains(Call *call)
{
    return each_row(call, contains_row);
}

static bool is_contained_row(Call *call, size_t row)
{
    return put_containment(call, row, jsonb_at(call, 0, row), jsonb_at(call, 1, row));
}

static bool is_contained(Call *call)
{
    return each_row(call, is_contained_row);
}

static bool is_string(const char *value, Text wanted)
{
    return jsonb_tag(value) == JSONB_STRING && strlen(jsonb_characters(value)) == wanted.length &&
           memcmp(jsonb_characters(value), wanted.bytes, wanted.length) == 0;
}

/* As a key, as an element, or as the value itself. */
static bool has_string(const char *value, Text wanted)
{
    if (jsonb_tag(value) == JSONB_OBJECT) {
        return jsonb_member(value, wanted.bytes, wanted.length) != NULL;
    }
    if (jsonb_tag(value) != JSONB_ARRAY) {
        return is_string(value, wanted);
    }
    const char *next = jsonb_next_token(value);
    while (!jsonb_is_end(next) && !is_string(next, wanted)) {
        next = jsonb_skip(next);
    }
    return !jsonb_is_end(next);
}

static bool has_key_row(Call *call, size_t row)
{
    return put_integer(call, row, has_string(jsonb_at(call, 0, row), text_at(call, 1, row)));
}

static bool has_key(Call *call)
{
    return each_row(call, has_key_row);
}

static bool put_has_keys(Call *call, size_t row, bool needs_all)
{
    bool answer = needs_all;
    ArrayCursor keys = array_at(call, 1, row);
    while (answer == needs_all && !array_is_done(&keys)) {
        Value key;
        if (!array_read(&keys, call->arena, &key)) {
            return false;
        }
        answer = key.is_null ? answer : has_string(jsonb_at(call, 0, row), text_of(&key.as.string));
    }
    return put_integer(call, row, answer);
}

static bool has_any_key_row(Call *call, size_t row)
{
    return put_has_keys(call, row, false);
}

static bool has_any_key(Call *call)
{
    return each_row(call, has_any_key_row);
}

static bool has_all_keys_row(Call *call, size_t row)
{
    return put_has_keys(call, row, true);
}

static bool has_all_keys(Call *call)
{
    return each_row(call, has_all_keys_row);
}

static bool name_type_row(Call *call, size_t row)
{
    const char *name = jsonb_type_name(jsonb_at(call, 0, row));
    return put_text(call, row, (Text){name, strlen(name)});
}

static bool name_type(Call *call)
{
    return each_row(call, name_type_row);
}

static bool length_row(Call *call, size_t row)
{
    const char *value = jsonb_at(call, 0, row);
    if (jsonb_tag(value) != JSONB_ARRAY) {
        return call_fail(call, row, SQLSTATE_INVALID_PARAMETER,
                         "cannot get the array length of a jsonb %s", jsonb_type_name(value));
    }
    return put_integer(call, row, (int64_t)jsonb_count(value));
}

static bool length(Call *call)
{
    return each_row(call, length_row);
}

static bool pretty_row(Call *call, size_t row, Buffer *buffer)
{
    jsonb_format(buffer, jsonb_at(call, 0, row), JSONB_INDENTED);
    return put_buffer(call, row, buffer);
}

static bool pretty(Call *call)
{
    return each_row_with_buffer(call, pretty_row);
}

const Signature JSONB_ACCESS_SIGNATURES[] = {
    {"->", {JSONB, TEXT}, TYPE_JSONB, member, NEVER_FAILS, NULL},
    {"->", {JSONB, INTEGERS}, TYPE_JSONB, element, NEVER_FAILS, NULL},
    {"->>", {JSONB, TEXT}, TYPE_TEXT, member, CAN_FAIL, NULL},
    {"->>", {JSONB, INTEGERS}, TYPE_TEXT, element, CAN_FAIL, NULL},
    {".", {JSONB, TEXT}, TYPE_JSONB, field, NEVER_FAILS, NULL},
    {".>", {JSONB, TEXT}, TYPE_TEXT, field, CAN_FAIL, NULL},
    {"#>", {JSONB, ARRAY}, TYPE_JSONB, path, NEVER_FAILS, refine_text_arrays},
    {"#>>", {JSONB, ARRAY}, TYPE_TEXT, path, CAN_FAIL, refine_text_arrays},
    {"subscript", {JSONB, TEXT | INTEGERS}, TYPE_JSONB, steps, NEVER_FAILS, refine_subscript},
    {"jsonb_extract_path", {JSONB, TEXT}, TYPE_JSONB, steps, VARIADIC, NULL},
    {"json_extract_path", {JSONB, TEXT}, TYPE_JSONB, steps, VARIADIC, NULL},
    {"jsonb_extract_path_text", {JSONB, TEXT}, TYPE_TEXT, steps, CAN_FAIL | VARIADIC, NULL},
    {"json_extract_path_text", {JSONB, TEXT}, TYPE_TEXT, steps, CAN_FAIL | VARIADIC, NULL},
    {"@>", {JSONB, JSONB}, TYPE_BOOLEAN, contains, NEVER_FAILS, NULL},
    {"<@", {JSONB, JSONB}, TYPE_BOOLEAN, is_contained, NEVER_FAILS, NULL},
    {"?", {JSONB, TEXT}, TYPE_BOOLEAN, has_key, NEVER_FAILS, NULL},
    {"?|", {JSONB, ARRAY}, TYPE_BOOLEAN, has_any_key, NEVER_FAILS, refine_text_arrays},
    {"?&", {JSONB, ARRAY}, TYPE_BOOLEAN, has_all_keys, NEVER_FAILS, refine_text_arrays},
    {"jsonb_typeof", {JSONB}, TYPE_TEXT, name_type, NEVER_FAILS, NULL},
    {"json_typeof", {JSONB}, TYPE_TEXT, name_type, NEVER_FAILS, NULL},
    {"jsonb_array_length", {JSONB}, TYPE_INTEGER, length, CAN_FAIL, NULL},
    {"json_array_length", {JSONB}, TYPE_INTEGER, length, CAN_FAIL, NULL},
    {"jsonb_pretty", {JSONB}, TYPE_TEXT, pretty, CAN_FAIL, NULL},
    {0},
};
