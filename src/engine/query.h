/* A continuous query: a graph, its cursors in its inputs, its clock, and its result. */
#ifndef WEIR_ENGINE_QUERY_H
#define WEIR_ENGINE_QUERY_H

#include "engine/input.h"
#include "engine/result.h"

struct Query {
    weir *engine;
    Query *next;
    Arena arena; /* has the plan */
    Memory memory;
    Position position;
    Error error;

    TimeKind clock;
    const int64_t *periods;
    size_t period_count;
    int64_t longest_step; /* in ticks; 0 for no limit */
    Time until;           /* or TIME_BEFORE_ALL */
    bool reloads_state;

    Reader *readers;
    Time *input_starts;
    size_t input_count;
    Environment environment;
    Graph graph;
    Netter contents;
    weir_result *result;
    Input
        *target; /* where a subquery that runs apart sends its changes; its plan is its reader's */

    Frontier frontier;
    Time first_inexact;    /* under `strict`, nothing is delivered from this instant on */
    size_t batches_in_run; /* emitted since `query_run` was called */
    bool is_cut_off;
    bool has_started;
    bool has_ended;
};

/* query_create.c */

/*
 * Takes the arena over, which holds the plan, and leaves it empty. The query is running on return.
 */
bool query_create(weir *engine, QueryPlan *plan, Arena *arena, Place place,
                  const weir_handler *handler);

/* How such a query would deliver its rows, under the settings as they are. */
Delivery query_delivery(const weir *engine, const QueryPlan *plan);

/* query.c */

typedef struct QueryName {
    char text[sizeof(Position) + 16];
} QueryName;

QueryName query_name(const Query *query);
bool query_make_graph(Query *query, Blueprint blueprint);

/* Frees its state and closes its result. The rest is freed by the next function. */
void query_end(Query *query);
void queries_free_ended(weir *engine);

size_t query_used_bytes(const Query *query);

/* Ends it with an incident. */
void query_stop(Query *query, const char *cause, const char *cure);
void query_stop_for_memory(Query *query, size_t bytes);

/* Under `strict`, the query delivers nothing from the time of an incident on. */
void query_note_incident(Query *query, Time time);

/* query_clock.c */

/* Whether the input is on system time and the query is not. */
static inline bool query_restamps(const Query *query, const Input *input)
{
    return input->schema.time_kind == TIME_SYSTEM && query->clock != TIME_SYSTEM;
}

bool query_subscribe(Query *query);

/*
 * Steps as far as its clock allows. A failure of its own ends the query, and is not the engine's.
 */
bool query_run(Query *query, bool publishes);

int64_t query_next_wake_ns(const Query *query);

/* query_once.c */

/*
 * Runs a plan for one instant, on the tables as they stand. A bad value is an error. Release
 * `rows` either way.
 */
bool query_run_once(weir *engine, QueryPlan *plan, RowBuffer *rows);

#endif
