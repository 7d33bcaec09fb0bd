/* The tables that `table_function_resolve` searches. */
#ifndef WEIR_EXPR_FUNCTIONS_GENERATOR_H
#define WEIR_EXPR_FUNCTIONS_GENERATOR_H

#include "expr/functions/signature.h"
#include "expr/table_function.h"

enum {
    GENERATOR_MAX_PARAMETERS = 3,
};

/* Settles the types of the arguments and the columns, which start as one with no name. */
typedef bool TableRefiner(Resolution *call, Arena *arena, TableFunction *function);

typedef struct TableSignature {
    const char *name; /* NULL at the end of a table */
    TypeSet parameters[GENERATOR_MAX_PARAMETERS];
    unsigned required_count;
    TypeKind result;
    Traits traits;
    GenerateRow *next;
    TableRefiner *refine; /* may be NULL */
} TableSignature;

extern const TableSignature SERIES_GENERATORS[];
extern const TableSignature PART_GENERATORS[];
extern const TableSignature MATCH_GENERATORS[];

#endif
