/*
 * What a statement reads, found before it is bound, so that inferred inputs can be settled first.
 */
#ifndef WEIR_PLAN_SURVEY_H
#define WEIR_PLAN_SURVEY_H

#include "plan/names.h"

typedef struct SurveyedInput {
    InputSchema
        *input; /* NULL for a file, `stdin` or a built-in stream that is not in the catalog yet */
    AstName name;
    bool is_file;
    bool is_under_time_window;
    const char *windowed_column;  /* of a TUMBLE or its kin that must close, if there is one */
    const SystemRelation *system; /* if it is a system table */
    const char
        *stands_for;    /* of a query that another node runs: the declared input that it reads */
    bool needs_history; /* since that query replaces another */
} SurveyedInput;

typedef struct Survey {
    SurveyedInput *inputs;
    size_t input_count;
    const char **columns; /* a superset of the names of the columns that are read */
    size_t column_count;
    bool reads_all_columns;
    bool needs_time;       /* it has a window of time or a period, or names `_time` */
    bool has_real_lengths; /* some window or period has a unit */
    bool has_tick_lengths; /* some has a bare number */
    bool counts_on_order;  /* of a stream's rows, as [ROWS n] and last() do */
    bool reads_clock;
    bool has_tick;
    References references;     /* what the statement itself names */
    References all_references; /* and what the views and functions among those do */
    bool makes_streams;        /* it has ISTREAM or its kin, a loop, or STREAM(...) */
    AstName once_only;         /* the first thing that it names which cannot be kept current */
    bool sleeps;               /* it calls pg_sleep, so it can take long whatever it reads */
} Survey;

/* A definition is refused if it would come to read itself. */
bool survey_inputs(const Catalog *catalog, const AstStatement *statement, Arena *arena,
                   Survey *survey, Error *error);

/* For one part of a statement that has been surveyed. It misses the columns that the part names. */
bool survey_part(const Catalog *catalog, const AstQuery *query, const WithScope *scope,
                 Arena *arena, Survey *survey, Error *error);

#endif
