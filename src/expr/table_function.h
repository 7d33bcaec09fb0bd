/* Functions that give any number of rows: unnest, generate_series and their kin. */
#ifndef WEIR_EXPR_TABLE_FUNCTION_H
#define WEIR_EXPR_TABLE_FUNCTION_H

#include "expr/function.h"

enum {
    TABLE_FUNCTION_MAX_COLUMNS = 2,
};

/* One call, part of the way through its rows. No argument is NULL. */
typedef struct Generator {
    const Type *types;
    const Value *arguments;
    size_t argument_count;
    const void *prepared; /* the function's */
    int64_t row_count;    /* given so far; the caller counts */
    Datum cursor;         /* the function's own; starts zeroed */
    Arena *arena;         /* for the long strings of one row; may be rewound between two rows */
    Error *error;
} Generator;

typedef enum Generated {
    GENERATED_ROW,
    GENERATED_END,
    GENERATED_FAILURE, /* a bad value; or, with no error set, memory has run out */
} Generated;

/* A long string in `row` may borrow from the arguments. */
typedef Generated GenerateRow(Generator *generator, Value *row);

typedef struct TableFunction {
    const char *name; /* static, as are the names of the columns */
    GenerateRow *next;
    const void *prepared;
    size_t column_count;
    const char *column_names[TABLE_FUNCTION_MAX_COLUMNS]; /* NULL: named after its alias */
    Type column_types[TABLE_FUNCTION_MAX_COLUMNS];
    bool can_fail;
} TableFunction;

bool table_function_exists(const char *name);

/* As `function_resolve`. What it prepares lives in `arena`. */
bool table_function_resolve(const char *name, Argument *arguments, size_t count, Arena *arena,
                            TableFunction *function, Error *error);

#endif
