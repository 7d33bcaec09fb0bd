/* Values, rows and the files of inputs, as text. */
#ifndef REFERENCE_RECORDS_H
#define REFERENCE_RECORDS_H

#include "scenario.h"

const char *duration_text(const Scenario *scenario, int64_t ticks);
const char *time_text(const Scenario *scenario, int64_t time);
const char *literal_text(Type type, const Cell *cell);

/* As a line of CSV, without its ending. */
const char *row_text(const Columns *columns, const Row *row);

/* An input's fields are its columns, and the hidden ones that it has. */
const char *field_names(const Scenario *scenario, const Input *input);
const char *record_text(const Scenario *scenario, const Event *event);

const char *file_name(const Input *input);
const char *file_text(const Scenario *scenario, const Input *input);

#endif
