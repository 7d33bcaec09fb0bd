/* Functions that make arrays, measure them and take them apart, whatever their elements are. */
#include "data/array_text.h"
#include "expr/functions/nested.h"

static bool construct_row(Call *call, size_t row, Buffer *buffer)
{
    for (size_t i = 0; i < call->argument_count; i++) {
        Value value = value_at(call, i, row);
        array_append(buffer, call->arguments[i].type, &value);
    }
    return put_buffer(call, row, buffer);
}

static bool construct(Call *call)
{
    return each_row_with_buffer(call, construct_row);
}

static bool refine_construct(Resolution *resolution)
{
    Type common = resolution->arguments[0].type;
    for (size_t i = 1; i < resolution->count; i++) {
        Type type = resolution->arguments[i].type;
        if (!type_unify(common, type, &common)) {
            error_set(resolution->error, SQLSTATE_TYPE_MISMATCH,
                      "ARRAY types %s and %s cannot be matched", type_name(common).text,
                      type_name(type).text);
            return error_hint(resolution->error, "use CAST to give all elements the same type");
        }
    }
    if (common.kind == TYPE_ARRAY) {
        error_set(resolution->error, SQLSTATE_NOT_SUPPORTED,
                  "arrays of more than one dimension are not supported");
        return error_hint(resolution->error, "jsonb_build_array can hold arrays inside arrays");
    }
    for (size_t i = 0; i < resolution->count; i++) {
        resolution->arguments[i].type = common;
    }
    resolution->function->result = type_array_of(common);
    return true;
}

/* Each argument is an array, which counts as empty if it is NULL, or an element. */
static bool join_row(Call *call, size_t row, Buffer *buffer)
{
    bool has_part = false;
    for (size_t i = 0; i < call->argument_count; i++) {
        Type type = call->arguments[i].type;
        Value value = value_at(call, i, row);
        if (type.kind == TYPE_ARRAY) {
            buffer_append(buffer, string_bytes(&value.as.string), value.as.string.length);
        } else {
            array_append(buffer, type, &value);
        }
        has_part |= type.kind != TYPE_ARRAY || !value.is_null;
    }
    return has_part ? put_buffer(call, row, buffer) : call_set_null(call, row);
}

static bool join(Call *call)
{
    return each_row_with_buffer(call, join_row);
}

static bool refine_pair(Resolution *resolution)
{
    return resolution_unify_elements(resolution, 0, 2);
}

static bool refine_first(Resolution *resolution)
{
    return resolution_unify_elements(resolution, 0, 1);
}

static bool subscript_row(Call *call, size_t row)
{
    ArrayCursor cursor = array_at(call, 0, row);
    int64_t position = integer_at(call, 1, row);
    array_skip(&cursor, position < 1 ? INT64_MAX : position - 1);
    Value element = value_null();
    return (array_is_done(&cursor) || array_read(&cursor, call->arena, &element)) &&
           put_value(call, row, &element);
}

static bool subscript(Call *call)
{
    return each_row(call, subscript_row);
}

static bool refine_subscript(Resolution *resolution)
{
    bool is_refined = refine_first(resolution);
    resolution->function->result = type_element(resolution->arguments[0].type);
    return is_refined;
}

static bool put_slice(Call *call, size_t row, int64_t first, int64_t last)
{
    ArrayCursor cursor = array_at(call, 0, row);
    int64_t before = first < 1 ? 0 : first - 1;
    array_skip(&cursor, before);
    const char *start = cursor.next;
    array_skip(&cursor, last > before ? last - before : 0);
    return put_written(call, row, start, cursor.next);
}

static bool slice_row(Call *call, size_t row)
{
    return put_slice(call, row, integer_at(call, 1, row), integer_at(call, 2, row));
}

static bool slice(Call *call)
{
    return each_row(call, slice_row);
}

static bool trim_row(Call *call, size_t row)
{
    int64_t count = array_count(array_at(call, 0, row));
    int64_t trimmed = integer_at(call, 1, row);
    if (trimmed < 0 || trimmed > count) {
        return call_fail(call, row, SQLSTATE_ARRAY_SUBSCRIPT,
                         "number of elements to trim must be between 0 and %d", (int)count);
    }
    return put_slice(call, row, 1, count - trimmed);
}

static bool trim(Call *call)
{
    return each_row(call, trim_row);
}

static bool cardinality_row(Call *call, size_t row)
{
    return put_integer(call, row, array_count(array_at(call, 0, row)));
}

static bool cardinality(Call *call)
{
    return each_row(call, cardinality_row);
}

/* An empty array has no dimension, and any other has only the first. */
static bool has_dimension(const Call *call, size_t row)
{
    return text_at(call, 0, row).length > 0 &&
           (call->argument_count == 1 || integer_at(call, 1, row) == 1);
}

static bool length_row(Call *call, size_t row)
{
    return has_dimension(call, row) ? cardinality_row(call, row) : call_set_null(call, row);
}

static bool length(Call *call)
{
    return each_row(call, length_row);
}

static bool one_if_present_row(Call *call, size_t row)
{
    return has_dimension(call, row) ? put_integer(call, row, 1) : call_set_null(call, row);
}

static bool one_if_present(Call *call)
{
    return each_row(call, one_if_present_row);
}

static bool to_string_row(Call *call, size_t row, Buffer *buffer)
{
    if (is_null_at(call, 0, row) || is_null_at(call, 1, row)) {
        return call_set_null(call, row);
    }
    bool shows_nulls = call->argument_count == 3 && !is_null_at(call, 2, row);
    Text separator = {"", 0};
    ArrayCursor cursor = array_at(call, 0, row);
    while (!array_is_done(&cursor) && buffer->length <= STRING_MAX_BYTES) {
        Value element;
        if (!array_read(&cursor, call->arena, &element)) {
            return false;
        }
        if (element.is_null && !shows_nulls) {
            continue;
        }
        buffer_append(buffer, separator.bytes, separator.length);
        separator = text_at(call, 1, row);
        if (element.is_null) {
            buffer_append(buffer, text_at(call, 2, row).bytes, text_at(call, 2, row).length);
        } else {
            array_format_element(buffer, cursor.element, &element);
        }
    }
    return put_buffer(call, row, buffer);
}

static bool to_string(Call *call)
{
    return each_row_with_buffer(call, to_string_row);
}

static bool from_string_row(Call *call, size_t row, Buffer *buffer)
{
    if (is_null_at(call, 0, row)) {
        return call_set_null(call, row);
    }
    Text text = text_at(call, 0, row);
    Text delimiter = text_at(call, 1, row);
    Value null_mark = call->argument_count == 3 ? value_at(call, 2, row) : value_null();
    size_t offset = 0;
    Text piece;
    while (text_next_piece(text, is_null_at(call, 1, row) ? NULL : &delimiter, &offset, &piece)) {
        Value value = value_of_string(piece.bytes, piece.length);
        value.is_null = !null_mark.is_null && string_equals(&value.as.string, &null_mark.as.string);
        array_append(buffer, type_of(TYPE_TEXT), &value);
    }
    return put_buffer(call, row, buffer);
}

static bool from_string(Call *call)
{
    return each_row_with_buffer(call, from_string_row);
}

static bool refine_from_string(Resolution *resolution)
{
    resolution->function->result = type_array_of(type_of(TYPE_TEXT));
    return true;
}

const Signature ARRAY_SHAPE_SIGNATURES[] = {
    {"array", {EVERY}, WIDEST, construct, CAN_FAIL | VARIADIC | TAKES_NULLS, refine_construct},
    {"||", {ARRAY, ARRAY}, TYPE_ARRAY, join, CAN_FAIL | TAKES_NULLS, refine_pair},
    {"||", {ARRAY, ELEMENT}, TYPE_ARRAY, join, CAN_FAIL | TAKES_NULLS, refine_pair},
    {"||", {ELEMENT, ARRAY}, TYPE_ARRAY, join, CAN_FAIL | TAKES_NULLS, refine_pair},
    {"array_cat", {ARRAY, ARRAY}, TYPE_ARRAY, join, CAN_FAIL | TAKES_NULLS, refine_pair},
    {"array_append", {ARRAY, ELEMENT}, TYPE_ARRAY, join, CAN_FAIL | TAKES_NULLS, refine_pair},
    {"array_prepend", {ELEMENT, ARRAY}, TYPE_ARRAY, join, CAN_FAIL | TAKES_NULLS, refine_pair},
    {"subscript", {ARRAY, INTEGERS}, TYPE_ARRAY, subscript, NEVER_FAILS, refine_subscript},
    {"array_slice", {ARRAY, INTEGERS, INTEGERS}, TYPE_ARRAY, slice, NEVER_FAILS, refine_first},
    {"trim_array", {ARRAY, INTEGERS}, TYPE_ARRAY, trim, CAN_FAIL, refine_first},
    {"cardinality", {ARRAY}, TYPE_INTEGER, cardinality, NEVER_FAILS, refine_first},
    {"array_length", {ARRAY, INTEGERS}, TYPE_INTEGER, length, NEVER_FAILS, refine_first},
    {"array_upper", {ARRAY, INTEGERS}, TYPE_INTEGER, length, NEVER_FAILS, refine_first},
    {"array_lower", {ARRAY, INTEGERS}, TYPE_INTEGER, one_if_present, NEVER_FAILS, refine_first},
    {"array_ndims", {ARRAY}, TYPE_INTEGER, one_if_present, NEVER_FAILS, refine_first},
    {"array_to_string", {ARRAY, TEXT}, TYPE_TEXT, to_string, CAN_FAIL, refine_first},
    {"array_to_string",
     {ARRAY, TEXT, TEXT},
     TYPE_TEXT,
     to_string,
     CAN_FAIL | TAKES_NULLS,
     refine_first},
    {"string_to_array",
     {TEXT, TEXT},
     TYPE_ARRAY,
     from_string,
     CAN_FAIL | TAKES_NULLS,
     refine_from_string},
    {"string_to_array",
     {TEXT, TEXT, TEXT},
     TYPE_ARRAY,
     from_string,
     CAN_FAIL | TAKES_NULLS,
     refine_from_string},
    {0},
};
