/* Running SQL statements. */
#ifndef WEIR_ENGINE_STATEMENTS_STATEMENT_H
#define WEIR_ENGINE_STATEMENTS_STATEMENT_H

#include "engine/inputs/input.h"

/* What a client is told when a statement is done. */
typedef struct Outcome {
    const char *command; /* NULL unless it differs from `command_of` */
    uint64_t row_count;  /* written, or moved over */
} Outcome;

/* One statement on its way through. */
typedef struct Execution {
    weir *engine;
    const AstStatement *statement;
    Arena *arena; /* has its tree and its plan; a continuous query takes it over */
    Parameters parameters;
    const weir_handler *handler;
    bool is_last;                   /* nothing in its script comes after it */
    const weir_routine *registered; /* of the CREATE that stands for `weir_register` */
    bool is_for_client;             /* see `weir_session_prepare` */
    bool only_describes;      /* it is bound, and gives a result without rows, but is not run */
    weir_statement *prepared; /* NULL in a script */
    Outcome *outcome;         /* may be NULL */
} Execution;

static inline void execution_count_rows(const Execution *execution, uint64_t count)
{
    if (execution->outcome != NULL) {
        execution->outcome->row_count += count;
    }
}

/* statement.c */

/* Runs every statement, and then publishes what they made known. */
bool script_execute(weir *engine, const Script *script, Parameters parameters,
                    const weir_handler *handler);

/* Runs one statement. Every statement passes here, also one that is inside another. */
bool statement_execute(const Execution *execution);

/* After the last statement of a call: publishes, and dooms the transaction if one has failed. */
bool statements_conclude(weir *engine, bool is_done);

/* Answers a bound query at once, or starts it as a continuous one. */
bool execute_plan(const Execution *execution, QueryPlan *plan);

/* command.c */

/* PostgreSQL's tag for the statement, without a count. */
const char *command_of(const AstStatement *statement);

/* Whether it changes nothing outside its session. */
bool command_only_reads(const AstStatement *statement);

/* Whether it is a client's query that asks for one answer, and not for a stream of them. */
bool execution_wants_one_answer(const Execution *execution);

/* statement_bind.c */

/*
 * Settles the inputs of the statement's query, and binds it. If it is to be answered at once, its
 * binder has `now`, and the views that it reads are up to date. A write has a target.
 */
QueryPlan *execution_bind(const Execution *execution, const Input *target, Ids written_fields);

/* It goes on from where `old`, which may be NULL, is at the URIs that both name. */
QueryPlan *execution_bind_successor(const Execution *execution, const Query *old);

/* Gives each subquery that runs apart the input that it feeds. */
bool create_fed_inputs(weir *engine, Planner *planner);

/* key_read.c */

/* Answers a query if it is a plain read by key. Else it does nothing that shows. */
bool try_key_read(const Execution *execution, bool *is_answered);

/* definition.c */

bool execute_definition(const Execution *execution);

/* alter.c */

bool execute_add_columns(const Execution *execution);

/* The offset at which the definition of a column of CREATE STREAM or CREATE TABLE ends. */
size_t end_of_column(const AstStatement *statement, size_t column);

/* statement_key.c */

/*
 * A hash of what a statement says, whatever its spaces, comments and letter case. For a CREATE it
 * leaves out OR REPLACE, IF NOT EXISTS and WITH RESET. It is stored, so it never changes.
 */
uint64_t statement_key(const AstStatement *statement);

/* The same as if the text between two offsets were not there. */
uint64_t statement_key_without(const AstStatement *statement, size_t start, size_t end);
bool statement_creates(const AstStatement *statement);

/* create.c */

bool execute_create(const Execution *execution);
AstObjectKind created_kind(const AstStatement *statement);

/* Makes the index that the statement describes, and leaves the catalog alone. */
bool index_build(const Execution *execution, const char *name);

/* After an input has got new columns: binds the plain views over it again, for the catalogs. */
bool renew_views_over(const Execution *execution, Reference input);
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

/* Of an object that is about to go. `fate` is a word such as "dropped". */
void end_subscriber(Query *subscriber, const char *name, const char *fate);
void end_subscribers(weir *engine, Reference reference, const char *fate);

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
