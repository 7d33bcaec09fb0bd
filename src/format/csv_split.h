/* CSV lines to records, and from those the cells of one column at a time. */
#ifndef WEIR_FORMAT_CSV_SPLIT_H
#define WEIR_FORMAT_CSV_SPLIT_H

#include "format/layout.h"
#include "format/records.h"

/*
 *   text:    a , b b \n c , d \n
 *   bounds:  -1 1 4 6 8            field i lies between bounds[i] and bounds[i + 1]
 *   firsts:  0 2                   each record's first field
 */
typedef struct CsvIndex {
    const Layout *layout;
    Lines lines;
    uint32_t *bounds;
    uint32_t *firsts;
    bool has_quotes;
} CsvIndex;

bool csv_split(const Layout *layout, Lines lines, Arena *arena, Records *records, CsvIndex *index);

/* Fills a cell for each record. That of a malformed one is NULL. */
bool csv_column_cells(const CsvIndex *index, const Records *records, size_t column, Arena *arena,
                      Cell *cells);

#endif
