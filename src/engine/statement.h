/* Running SQL statements. */
#ifndef WEIR_ENGINE_STATEMENT_H
#define WEIR_ENGINE_STATEMENT_H

#include "engine/input.h"

/* One statement on its way through. */
typedef struct Execution {
    weir *engine;
    const AstStatement *statement;
    Arena *arena; /* has its tree and its plan; a continuous query takes it over */
    Parameters parameters;
    const weir_handler *handler;
    bool is_last; /* nothing in its script comes after it */
} Execution;

/* Runs every statement, and then publishes what they made known. */
bool script_execute(weir *engine, const Script *script, Parameters parameters,
                    const weir_handler *handler);

/* Settles the inputs of the statement's query, and binds it. */
QueryPlan *execution_bind(const Execution *execution, RowType insert_types);

bool plan_depends_on_source(const QueryPlan *plan);

/* insert.c */

bool execute_insert(const Execution *execution);

bool check_null_is_allowed(const Input *input, size_t field, Place place);

/*
 * Checks rows that have all the declared columns, and submits them as one instant, or none of
 * them.
 */
bool insert_rows(Input *input, const Batch *rows, Place place);

/* Submits a heartbeat, in the input's ticks. */
bool send_heartbeat(Input *input, Time time, Place place);

#endif
