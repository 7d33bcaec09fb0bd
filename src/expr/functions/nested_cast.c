#include "expr/functions/nested_cast.h"

#include "data/jsonb_number.h"
#include "data/utf8.h"
#include "expr/functions/nested.h"

static bool cast_elements(Call *call, size_t row, Buffer *buffer, CastContext context)
{
    ArrayCursor cursor = array_at(call, 0, row);
    if (array_is_done(&cursor)) {
        return put_buffer(call, row, buffer);
    }
    Function cast;
    cast_resolve(cursor.element, type_element(call->result->type), context, &cast);

    ArenaMark mark = arena_mark(call->arena);
    Vector elements;
    size_t count;
    if (!array_unpack(cursor, call->arena, &elements, &count)) {
        return false;
    }
    Vector results;
    Error error;
    if (!call_on_columns(&cast, &elements, 1, count, call->arena, &results, &error)) {
        return fail_with(call, row, &error);
    }
    for (size_t i = 0; i < count; i++) {
        Value value = vector_get(&results, i);
        array_append(buffer, results.type, &value);
    }
    arena_rewind(call->arena, mark);
    return put_buffer(call, row, buffer);
}

static bool cast_array_row(Call *call, size_t row, Buffer *buffer)
{
    return cast_elements(call, row, buffer, CAST_EXPLICIT);
}

static bool cast_array(Call *call)
{
    return each_row_with_buffer(call, cast_array_row);
}

static bool assign_array_row(Call *call, size_t row, Buffer *buffer)
{
    return cast_elements(call, row, buffer, CAST_ASSIGNMENT);
}

static bool assign_array(Call *call)
{
    return each_row_with_buffer(call, assign_array_row);
}

/* Reads the text in the buffer. A bad one fails the row, and gives NULL. */
static bool parse_built(Call *call, size_t row, const Buffer *buffer, Type type, Value *value)
{
    *value = (Value){0};
    if (buffer->failed) {
        return false;
    }
    ParseResult result = value_parse(type, buffer->bytes, buffer->length, NULL, &value->as);
    if (result == PARSE_OK) {
        return true;
    }
    value->is_null = true;
    Error error;
    error_clear(&error);
    value_parse_error(&error, result, call->result->type, buffer->bytes, buffer->length);
    return fail_with(call, row, &error);
}

static bool format_and_cut_row(Call *call, size_t row, Buffer *buffer)
{
    value_format(buffer, call->arguments[0].type, vector_at(&call->arguments[0], row));
    uint32_t limit = call->result->type.length;
    if (limit != 0 && !buffer->failed) {
        buffer->length = utf8_prefix_length(buffer->bytes, buffer->length, limit);
    }
    return put_buffer(call, row, buffer);
}

static bool format_and_cut(Call *call)
{
    return each_row_with_buffer(call, format_and_cut_row);
}

static bool format_and_check_row(Call *call, size_t row, Buffer *buffer)
{
    value_format(buffer, call->arguments[0].type, vector_at(&call->arguments[0], row));
    Value text;
    return parse_built(call, row, buffer, call->result->type, &text) &&
           (text.is_null || put_buffer(call, row, buffer));
}

static bool format_and_check(Call *call)
{
    return each_row_with_buffer(call, format_and_check_row);
}

static bool fail_wrong_kind(Call *call, size_t row, const char *value)
{
    return call_fail(call, row, SQLSTATE_INVALID_PARAMETER, "cannot cast jsonb %s to type %s",
                     jsonb_type_name(value), type_name(call->result->type).text);
}

static bool jsonb_to_number_row(Call *call, size_t row, Buffer *buffer)
{
    const char *value = jsonb_at(call, 0, row);
    if (!jsonb_is_number(value)) {
        return fail_wrong_kind(call, row, value);
    }
    jsonb_number_format(buffer, value);
    Type type = call->result->type;
    Value number;
    if (!type_is_integer(type)) {
        return parse_built(call, row, buffer, type, &number) && put_value(call, row, &number);
    }
    return parse_built(call, row, buffer, type_decimal(DECIMAL_MAX_DIGITS, 0), &number) &&
           (number.is_null || put_integer_if_it_fits(call, row, number.as.decimal));
}

static bool jsonb_to_number(Call *call)
{
    return each_row_with_buffer(call, jsonb_to_number_row);
}

static bool jsonb_to_boolean_row(Call *call, size_t row)
{
    const char *value = jsonb_at(call, 0, row);
    if (jsonb_tag(value) != JSONB_TRUE && jsonb_tag(value) != JSONB_FALSE) {
        return fail_wrong_kind(call, row, value);
    }
    return put_integer(call, row, jsonb_tag(value) == JSONB_TRUE);
}

static bool jsonb_to_boolean(Call *call)
{
    return each_row(call, jsonb_to_boolean_row);
}

static Kernel *kernel_between_arrays(Type from, Type to, CastContext context)
{
    Function cast;
    if (!cast_resolve(type_element(from), type_element(to), context, &cast)) {
        return NULL;
    }
    if (cast.kernel == pass_through) {
        return pass_through;
    }
    return context == CAST_EXPLICIT ? cast_array : assign_array;
}

Kernel *nested_cast_kernel(Type from, Type to, CastContext context)
{
    if (from.kind == TYPE_ARRAY && to.kind == TYPE_ARRAY) {
        return kernel_between_arrays(from, to, context);
    }
    if (to.kind == TYPE_TEXT && context != CAST_IMPLICIT) {
        return context == CAST_EXPLICIT || to.length == 0 ? format_and_cut : format_and_check;
    }
    if (from.kind != TYPE_JSONB || context != CAST_EXPLICIT) {
        return NULL;
    }
    if (to.kind == TYPE_BOOLEAN) {
        return jsonb_to_boolean;
    }
    return type_is_numeric(to) ? jsonb_to_number : NULL;
}
