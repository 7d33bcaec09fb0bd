/* An engine that runs SQL, and gives its answers as the suites write them. */
#ifndef WEIR_SQLLOGICTEST_DATABASE_H
#define WEIR_SQLLOGICTEST_DATABASE_H

#include <weir.h>

#include "script.h"

typedef struct DatabaseOptions {
    Texts settings;           /* each is "name=value" */
    unsigned timeout_seconds; /* for one statement; 0 for no limit */
    bool is_tracing;          /* prints each statement before it runs */
} DatabaseOptions;

typedef struct Database {
    weir *engine;
    const DatabaseOptions *options;
} Database;

typedef struct Answer {
    char *error; /* NULL if there was none */
    size_t column_count;
    Texts values; /* row after row */
} Answer;

Database database_open(const DatabaseOptions *options);
void database_close(Database *database);

/* Runs `sql`, which is the record's own or stands in for it. */
Answer database_run(Database *database, const Record *record, const char *sql);

void answer_release(Answer *answer);

#endif
