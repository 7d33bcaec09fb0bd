/* Running SQL statements. */
#ifndef WEIR_ENGINE_STATEMENTS_STATEMENT_H
#define WEIR_ENGINE_STATEMENTS_STATEMENT_H

#include "engine/inputs/input.h"

/* One statement on its way through. */
typedef struct Execution {
    weir *engine;
    const AstStatement *statement;
    Arena *arena; /* has its tree and its plan; a continuous query takes it over */
    Parameters parameters;
    const weir_handler *handler;
    bool is_last;                   /* nothing in its script comes after it */
    const weir_routine *registered; /* of the CREATE that stands for `weir_register` */
} Execution;

/* statement.c */

/* Runs every statement, and then publishes what they made known. */
bool script_execute(weir *engine, const Script *script, Parameters parameters,
                    const weir_handler *handler);

/* statement_bind.c */

/*
 * Settles the inputs of the statement's query, and binds it. If it is to be answered at once, its
 * binder has `now`, and the views that it reads are up to date. A write has a target.
 */
QueryPlan *execution_bind(const Execution *execution, const Input *target, Ids written_fields);

/* create.c */

bool execute_create(const Execution *execution);
bool execute_restart(const Execution *execution);
bool check_view_columns(const AstStatement *statement, const BoundQuery *bound, Error *error);

/* drop.c */

typedef struct DependantName {
    char text[sizeof(Position) + 32];
} DependantName;

/* Whether a definition or a running query names the object. */
bool find_dependant(const weir *engine, Reference reference, bool counts_indexes,
                    DependantName *name);
bool execute_drop(const Execution *execution);

/* The object need not exist. */
void drop_with_dependants(weir *engine, Reference reference);

/* insert.c and update.c */

bool execute_insert(const Execution *execution);

/* For DELETE too. */
bool execute_update(const Execution *execution);
bool execute_truncate(const Execution *execution);

/* constraints.c */

bool check_null_is_allowed(const Input *input, size_t field, Place place);

/* Computes the computed ones among the fields, and checks all for NULLs. */
bool complete_rows(const Input *input, Vector *fields, size_t count, bool are_revisions,
                   Place place, Arena *arena);
bool report_duplicate(const Input *input, const Batch *rows, size_t row, Place place);

/* insert.c */

/* Inserts complete rows. Outside a transaction they are submitted as one instant, or none is. */
bool insert_rows(Input *input, const Batch *rows, Place place);

/* Submits a heartbeat, in the input's ticks. */
bool send_heartbeat(Input *input, Time time, Place place);

#endif
