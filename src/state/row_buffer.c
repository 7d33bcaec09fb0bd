#include "state/row_buffer.h"

enum {
    FIRST_CAPACITY = 16,
};

void row_buffer_init(RowBuffer *buffer, RowType type, Memory *memory)
{
    *buffer = (RowBuffer){.type = type};
    arena_init(&buffer->strings, memory);
}

void row_buffer_release(RowBuffer *buffer)
{
    for (size_t i = 0; buffer->columns != NULL && i < buffer->type.count; i++) {
        memory_free(buffer->columns[i].values);
        memory_free(buffer->columns[i].nulls);
    }
    memory_free(buffer->columns);
    memory_free(buffer->view);
    memory_free(buffer->times);
    memory_free(buffer->weights);
    arena_release(&buffer->strings);
    holder_release(&buffer->large_values);
    row_buffer_init(buffer, buffer->type, buffer->strings.memory);
}

void row_buffer_clear(RowBuffer *buffer)
{
    for (size_t i = 0; buffer->columns != NULL && i < buffer->type.count; i++) {
        buffer->columns[i].has_nulls = false;
    }
    buffer->count = 0;
    buffer->has_weights = false;
    arena_clear(&buffer->strings);
    holder_release(&buffer->large_values);
}

static bool resize(RowBuffer *buffer, void *array, size_t capacity, size_t item_size)
{
    size_t old_capacity = buffer->capacity;
    return memory_reserve(buffer->strings.memory, array, &old_capacity, capacity, item_size);
}

static bool make_room(RowBuffer *buffer, size_t more_rows)
{
    if (more_rows <= buffer->capacity - buffer->count) {
        return true;
    }
    Memory *memory = buffer->strings.memory;
    size_t column_count = buffer->type.count;
    if (buffer->columns == NULL) {
        buffer->columns = memory_allocate_zeroed(memory, column_count, sizeof *buffer->columns);
    }
    if (buffer->view == NULL) {
        buffer->view = memory_allocate_zeroed(memory, column_count, sizeof *buffer->view);
    }
    /* Rows are picked by 32-bit numbers. */
    if (buffer->columns == NULL || buffer->view == NULL || buffer->count + more_rows > INT32_MAX) {
        return false;
    }

    size_t capacity = buffer->capacity == 0 ? FIRST_CAPACITY : buffer->capacity;
    while (capacity < buffer->count + more_rows) {
        capacity *= 2;
    }
    for (size_t i = 0; i < column_count; i++) {
        BufferColumn *column = &buffer->columns[i];
        if (!resize(buffer, &column->values, capacity, type_width(buffer->type.types[i])) ||
            !resize(buffer, &column->nulls, capacity, sizeof(bool))) {
            return false;
        }
    }
    if (!resize(buffer, &buffer->times, capacity, sizeof(Time)) ||
        !resize(buffer, &buffer->weights, capacity, sizeof(int64_t))) {
        return false;
    }
    buffer->capacity = capacity;
    return true;
}

bool row_buffer_keep_string(RowBuffer *buffer, String *string)
{
    return string_is_large(string)
               ? holder_keep(&buffer->large_values, buffer->strings.memory, string)
               : string_keep(string, &buffer->strings);
}

static inline bool append_column(RowBuffer *buffer, size_t index, const Vector *source,
                                 size_t count)
{
    BufferColumn *column = &buffer->columns[index];
    size_t width = type_width(source->type);
    void *values = (char *)column->values + buffer->count * width;
    if (count * width == sizeof(uint64_t)) {
        memcpy(values, source->values, sizeof(uint64_t)); /* a lone row is spared the call */
    } else {
        memcpy(values, source->values, count * width);
    }

    if (source->nulls != NULL) {
        memset(column->nulls, false, column->has_nulls ? 0 : buffer->count);
        memcpy(column->nulls + buffer->count, source->nulls, count);
        column->has_nulls = true;
    } else if (column->has_nulls) {
        memset(column->nulls + buffer->count, false, count);
    }

    size_t string_count = type_storage(source->type) == STORAGE_STRING ? count : 0;
    String *strings = values;
    for (size_t row = 0; row < string_count; row++) {
        if (!string_is_inline(&strings[row]) && !row_buffer_keep_string(buffer, &strings[row])) {
            return false;
        }
    }
    return true;
}

static void finish_rows(RowBuffer *buffer, Series times, Series weights, size_t count)
{
    series_copy(buffer->times + buffer->count, times, count);
    series_copy(buffer->weights + buffer->count, weights, count);
    buffer->has_weights |= weights.each != NULL || weights.all != 1;
    buffer->count += count;
}

bool row_buffer_append(RowBuffer *buffer, const Batch *batch)
{
    if (batch->count == 0) {
        return true;
    }
    if (!make_room(buffer, batch->count)) {
        return false;
    }
    for (size_t i = 0; i < buffer->type.count; i++) {
        if (!append_column(buffer, i, &batch->columns[i], batch->count)) {
            return false;
        }
    }
    finish_rows(buffer, batch->times, batch->weights, batch->count);
    return true;
}

bool row_buffer_append_row(RowBuffer *buffer, const Value *values, Time time, int64_t weight)
{
    if (!make_room(buffer, 1)) {
        return false;
    }
    for (size_t i = 0; i < buffer->type.count; i++) {
        Value value = values[i];
        Vector source = {.type = buffer->type.types[i],
                         .values = &value.as,
                         .nulls = value.is_null ? &value.is_null : NULL};
        if (!append_column(buffer, i, &source, 1)) {
            return false;
        }
    }
    finish_rows(buffer, (Series){.all = time}, (Series){.all = weight}, 1);
    return true;
}

static Batch view_in(const RowBuffer *buffer, size_t start, Vector *columns)
{
    Batch batch = {.count = buffer->count - start, .weights.all = 1};
    if (batch.count == 0) {
        return batch;
    }
    for (size_t i = 0; i < buffer->type.count; i++) {
        const BufferColumn *column = &buffer->columns[i];
        Type type = buffer->type.types[i];
        columns[i] = (Vector){.type = type,
                              .values = (char *)column->values + start * type_width(type),
                              .nulls = column->has_nulls ? column->nulls + start : NULL};
    }
    batch.columns = columns;
    batch.column_count = buffer->type.count;
    batch.times.each = buffer->times + start;
    batch.weights.each = buffer->has_weights ? buffer->weights + start : NULL;
    return batch;
}

Batch row_buffer_view(RowBuffer *buffer, size_t start)
{
    return view_in(buffer, start, buffer->view);
}

bool row_buffer_read(const RowBuffer *buffer, size_t start, Batch *batch, Arena *arena)
{
    Vector *columns = arena_allocate(arena, buffer->type.count * sizeof *columns);
    if (columns != NULL) {
        *batch = view_in(buffer, start, columns);
    }
    return columns != NULL;
}
