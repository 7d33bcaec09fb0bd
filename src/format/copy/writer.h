/* Rows to the data of COPY TO, byte for byte as PostgreSQL writes it. */
#ifndef WEIR_FORMAT_COPY_WRITER_H
#define WEIR_FORMAT_COPY_WRITER_H

#include "base/buffer.h"
#include "data/vector.h"
#include "format/copy/style.h"

/* These append, and leave a failure in the buffer. The first and the last may append nothing. */
void copy_write_header(Buffer *buffer, const CopyStyle *style);
void copy_write_rows(Buffer *buffer, const CopyStyle *style, const Vector *columns, size_t start,
                     size_t end);
void copy_write_trailer(Buffer *buffer, const CopyStyle *style);

#endif
