/* The lines of a CSV file that stand above its data, and are not its header. */
#ifndef WEIR_FORMAT_CSV_TITLE_H
#define WEIR_FORMAT_CSV_TITLE_H

#include "format/csv_header.h"
#include "format/csv_trial.h"

/*
 * Gives where the table starts under a title, or 0. Other separators are tried unless one is given.
 */
bool csv_find_title(const CsvTrial *chosen, bool has_given_separator, FieldList declared,
                    Arena *arena, size_t *start);

/* Whether the row under the header has the units of the columns. */
bool csv_has_units(const CsvSample *sample);

#endif
