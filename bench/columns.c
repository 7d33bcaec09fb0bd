#include "columns.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const FORMATS[] = {
    [COLUMN_INT64] = "l", [COLUMN_DOUBLE] = "g", [COLUMN_TIMESTAMP] = "tsu:",
    [COLUMN_TEXT] = "u",  [COLUMN_BYTES] = "z",
};

typedef struct Buffer {
    char *bytes;
    size_t length;
    size_t capacity;
} Buffer;

/* A column of the open batch. */
typedef struct OpenColumn {
    ColumnType type;
    Buffer values; /* numbers, or the offsets of texts */
    Buffer texts;
} OpenColumn;

struct Batches {
    struct ArrowSchema schema;
    size_t batch_rows;
    size_t column_count;
    OpenColumn *columns;
    size_t next_column;
    size_t open_rows;
    struct ArrowArray **ended;
    size_t ended_count;
};

static void insist(bool holds, const char *problem)
{
    if (!holds) {
        fprintf(stderr, "record batches: %s\n", problem);
        exit(1);
    }
}

static void *zeroed(size_t count, size_t size)
{
    void *block = calloc(count, size);
    insist(block != NULL, "out of memory");
    return block;
}

static void *resized(void *block, size_t size)
{
    block = realloc(block, size);
    insist(block != NULL, "out of memory");
    return block;
}

static void append(Buffer *buffer, const void *bytes, size_t length)
{
    if (length == 0) {
        return;
    }
    if (length > buffer->capacity - buffer->length) {
        buffer->capacity = 2 * (buffer->length + length);
        buffer->bytes = resized(buffer->bytes, buffer->capacity);
    }
    memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
}

/* Empties the buffer into a block that has no room to spare, and is never NULL. */
static void *take_bytes(Buffer *buffer)
{
    void *block = resized(NULL, buffer->length + 1);
    if (buffer->length > 0) {
        memcpy(block, buffer->bytes, buffer->length);
    }
    buffer->length = 0;
    return block;
}

static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i < schema->n_children; i++) {
        release_schema(schema->children[i]);
        free(schema->children[i]);
    }
    free(schema->children);
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    for (int64_t i = 0; i < array->n_children; i++) {
        release_array(array->children[i]);
        free(array->children[i]);
    }
    for (int64_t i = 0; i < array->n_buffers; i++) {
        free((void *)array->buffers[i]);
    }
    free(array->children);
    free(array->buffers);
    array->release = NULL;
}

Batches *batches_new(const ColumnSpec *columns, size_t column_count, size_t batch_rows)
{
    Batches *batches = zeroed(1, sizeof *batches);
    batches->batch_rows = batch_rows;
    batches->column_count = column_count;
    batches->columns = zeroed(column_count, sizeof *batches->columns);
    struct ArrowSchema **children = zeroed(column_count, sizeof *children);
    for (size_t i = 0; i < column_count; i++) {
        batches->columns[i].type = columns[i].type;
        children[i] = zeroed(1, sizeof *children[i]);
        children[i]->format = FORMATS[columns[i].type];
        children[i]->name = columns[i].name;
        children[i]->release = release_schema;
    }
    batches->schema = (struct ArrowSchema){
        .format = "+s",
        .n_children = (int64_t)column_count,
        .children = children,
        .release = release_schema,
    };
    return batches;
}

void batches_free(Batches *batches)
{
    for (size_t i = 0; i < batches->ended_count; i++) {
        release_array(batches->ended[i]);
        free(batches->ended[i]);
    }
    for (size_t i = 0; i < batches->column_count; i++) {
        free(batches->columns[i].values.bytes);
        free(batches->columns[i].texts.bytes);
    }
    release_schema(&batches->schema);
    free(batches->ended);
    free(batches->columns);
    free(batches);
}

static bool has_offsets(const OpenColumn *column)
{
    return column->type == COLUMN_TEXT || column->type == COLUMN_BYTES;
}

static struct ArrowArray *new_array(size_t row_count, size_t buffer_count)
{
    struct ArrowArray *array = zeroed(1, sizeof *array);
    array->length = (int64_t)row_count;
    array->n_buffers = (int64_t)buffer_count;
    array->buffers = zeroed(buffer_count, sizeof *array->buffers);
    array->release = release_array;
    return array;
}

static struct ArrowArray *take_column(OpenColumn *column, size_t row_count)
{
    struct ArrowArray *array = new_array(row_count, has_offsets(column) ? 3 : 2);
    array->buffers[1] = take_bytes(&column->values);
    if (has_offsets(column)) {
        array->buffers[2] = take_bytes(&column->texts);
    }
    return array;
}

void batches_cut(Batches *batches)
{
    insist(batches->next_column == 0, "a batch cannot end inside a row");
    if (batches->open_rows == 0) {
        return;
    }
    struct ArrowArray *batch = new_array(batches->open_rows, 1);
    batch->n_children = (int64_t)batches->column_count;
    batch->children = zeroed(batches->column_count, sizeof *batch->children);
    for (size_t i = 0; i < batches->column_count; i++) {
        batch->children[i] = take_column(&batches->columns[i], batches->open_rows);
    }
    batches->open_rows = 0;
    batches->ended = resized(batches->ended, (batches->ended_count + 1) * sizeof *batches->ended);
    batches->ended[batches->ended_count++] = batch;
}

static void end_value(Batches *batches)
{
    if (++batches->next_column < batches->column_count) {
        return;
    }
    batches->next_column = 0;
    if (++batches->open_rows == batches->batch_rows) {
        batches_cut(batches);
    }
}

void batches_add_int64(Batches *batches, int64_t value)
{
    OpenColumn *column = &batches->columns[batches->next_column];
    insist(column->type == COLUMN_INT64 || column->type == COLUMN_TIMESTAMP,
           "an integer is in a column of another type");
    append(&column->values, &value, sizeof value);
    end_value(batches);
}

void batches_add_double(Batches *batches, double value)
{
    OpenColumn *column = &batches->columns[batches->next_column];
    insist(column->type == COLUMN_DOUBLE, "a double is in a column of another type");
    append(&column->values, &value, sizeof value);
    end_value(batches);
}

static void append_offset(OpenColumn *column)
{
    insist(column->texts.length <= INT32_MAX, "a column of one batch has over 2 GB");
    int32_t offset = (int32_t)column->texts.length;
    append(&column->values, &offset, sizeof offset);
}

void batches_add_text(Batches *batches, const char *text, size_t length)
{
    OpenColumn *column = &batches->columns[batches->next_column];
    insist(has_offsets(column), "a text is in a column of another type");
    if (batches->open_rows == 0) {
        append_offset(column);
    }
    append(&column->texts, text, length);
    append_offset(column);
    end_value(batches);
}

size_t batches_count(const Batches *batches)
{
    return batches->ended_count;
}

const struct ArrowArray *batches_at(const Batches *batches, size_t index)
{
    return batches->ended[index];
}

const struct ArrowSchema *batches_schema(const Batches *batches)
{
    return &batches->schema;
}
