/*
 * Builds Arrow record batches row by row, for `weir_appender_commit_arrow`. No value is NULL.
 *
 * The process ends with a message if memory runs out, or if a value is not of its column's type.
 */
#ifndef WEIR_BENCH_COLUMNS_H
#define WEIR_BENCH_COLUMNS_H

#include <stddef.h>
#include <stdint.h>

#include <weir.h>
#include <weir_arrow.h>

enum {
    DEFAULT_BATCH_ROWS = 4096
};

typedef enum ColumnType {
    COLUMN_INT64,
    COLUMN_DOUBLE,
    COLUMN_TIMESTAMP, /* an int64 of microseconds since 1970, with no zone */
    COLUMN_TEXT,
    COLUMN_BYTES,
} ColumnType;

typedef struct ColumnSpec {
    const char *name;
    ColumnType type;
} ColumnSpec;

typedef struct Batches Batches;

/* The names must last until `batches_free`. */
Batches *batches_new(const ColumnSpec *columns, size_t column_count, size_t batch_rows);
void batches_free(Batches *batches);

/* Each adds the next value, in the columns' order. The last one completes a row. */
void batches_add_int64(Batches *batches, int64_t value); /* or a timestamp */
void batches_add_double(Batches *batches, double value);
void batches_add_text(Batches *batches, const char *text, size_t length); /* or bytes */

/* Ends the open batch, if it has rows. A full one ends by itself; call this after the last row. */
void batches_cut(Batches *batches);

/* These see only the batches that have ended. What they give lasts until `batches_free`. */
size_t batches_count(const Batches *batches);
const struct ArrowArray *batches_at(const Batches *batches, size_t index);
const struct ArrowSchema *batches_schema(const Batches *batches);

static inline const int64_t *column_int64s(const struct ArrowArray *batch, size_t column)
{
    return batch->children[column]->buffers[1];
}

static inline const double *column_doubles(const struct ArrowArray *batch, size_t column)
{
    return batch->children[column]->buffers[1];
}

/* A column of texts or of bytes. */
typedef struct Texts {
    const int32_t *offsets;
    const char *bytes;
} Texts;

static inline Texts column_texts(const struct ArrowArray *batch, size_t column)
{
    return (Texts){batch->children[column]->buffers[1], batch->children[column]->buffers[2]};
}

static inline weir_string text_at(Texts texts, size_t row)
{
    return (weir_string){texts.bytes + texts.offsets[row],
                         (size_t)(texts.offsets[row + 1] - texts.offsets[row])};
}

#endif
