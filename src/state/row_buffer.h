/* A batch that owns its rows and grows at its end. */
#ifndef WEIR_STATE_ROW_BUFFER_H
#define WEIR_STATE_ROW_BUFFER_H

#include "data/batch.h"
#include "state/large_values.h"

typedef struct BufferColumn {
    void *values;
    bool *nulls;
    bool has_nulls;
} BufferColumn;

typedef struct RowBuffer {
    RowType type;
    size_t count;
    size_t capacity;
    BufferColumn *columns;
    Time *times;
    int64_t *weights;
    bool has_weights; /* some weight is not 1 */
    Arena strings;
    Holder *large_values;
    Vector *view;
} RowBuffer;

/* Allocates nothing. The types must outlive the buffer. */
void row_buffer_init(RowBuffer *buffer, RowType type, Memory *memory);
void row_buffer_release(RowBuffer *buffer);
void row_buffer_clear(RowBuffer *buffer);

bool row_buffer_append(RowBuffer *buffer, const Batch *batch);
bool row_buffer_append_row(RowBuffer *buffer, const Value *values, Time time, int64_t weight);

/* Makes a string's bytes last until the buffer is cleared. */
bool row_buffer_keep_string(RowBuffer *buffer, String *string);

/* The rows from `start` on. Valid until the next view or change. */
Batch row_buffer_view(RowBuffer *buffer, size_t start);

/* The same, but it stays valid through later views, for as long as the rows do. */
bool row_buffer_read(const RowBuffer *buffer, size_t start, Batch *batch, Arena *arena);

#endif
