/* The records of a format with fixed columns, and from those the cells of one column at a time. */
#ifndef WEIR_FORMAT_SHEET_H
#define WEIR_FORMAT_SHEET_H

#include "format/csv_split.h"

/* Whole records, somewhere in a file. */
typedef struct Passage {
    Lines lines;
    bool ends_file;
} Passage;

typedef struct Sheet {
    const Layout *layout;
    CsvIndex csv;
    Cell *cells; /* in other formats: row after row */
} Sheet;

bool sheet_split(Sheet *sheet, const Layout *layout, Passage passage, Arena *arena,
                 Records *records);

/* Fills a cell for each record. That of a malformed one is NULL. */
bool sheet_column_cells(const Sheet *sheet, const Records *records, size_t column, Arena *arena,
                        Cell *cells);

#endif
