/* A scenario as text: the script and the files that Weir is given. */
#ifndef REFERENCE_SCRIPT_H
#define REFERENCE_SCRIPT_H

#include "scenario.h"

typedef struct File {
    const char *name;
    const char *text;
} File;

/* The script comes first. */
typedef struct Files {
    File items[MAX_INPUTS + 1];
    size_t count;
} Files;

Files files_of(const Scenario *scenario);

const char *duration_text(const Scenario *scenario, int64_t ticks);
const char *time_text(const Scenario *scenario, int64_t time);

const char *literal_text(Type type, const Cell *cell);

/* With its columns and its key, and no more. */
const char *table_definition(const Scenario *scenario, const Input *input);

/* As a line of CSV, without its ending. */
const char *row_text(const Columns *columns, const Row *row);

#endif
