#include "expr/functions/nested.h"

#include "data/jsonb_text.h"
#include "data/utf8.h"
#include "expr/evaluate.h"

bool put_closed(Call *call, size_t row, Buffer *buffer)
{
    return jsonb_close(buffer, 0) ? put_buffer(call, row, buffer) : fail_too_deep(call, row);
}

bool put_value(Call *call, size_t row, const Value *value)
{
    if (value->is_null) {
        return call_set_null(call, row);
    }
    vector_set(call->result, row, value);
    return true;
}

bool fail_too_deep(Call *call, size_t row)
{
    Error error;
    error_clear(&error);
    jsonb_depth_error(&error);
    return fail_with(call, row, &error);
}

bool array_unpack(ArrayCursor cursor, Arena *arena, Vector *elements, size_t *count)
{
    *count = (size_t)array_count(cursor);
    if (!vector_allocate(elements, cursor.element, *count, arena)) {
        return false;
    }
    for (size_t i = 0; i < *count; i++) {
        Value value;
        if (!array_read(&cursor, arena, &value) ||
            (value.is_null && !vector_allow_nulls(elements, *count, arena))) {
            return false;
        }
        vector_set(elements, i, &value);
    }
    return true;
}

int compare_elements(Type type, const Datum *left, const Datum *right)
{
    if (type.kind != TYPE_INTERVAL) {
        return datum_compare(type_storage(type), left, right);
    }
    Int128 difference = interval_span(left->interval) - interval_span(right->interval);
    return (difference > 0) - (difference < 0);
}

bool call_on_columns(const Function *function, const Vector *arguments, size_t argument_count,
                     size_t count, Arena *arena, Vector *result, Error *error)
{
    error_clear(error);
    if (!vector_allocate(result, function->result, count, arena) ||
        !vector_allow_nulls(result, count, arena)) {
        return false;
    }
    for (size_t i = 0; i < argument_count; i++) {
        for (size_t row = 0; row < count; row++) {
            result->nulls[row] |= vector_is_null(&arguments[i], row);
        }
    }
    Batch batch = {.count = count, .weights = {.all = 1}};
    Evaluation evaluation = {&batch, arena, .failures = failure_handler_that_stops(error)};
    Call call = {
        .count = count,
        .arguments = arguments,
        .argument_count = argument_count,
        .result = result,
        .arena = arena,
        .evaluation = &evaluation,
    };
    return function->kernel(&call);
}

bool text_next_piece(Text text, const Text *delimiter, size_t *offset, Text *piece)
{
    if (text.length == 0 || *offset > text.length - (delimiter == NULL)) {
        return false;
    }
    Text rest = text_from(text, *offset);
    if (delimiter == NULL) {
        *piece = text_until(rest, utf8_width(rest.bytes[0]));
        *offset += piece->length;
        return true;
    }
    size_t found = delimiter->length == 0 ? TEXT_NOT_FOUND : text_find(rest, *delimiter);
    *piece = found == TEXT_NOT_FOUND ? rest : text_until(rest, found);
    *offset += found == TEXT_NOT_FOUND ? rest.length + 1 : found + delimiter->length;
    return true;
}

bool path_step_as_index(Text step, int64_t *index)
{
    return step.length > 0 && is_digit(step.bytes[step.length - 1]) &&
           integer_parse(step.bytes, step.length, index) == PARSE_OK &&
           integer_fits(*index, TYPE_INTEGER);
}

/* A DECIMAL with the decimal places of every number in a quoted literal. */
static Type decimal_for_literal(Type decimal, const String *literal)
{
    const char *bytes = string_bytes(literal);
    int scale = decimal.scale;
    int places = -1;
    for (size_t i = 0; i < literal->length && scale < DECIMAL_MAX_DIGITS; i++) {
        if (places >= 0 && (bytes[i] == 'e' || bytes[i] == 'E')) {
            scale = scale > DECIMAL_FREE_SCALE ? scale : DECIMAL_FREE_SCALE;
        }
        places = bytes[i] == '.' || (places >= 0 && is_digit(bytes[i])) ? places + 1 : -1;
        scale = places > scale ? places : scale;
    }
    return type_decimal_with_room(DECIMAL_MAX_DIGITS, scale, decimal.precision == 0);
}

static bool report_unlike_elements(const Resolution *resolution, Type left, Type right)
{
    error_set(resolution->error, SQLSTATE_UNDEFINED_FUNCTION,
              "%s cannot bring together elements of types %s and %s", resolution->function->name,
              type_name(left).text, type_name(right).text);
    return error_hint(resolution->error, "use CAST to give them the same type");
}

bool resolution_unify_elements(Resolution *resolution, size_t first, size_t end)
{
    Type common = type_of(TYPE_UNKNOWN);
    for (size_t i = first; i < end; i++) {
        Type given = resolution->given[i];
        Type element = given.kind == TYPE_ARRAY ? type_element(given) : given;
        if (common.kind == TYPE_UNKNOWN) {
            common = element;
        } else if (!type_unify(common, element, &common)) {
            return report_unlike_elements(resolution, common, element);
        }
    }
    for (size_t i = first; i < end; i++) {
        const String *literal;
        if (resolution->given[i].kind == TYPE_UNKNOWN && resolution_text(resolution, i, &literal)) {
            common = common.kind == TYPE_DECIMAL ? decimal_for_literal(common, literal) : common;
            common.length = 0;
        }
    }
    common = common.kind == TYPE_UNKNOWN ? type_of(TYPE_TEXT) : common;

    for (size_t i = first; i < end; i++) {
        Type *type = &resolution->arguments[i].type;
        *type = type->kind == TYPE_ARRAY ? type_array_of(common) : common;
    }
    if (resolution->function->result.kind == TYPE_ARRAY) {
        resolution->function->result = type_array_of(common);
    }
    return true;
}

bool refine_text_arrays(Resolution *resolution)
{
    for (size_t i = 0; i < resolution->count; i++) {
        Type *type = &resolution->arguments[i].type;
        if (type->kind != TYPE_ARRAY) {
            continue;
        }
        if (type->element != TYPE_UNKNOWN && type->element != TYPE_TEXT) {
            error_set(resolution->error, SQLSTATE_UNDEFINED_FUNCTION, "%s takes text[], not %s",
                      resolution->function->name, type_name(*type).text);
            return error_hint(resolution->error, "write CAST(... AS text[])");
        }
        *type = type_array_of(type_of(TYPE_TEXT));
    }
    return true;
}

bool refine_nested_as_text(Resolution *resolution)
{
    for (size_t i = 0; i < resolution->count; i++) {
        if (type_is_nested(resolution->arguments[i].type)) {
            resolution->arguments[i].type = type_of(TYPE_TEXT);
        }
    }
    return true;
}
