/* The queries behind a materialized view, a sink or a rule, and what their operators have done. */
#ifndef WEIR_ENGINE_SYSTEM_RUNNING_H
#define WEIR_ENGINE_SYSTEM_RUNNING_H

#include "dataflow/profile.h"
#include "engine/queries/query.h"
#include "engine/system/system.h"
#include "plan/explain.h"

/* A rule has all three. A query is NULL once it has ended. */
typedef struct RunningObject {
    const Definition *definition;
    const Input *result;   /* of a view or a rule */
    const Query *producer; /* of that result */
    const Query *acting;   /* of a sink or a rule */
} RunningObject;

/* False if the definition is not of a kind that runs. */
bool running_object_find(const weir *engine, const Definition *definition, RunningObject *object);

/* Fills a system table with what `add` makes of each, once all have caught up. */
bool for_each_running(SystemRows *rows, bool (*add)(SystemRows *, const RunningObject *));

/* "running", "ended" or "stopped". */
const char *running_object_status(const RunningObject *object);

/* Whether it has operators to look at. It may be NULL. */
bool query_has_operators(const Query *query);

/* The query itself, or its subquery that runs apart; NULL if that has no operators. */
const Query *query_of_line(const Query *query, const PlanLine *line);

/* For a line of the query's plan. All is zero in a subquery that has ended. */
Measurement query_measure(const Query *query, const PlanLine *line, size_t *sharer_count);

/* Its own, and those of its subqueries that run apart. It may be NULL. */
size_t query_state_bytes(const Query *query);

/* The input on event time that its clock waits for, through any views; or NULL. */
const Input *query_slowest_input(const Query *query);

#endif
