/* Columns to CSV or JSON Lines. */
#ifndef WEIR_FORMAT_WRITER_H
#define WEIR_FORMAT_WRITER_H

#include <stddef.h>

#include "base/buffer.h"
#include "data/vector.h"

/* All of these append whole lines, and leave a failure in the buffer. */
void write_separated_header(Buffer *buffer, const char *const *names, size_t column_count,
                            char separator);
void write_separated_rows(Buffer *buffer, const Vector *columns, size_t column_count,
                          size_t row_count, char separator);
void write_json_rows(Buffer *buffer, const char *const *names, const Vector *columns,
                     size_t column_count, size_t row_count);

static inline void write_csv_rows(Buffer *buffer, const Vector *columns, size_t column_count,
                                  size_t row_count)
{
    write_separated_rows(buffer, columns, column_count, row_count, ',');
}

#endif
