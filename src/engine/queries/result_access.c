/* The public functions that look at results and rows. */
#include "engine/queries/result.h"

#include "data/decimal.h"
#include "data/value_text.h"
#include "format/pg_binary.h"
#include "format/pg_types.h"

_Static_assert((int)WEIR_BOOLEAN == (int)TYPE_BOOLEAN && (int)WEIR_ARRAY == (int)TYPE_ARRAY,
               "the public types are numbered as the engine's own");

weir_result_kind weir_result_get_kind(const weir_result *result)
{
    return result->kind;
}

bool weir_result_is_continuous(const weir_result *result)
{
    return result->is_continuous;
}

bool weir_result_is_live(const weir_result *result)
{
    return result->is_live;
}

bool weir_result_is_sent(const weir_result *result)
{
    return result->is_sent;
}

bool weir_result_asks_for_format(const weir_result *result, weir_format *format)
{
    *format = result->style.format;
    return result->style.has_format;
}

size_t weir_result_column_count(const weir_result *result)
{
    return result->column_count;
}

const char *weir_result_column_name(const weir_result *result, size_t column)
{
    return result->names[column];
}

weir_type weir_result_column_type(const weir_result *result, size_t column)
{
    return (weir_type)result->types[column].kind;
}

weir_type weir_result_element_type(const weir_result *result, size_t column)
{
    Type type = result->types[column];
    return (weir_type)(type.kind == TYPE_ARRAY ? type_element(type) : type).kind;
}

uint32_t weir_result_column_oid(const weir_result *result, size_t column)
{
    return pg_oid_of(result->types[column]);
}

int32_t weir_result_column_modifier(const weir_result *result, size_t column)
{
    return pg_modifier_of(result->types[column]);
}

uint64_t weir_result_row_count(const weir_result *result)
{
    return result->row_count;
}

void weir_result_set_data(weir_result *result, void *data)
{
    result->data = data;
}

void *weir_result_data(const weir_result *result)
{
    return result->data;
}

const char *weir_result_csv_header(const weir_result *result)
{
    return result->csv_header;
}

size_t weir_rows_count(const weir_rows *rows)
{
    return rows->count;
}

bool weir_rows_is_null(const weir_rows *rows, size_t row, size_t column)
{
    return vector_is_null(&rows->columns[column], row);
}

int64_t weir_rows_int64(const weir_rows *rows, size_t row, size_t column)
{
    const Vector *vector = &rows->columns[column];
    const int64_t *integers = vector->values;
    return type_storage(vector->type) == STORAGE_INTEGER ? integers[row] : 0;
}

double weir_rows_double(const weir_rows *rows, size_t row, size_t column)
{
    const Vector *vector = &rows->columns[column];
    Datum datum = vector_get(vector, row).as;
    if (vector->type.kind == TYPE_DECIMAL) {
        return decimal_to_double(datum.decimal, vector->type.scale);
    }
    if (type_is_integer(vector->type)) {
        return (double)datum.integer;
    }
    return type_storage(vector->type) == STORAGE_FLOAT ? datum.floating : 0;
}

static const char *with_length(const char *bytes, size_t size, size_t *length)
{
    if (length != NULL) {
        *length = bytes == NULL ? 0 : size;
    }
    return bytes;
}

const char *weir_rows_bytes(const weir_rows *rows, size_t row, size_t column, size_t *length)
{
    const Vector *vector = &rows->columns[column];
    if (type_storage(vector->type) != STORAGE_STRING || type_is_nested(vector->type) ||
        vector_is_null(vector, row)) {
        return with_length(NULL, 0, length);
    }
    const String *string = vector_at(vector, row);
    return with_length(string_bytes(string), string->length, length);
}

typedef void WriteValue(Buffer *buffer, Type type, const void *datum);

static const char *write_value(weir_rows *rows, size_t row, size_t column, WriteValue *write,
                               size_t *length)
{
    const Vector *vector = &rows->columns[column];
    Buffer *text = &rows->result->text;
    if (vector_is_null(vector, row)) {
        return with_length(NULL, 0, length);
    }
    buffer_clear(text);
    write(text, vector->type, vector_at(vector, row));
    return with_length(buffer_text(text), text->length, length);
}

const char *weir_rows_text(weir_rows *rows, size_t row, size_t column, size_t *length)
{
    return write_value(rows, row, column, value_format, length);
}

const char *weir_rows_binary(weir_rows *rows, size_t row, size_t column, size_t *length)
{
    return write_value(rows, row, column, pg_binary_write, length);
}

const char *weir_rows_format(weir_rows *rows, weir_format format, size_t *length)
{
    weir_result *result = rows->result;
    buffer_clear(&result->text);
    result_write_lines(result, format, rows->columns, rows->count, &result->text);
    return with_length(buffer_text(&result->text), result->text.length, length);
}
