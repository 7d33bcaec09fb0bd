/*
 * What a statement reads, found before it is bound, so that inferred inputs can be settled first.
 */
#ifndef WEIR_PLAN_SURVEY_H
#define WEIR_PLAN_SURVEY_H

#include "plan/names.h"

typedef struct SurveyedInput {
    InputSchema *input; /* NULL for a file, or for `stdin`, that is not in the catalog yet */
    AstName name;
    bool is_file;
    bool is_under_time_window;
} SurveyedInput;

typedef struct Survey {
    SurveyedInput *inputs;
    size_t input_count;
    const char **columns; /* a superset of the names of the columns that are read */
    size_t column_count;
    bool reads_all_columns;
    bool needs_time;    /* it has a window of time, or names `_time` */
    bool makes_streams; /* it has ISTREAM or its kin */
} Survey;

/* A CREATE VIEW is refused if the view would come to read itself. */
bool survey_inputs(const Catalog *catalog, const AstStatement *statement, Arena *arena,
                   Survey *survey, Error *error);

/* For one part of a statement that has been surveyed. It misses the columns that the part names. */
bool survey_part(const Catalog *catalog, const AstQuery *query, const WithScope *scope,
                 Arena *arena, Survey *survey, Error *error);

#endif
