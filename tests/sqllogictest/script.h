/* A test file as the list of its records that PostgreSQL would run. */
#ifndef WEIR_SQLLOGICTEST_SCRIPT_H
#define WEIR_SQLLOGICTEST_SCRIPT_H

#include "texts.h"

typedef enum Dialect {
    DIALECT_SQLITE,     /* a value on each line, or a hash of them all */
    DIALECT_RISINGWAVE, /* a row on each line; the file's name has ".slt" */
} Dialect;

typedef enum RecordKind {
    RECORD_STATEMENT,
    RECORD_FAILING_STATEMENT,
    RECORD_QUERY,
} RecordKind;

typedef enum Sorting {
    SORTING_NONE,
    SORTING_ROWS,
    SORTING_VALUES,
} Sorting;

typedef struct Record {
    RecordKind kind;
    Dialect dialect;
    const char *file; /* its absolute path */
    size_t line;      /* of the word `statement` or `query` */
    size_t last_line;
    char *sql;

    char *types; /* of a query: a letter for each column */
    Sorting sorting;
    Texts expected;
} Record;

typedef struct Script {
    Record *records; /* those of included files too, in their places */
    size_t count;
    Texts files;
} Script;

Script script_read(const char *path);
void script_release(Script *script);

/* Whether `name` is the last parts of `path`. */
bool path_ends_with(const char *path, const char *name);

#endif
