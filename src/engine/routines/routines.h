/*
 * Defining functions, aggregates and actions in C.
 *
 * Plans point at a routine, and can outlive its definition. So the engine keeps each routine, with
 * its library loaded, until it is no longer defined and no running query names it.
 */
#ifndef WEIR_ENGINE_ROUTINES_ROUTINES_H
#define WEIR_ENGINE_ROUTINES_ROUTINES_H

#include "engine/statements/statement.h"
#include "expr/routine.h"

/* routines.c */

/*
 * For a CREATE without a query. Its routine is in its library, unless the application has
 * registered one. The definition is not in the catalog yet.
 */
Definition *routine_define(const Execution *execution, const weir_routine *registered);
void routines_free_unused(weir *engine);

/* library.c */

/* Loads the statement's library, which the caller then unloads, and finds its symbol. */
const weir_routine *library_find_routine(const Execution *execution, void **library);
void library_unload(void *library);

/* descriptor.c. An error has no place unless the statement has one. */

/* Whether a descriptor makes sense in itself. `name` is for the error. */
bool descriptor_check(const weir_routine *code, const char *name, Error *error);
bool descriptor_check_declaration(const weir_routine *code, const AstStatement *statement,
                                  Error *error);
size_t descriptor_argument_count(const weir_routine *code);
Type descriptor_type(weir_type type);

#endif
