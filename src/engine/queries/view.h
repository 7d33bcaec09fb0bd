/*
 * Materialized views at run time.
 *
 * A view is an input that a query feeds. It keeps a relation's rows as a table does, and all of a
 * stream's in its backlog. Its readers run after its query has, never in the middle of a step, and
 * its frontier holds them back until then.
 */
#ifndef WEIR_ENGINE_QUERIES_VIEW_H
#define WEIR_ENGINE_QUERIES_VIEW_H

#include "engine/queries/query.h"
#include "engine/statements/statement.h"

typedef struct Inputs {
    Input **items;
    size_t count;
} Inputs;

/* Lists the inputs and all that the views among them read, each after what it reads. */
bool list_upstream(weir *engine, const Survey *survey, Arena *arena, Inputs *inputs);

/*
 * Whether a source feeds any of them. Any source that is still open feeds the incidents. One that a
 * run has left open counts only for a script, since nothing else will end it.
 */
bool inputs_have_source(const weir *engine, Inputs inputs);
bool engine_has_open_source(const weir *engine);

/* Takes changes from the view's query. */
bool view_accept(Input *view, const Batch *changes);

/* At its query's first instant: takes out what was there before. */
bool view_start(Input *view, Time first_instant);

/*
 * Until that instant a relation holds its early answer, the one on empty streams. That is a whole
 * one-time query, so it is brought up to date only when something is about to see it.
 */
bool view_refresh_early_answer(Input *view);

/* After its query has run: moves its frontier on to the query's, and runs its readers. */
bool view_catch_up(Input *view, Frontier frontier);

/*
 * A view whose inputs have ended holds no reader back, but its rows may still expire. It coasts:
 * each reader runs it on as far as that reader is about to go.
 */
bool views_coast(const Query *query, Frontier target, bool publishes);

/* Brings the views on system time that a query reads up to the system clock. */
bool views_pull(const Query *query);

/* Makes the views among these inputs show all that has been committed. */
bool views_prepare_to_be_read(weir *engine, Inputs inputs, Place place);

static inline bool view_is_halted(const Input *view)
{
    return view->producer != NULL && view->producer->is_halted;
}

/* Frees its rows, and stops its readers too. */
void view_stop(Input *view);

/* view_definition.c */

/* A view, or the result of a rule's query, that can be created or replaced. */
typedef struct ViewChange {
    QueryPlan *plan;
    InputSchema schema;
    Input *old;     /* or NULL */
    bool is_reused; /* its readers go on */
    bool resets;
    Inheritance inheritance;
} ViewChange;

/* Whether a query would be given the rows of the open instant again. */
bool plan_has_history(const QueryPlan *plan);

bool view_describe(InputSchema *schema, const AstStatement *statement, const QueryPlan *plan,
                   Arena *arena);

/* The column that has each row's time, if the plan gives a stream with one. Else NO_COLUMN. */
size_t plan_find_time_column(const QueryPlan *plan);
bool view_prepare(const Execution *execution, ViewChange *change);
bool view_apply(const Execution *execution, const ViewChange *change);

/* Without `acts`, it only checks that the view could be created or replaced. */
bool view_define(const Execution *execution, bool acts);

/* query_create.c. The old query shows all that it knows, so that nothing of a stream is lost. */

bool view_hand_over(Input *view, const ViewChange *change);

#endif
