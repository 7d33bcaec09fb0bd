/* Cells to a vector. */
#ifndef WEIR_FORMAT_CONVERT_H
#define WEIR_FORMAT_CONVERT_H

#include "data/vector.h"
#include "format/records.h"

/*
 * `cells` has one for each record. An empty one is NULL unless the field is strict or holds
 * strings. A value that does not fit the field rejects its record. Long strings borrow the cells'
 * bytes.
 */
bool convert_column(const Field *field, const Cell *cells, Records *records, Arena *arena,
                    Vector *vector);

#endif
