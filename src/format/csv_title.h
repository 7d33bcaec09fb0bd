/* Notices lines above the header, which would otherwise be taken for it. */
#ifndef WEIR_FORMAT_CSV_TITLE_H
#define WEIR_FORMAT_CSV_TITLE_H

#include "format/csv_trial.h"

/* Fails, naming the line, if a later record is clearly the header. */
bool csv_refuse_title(const char *file, const CsvTrial *chosen, Arena *arena, Error *error);

#endif
