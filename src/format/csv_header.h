/* Tells a header from a first row of data, and makes names of it. */
#ifndef WEIR_FORMAT_CSV_HEADER_H
#define WEIR_FORMAT_CSV_HEADER_H

#include "format/cell.h"
#include "format/layout.h"

/* A file's first record, and some after it of the same width. */
typedef struct CsvSample {
    Cell **rows;
    size_t row_count;
    size_t width;
} CsvSample;

/* Sets `names` and `columns` for `column_count` columns. `header` is NULL if there is none. */
bool csv_name_columns(Layout *layout, const Cell *header, Arena *arena);

/* A number, a boolean or a time, as opposed to a word. A code such as 007 counts. */
bool csv_looks_like_data(Cell cell);

/* `layout` has been named by the sample's first row. */
/*
 * How many of a row's cells are numbers, if those could be names: years in steps, or 0, 1, 2 after
 * an empty cell. Else 0.
 */
size_t csv_count_series(const Cell *cells, size_t width);

bool csv_starts_with_header(const CsvSample *sample, const Layout *layout, FieldList declared);

#endif
