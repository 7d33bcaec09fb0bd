/* The consumer's side of placement. See README.md here. */
#ifndef WEIR_ENGINE_PLACEMENT_PLACEMENT_H
#define WEIR_ENGINE_PLACEMENT_PLACEMENT_H

#include "engine/statements/statement.h"

/*
 * The name of an input that stands for a query on another node:
 *
 *   weir://host:port/name?options#0123456789abcdef SELECT count(*) FROM $1 [RANGE 1 HOUR]
 *
 * The digits are a hash of the query as it was written here, and the mark stands for the name.
 */
#define PLACED_INPUT_MARK "$1"

enum {
    PLACED_HASH_DIGITS = 16,
};

/* split.c */

/* The statement with an input in place of each query that its node has agreed to run. */
const AstStatement *placement_split(const Execution *execution);

/* The same, for the queries whose inputs are in the catalog. */
const AstStatement *placement_split_again(const Catalog *catalog, const AstStatement *statement,
                                          Arena *arena);

/* demand.c */

/* Tells its source what its readers want, if that may have changed. */
bool input_send_demand(Input *input);

/* A line for each input of a finished plan that is on another node. */
bool placement_explain(const QueryPlan *plan, Buffer *text);

#endif
