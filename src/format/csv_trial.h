/* The first few records of a CSV file, as one separator splits them. */
#ifndef WEIR_FORMAT_CSV_TRIAL_H
#define WEIR_FORMAT_CSV_TRIAL_H

#include "format/csv_record.h"

/* When several fit equally well the earliest wins, as the least likely to be there by chance. */
#define CSV_SEPARATORS "\t;|,"

enum {
    CSV_TRIAL_RECORDS = 32,
};

typedef struct CsvTrial {
    Lines lines;
    char separator;
    size_t count;
    size_t starts[CSV_TRIAL_RECORDS];
    CsvRecord records[CSV_TRIAL_RECORDS];
} CsvTrial;

/* Skips blank lines at the start. */
void csv_try_separator(CsvTrial *trial, Lines lines, char separator);

/*
 * Takes the `given` separator unless it is NUL, and else the best. False if a quoted field of the
 * first record may go on beyond the lines, so that it is too early to say.
 */
bool csv_choose_separator(CsvTrial *best, Lines lines, char given, size_t declared_width);

/* The first `width` cells of a record that has at least so many. */
Cell *csv_trial_cells(const CsvTrial *trial, size_t index, size_t width, Arena *arena);

#endif
