#include "data/batch_encoding.h"

#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "floats and decimals are copied whole");

typedef enum ColumnForm {
    COLUMN_ABSENT,
    COLUMN_PLAIN,
    COLUMN_WITH_NULLS,
} ColumnForm;

static void encode_series(Buffer *buffer, Series series, size_t count)
{
    encode_integer(buffer, series.each != NULL);
    if (series.each == NULL) {
        encode_integer(buffer, series.all);
        return;
    }
    char *start = buffer_reserve(buffer, count * INTEGER_MAX_BYTES);
    char *next = start;
    uint64_t previous = 0;
    for (size_t row = 0; start != NULL && row < count; row++) {
        next = put_encoded_integer(next, (int64_t)((uint64_t)series.each[row] - previous));
        previous = (uint64_t)series.each[row];
    }
    buffer->length += (size_t)(next - start);
}

static void encode_strings(Buffer *buffer, const String *strings, size_t count)
{
    size_t size = count * INTEGER_MAX_BYTES;
    for (size_t row = 0; row < count; row++) {
        size += strings[row].length;
    }
    char *start = buffer_reserve(buffer, size);
    char *next = start;
    for (size_t row = 0; start != NULL && row < count; row++) {
        next = put_encoded_integer(next, strings[row].length);
        memcpy(next, string_bytes(&strings[row]), strings[row].length);
        next += strings[row].length;
    }
    buffer->length += (size_t)(next - start);
}

static void encode_column(Buffer *buffer, const Vector *column, size_t count)
{
    if (column->values == NULL) {
        encode_integer(buffer, COLUMN_ABSENT);
        return;
    }
    encode_integer(buffer, column->nulls == NULL ? COLUMN_PLAIN : COLUMN_WITH_NULLS);
    encode_type(buffer, column->type);
    if (column->nulls != NULL) {
        buffer_append(buffer, column->nulls, count);
    }
    switch (type_storage(column->type)) {
    case STORAGE_INTEGER:
        encode_series(buffer, (Series){.each = column->values}, count);
        break;
    case STORAGE_FLOAT:
    case STORAGE_DECIMAL:
        buffer_append(buffer, column->values, count * type_width(column->type));
        break;
    case STORAGE_STRING:
        encode_strings(buffer, column->values, count);
        break;
    case STORAGE_INTERVAL:
        for (size_t row = 0; row < count; row++) {
            const Interval *interval = vector_at(column, row);
            encode_integer(buffer, interval->months);
            encode_integer(buffer, interval->days);
            encode_integer(buffer, interval->microseconds);
        }
        break;
    }
}

void encode_batch(Buffer *buffer, const Batch *batch)
{
    encode_integer(buffer, (int64_t)batch->count);
    encode_integer(buffer, (int64_t)batch->column_count);
    encode_series(buffer, batch->times, batch->count);
    encode_series(buffer, batch->weights, batch->count);
    for (size_t i = 0; i < batch->column_count; i++) {
        encode_column(buffer, &batch->columns[i], batch->count);
    }
}

/* Each takes at least a byte, which bounds what damaged bytes can make it allocate. */
static bool has_room_for(Decoder *decoder, size_t count)
{
    decoder->failed |= count > (size_t)(decoder->end - decoder->next);
    return !decoder->failed;
}

static bool decode_series(Decoder *decoder, size_t count, Series *series, Arena *arena)
{
    if (decode_integer(decoder) == 0) {
        *series = (Series){.all = decode_integer(decoder)};
        return true;
    }
    int64_t *each =
        has_room_for(decoder, count) ? arena_allocate(arena, count * sizeof *each) : NULL;
    uint64_t number = 0;
    for (size_t row = 0; each != NULL && row < count; row++) {
        number += (uint64_t)decode_integer(decoder);
        each[row] = (int64_t)number;
    }
    *series = (Series){.each = each};
    return each != NULL;
}

static bool decode_values(Decoder *decoder, size_t count, Vector *column, Arena *arena)
{
    Storage storage = type_storage(column->type);
    size_t size = count * type_width(column->type);
    if (storage == STORAGE_INTEGER) {
        Series series;
        bool is_read = decode_series(decoder, count, &series, arena);
        column->values = (void *)series.each;
        decoder->failed |= is_read && series.each == NULL;
        return column->values != NULL;
    }
    if (storage == STORAGE_FLOAT || storage == STORAGE_DECIMAL) {
        const char *bytes = decode_bytes(decoder, size);
        column->values = bytes == NULL ? NULL : arena_copy(arena, bytes, size);
        return column->values != NULL;
    }
    column->values = arena_allocate(arena, size);
    for (size_t row = 0; column->values != NULL && row < count; row++) {
        *(Datum *)vector_at(column, row) = decode_datum(decoder, column->type);
    }
    return column->values != NULL;
}

static bool decode_column(Decoder *decoder, size_t count, Vector *column, Arena *arena)
{
    int64_t form = decode_integer(decoder);
    *column = (Vector){0};
    if (form == COLUMN_ABSENT) {
        return true;
    }
    column->type = decode_type(decoder);
    if (!has_room_for(decoder, count)) {
        return false;
    }
    if (form == COLUMN_WITH_NULLS) {
        const char *marks = decode_bytes(decoder, count);
        column->nulls = arena_allocate(arena, count);
        if (column->nulls == NULL) {
            return false;
        }
        for (size_t row = 0; row < count; row++) {
            column->nulls[row] = marks[row] != 0;
        }
    }
    return decode_values(decoder, count, column, arena);
}

bool decode_batch(Decoder *decoder, Batch *batch, Arena *arena)
{
    *batch = (Batch){0};
    size_t count = (size_t)decode_integer(decoder);
    size_t column_count = (size_t)decode_integer(decoder);
    decoder->failed |= count > UINT32_MAX;
    Vector *columns = has_room_for(decoder, column_count)
                          ? arena_allocate(arena, column_count * sizeof *columns)
                          : NULL;
    Series times;
    Series weights;
    bool is_done = columns != NULL && decode_series(decoder, count, &times, arena) &&
                   decode_series(decoder, count, &weights, arena);
    for (size_t i = 0; is_done && i < column_count; i++) {
        is_done = decode_column(decoder, count, &columns[i], arena);
    }
    if (!is_done || decoder->failed) {
        return false;
    }
    *batch = (Batch){count, columns, column_count, times, weights};
    return true;
}
