/*
 * WITH RECURSIVE, for the catalogs only.
 *
 * Clients follow a type to the types that it is made of with a recursive query. Here such a chain
 * is short: an array and its element. So the query is written out for that many levels, and fails
 * if one more would have a row.
 */
#ifndef WEIR_PLAN_RECURSION_H
#define WEIR_PLAN_RECURSION_H

#include "plan/catalog.h"

/* Where a query of the form `start UNION step` names itself, once, in the step's FROM; or NULL. */
const AstFrom *find_recursion(const AstWith *with);

/* For one that does. The result does not name itself. */
const AstQuery *unroll_recursion(const AstWith *with, Arena *arena, Error *error);

/* `name` is where a query names itself or a later one. */
bool refuse_recursion_at(AstName name, Error *error);

#endif
