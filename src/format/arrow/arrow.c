/* Record batches, their NULLs and their dictionaries. */
#include "format/arrow/arrow.h"

static bool refuse_array(Error *error, const char *cause)
{
    error_set(error, SQLSTATE_BAD_FILE_FORMAT, "an Arrow array %s", cause);
    return error_hint(error, "pass the schema and the array as their producer exported them");
}

static bool check_array(const struct ArrowSchema *schema, const struct ArrowArray *array,
                        int64_t least_length, Error *error)
{
    if (schema == NULL || array == NULL || schema->release == NULL || array->release == NULL ||
        schema->format == NULL) {
        return refuse_array(error, "or its schema is missing, or has been released");
    }
    if (array->length < least_length || array->offset < 0 || array->length > INT32_MAX ||
        array->offset > INT64_MAX / (int64_t)sizeof(Datum) - array->length) {
        return refuse_array(error, "has a wrong length or offset, or 2^31 rows or more");
    }
    if (array->n_children != schema->n_children ||
        (array->dictionary == NULL) != (schema->dictionary == NULL)) {
        return refuse_array(error, "does not match its schema");
    }
    return true;
}

static bool has_buffers(const struct ArrowArray *array, ArrowLayout layout)
{
    if (layout == ARROW_NULLS || array->length == 0) {
        return true;
    }
    int64_t count = layout >= ARROW_OFFSETS ? 3 : 2;
    return (layout == ARROW_VIEWS ? array->n_buffers >= count : array->n_buffers == count) &&
           array->buffers != NULL && array->buffers[1] != NULL;
}

static bool check_values(const struct ArrowSchema *schema, const struct ArrowArray *array,
                         int64_t least_length, Error *error)
{
    ArrowFormat format;
    if (!check_array(schema, array, least_length, error)) {
        return false;
    }
    if (!arrow_format_parse(schema->format, &format)) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "the Arrow format \"%s\" is not supported",
                  excerpt_of(schema->format, strlen(schema->format)).text);
        return error_hint(error, "send it as text, which can stand for any type");
    }
    if (schema->dictionary != NULL && !type_is_integer(format.type) &&
        format.layout != ARROW_UNSIGNED) {
        return refuse_array(error, "has a dictionary, but no integers to look up in it");
    }
    return has_buffers(array, format.layout) || refuse_array(error, "lacks a buffer");
}

static bool check_column(const struct ArrowSchema *schema, const struct ArrowArray *array,
                         int64_t least_length, Error *error)
{
    if (!check_values(schema, array, least_length, error)) {
        return false;
    }
    return schema->dictionary == NULL ||
           (check_values(schema->dictionary, array->dictionary, 0, error) &&
            (schema->dictionary->dictionary == NULL ||
             refuse_array(error, "has a dictionary of dictionaries")));
}

static bool may_have_nulls(const struct ArrowArray *array)
{
    return array->null_count != 0 && array->n_buffers > 0 && array->buffers != NULL &&
           array->buffers[0] != NULL;
}

bool arrow_check_batch(const struct ArrowSchema *schema, const struct ArrowArray *batch,
                       size_t column_count, Error *error)
{
    if (!check_array(schema, batch, 0, error)) {
        return false;
    }
    if (strcmp(schema->format, "+s") != 0 || schema->n_children != (int64_t)column_count ||
        schema->children == NULL || batch->children == NULL) {
        error_set(error, SQLSTATE_TYPE_MISMATCH, "the Arrow batch is not a struct of %zu columns",
                  column_count);
        return error_hint(error, "give it each declared column that is not computed, in order");
    }
    for (int64_t row = 0; may_have_nulls(batch) && row < batch->length; row++) {
        if (!arrow_bit(batch->buffers[0], (size_t)(batch->offset + row))) {
            return refuse_array(error, "has a whole row that is NULL");
        }
    }
    for (size_t i = 0; i < column_count; i++) {
        if (!check_column(schema->children[i], batch->children[i], batch->offset + batch->length,
                          error)) {
            const char *name = schema->children[i] != NULL ? schema->children[i]->name : NULL;
            return name != NULL && name[0] != '\0'
                       ? error_detail(error, "it is the field \"%s\"",
                                      excerpt_of(name, strlen(name)).text)
                       : error_detail(error, "it is child %zu of the batch, counting from 0", i);
        }
    }
    return true;
}

static ArrowFormat format_of(const struct ArrowSchema *schema)
{
    ArrowFormat format = {0};
    arrow_format_parse(schema->format, &format);
    return format;
}

Type arrow_column_type(const struct ArrowSchema *schema, size_t column)
{
    const struct ArrowSchema *child = schema->children[column];
    return format_of(child->dictionary != NULL ? child->dictionary : child).type;
}

bool arrow_refuse_row(const ArrowReading *reading, size_t row, const char *code, const char *cause)
{
    error_set(reading->error, code, "the %s at index %zu of an Arrow array %s",
              type_name(reading->format.type).text, row, cause);
    return error_hint(reading->error, "mend or leave out that row; none has been appended");
}

static bool read_array(const ArrowReading *reading)
{
    Vector *vector = reading->vector;
    if (reading->format.layout == ARROW_NULLS) {
        Value null = value_null();
        return vector_of_constant(vector, reading->format.type, &null, reading->count,
                                  reading->arena);
    }
    *vector = (Vector){.type = reading->format.type};
    if (may_have_nulls(reading->array)) {
        if (!vector_allow_nulls(vector, reading->count, reading->arena)) {
            return false;
        }
        for (size_t row = 0; row < reading->count; row++) {
            vector->nulls[row] = !arrow_bit(reading->array->buffers[0], reading->first + row);
        }
        vector_drop_unused_nulls(vector, reading->count);
    }
    return reading->format.layout >= ARROW_OFFSETS ? arrow_read_strings(reading)
                                                   : arrow_read_numbers(reading);
}

/* The reading's vector has the indexes, and gets the values that they stand for. */
static bool look_up(const ArrowReading *reading, const struct ArrowSchema *schema)
{
    const struct ArrowArray *array = reading->array->dictionary;
    Vector indexes = *reading->vector;
    Vector words = {0};
    ArrowReading dictionary = {format_of(schema),     array,  (size_t)array->offset,
                               (size_t)array->length, &words, reading->arena,
                               reading->error};
    if ((dictionary.count > 0 && !read_array(&dictionary)) ||
        !vector_allocate(reading->vector, dictionary.format.type, reading->count, reading->arena) ||
        !vector_allow_nulls(reading->vector, reading->count, reading->arena)) {
        return false;
    }
    for (size_t row = 0; row < reading->count; row++) {
        Value index = vector_get(&indexes, row);
        if (!index.is_null && index.as.words[0] >= dictionary.count) {
            return arrow_refuse_row(reading, row, SQLSTATE_BAD_FILE_FORMAT,
                                    "is not an index of its dictionary");
        }
        Value value = index.is_null ? index : vector_get(&words, index.as.words[0]);
        vector_set(reading->vector, row, &value);
    }
    vector_drop_unused_nulls(reading->vector, reading->count);
    return true;
}

bool arrow_read_column(const struct ArrowSchema *schema, const struct ArrowArray *batch,
                       size_t column, Vector *vector, Arena *arena, Error *error)
{
    const struct ArrowSchema *child = schema->children[column];
    const struct ArrowArray *array = batch->children[column];
    ArrowReading reading = {format_of(child),
                            array,
                            (size_t)(array->offset + batch->offset),
                            (size_t)batch->length,
                            vector,
                            arena,
                            error};
    return read_array(&reading) &&
           (child->dictionary == NULL || look_up(&reading, child->dictionary));
}
