/* A continuous query: a graph, its cursors in its inputs, its clock, and its result. */
#ifndef WEIR_ENGINE_QUERIES_QUERY_H
#define WEIR_ENGINE_QUERIES_QUERY_H

#include "engine/inputs/input.h"
#include "engine/queries/result.h"

typedef struct Outlet Outlet;
struct ViewChange;

struct Query {
    weir *engine;
    Query *next;
    Wiring wiring;
    Arena arena; /* has the plan */
    const QueryPlan *plan;
    Memory memory;
    Position position;
    Error error;
    size_t holder_count;     /* the engine's list, and each trunk that runs a part of its plan */
    Trunk *trunk;            /* that it is, or NULL */
    Inheritance inheritance; /* until it has subscribed */
    bool carries_stream_on;  /* from a query that had begun, so it has no beginning of its own */

    /* For a folder. A subquery that runs apart is stored with its reader, and has no recipe. */
    uint64_t id;
    bool is_stored;
    const char *recipe;
    size_t recipe_length;
    uint64_t mark;   /* by which its script knows it, if it is a script's own query */
    bool is_dormant; /* such a one from an earlier run, which this run has not taken up */
    Saved saved_graph;

    TimeKind clock;
    const int64_t *periods;
    size_t period_count;
    int64_t longest_step; /* see `plan_longest_step` */
    Time until;           /* or TIME_BEFORE_ALL */
    bool reloads_state;
    bool counts_epochs;
    bool merges_instants; /* only its contents are seen, and those do not depend on instants */

    Reader *readers;
    Time *input_starts;
    size_t input_count;
    Environment environment;
    Graph graph;
    Netter contents;
    weir_result *result;
    Input *target;  /* of a materialized view; or of a subquery that runs apart, whose plan is its
                       reader's */
    Outlet *outlet; /* of a sink or a rule */
    Time repeats_through; /* a stream's new query is making what the old one has given already */
    uint64_t delivered_batches;
    uint64_t last_walk;

    Frontier frontier;
    Time first_instant;    /* since it last started afresh */
    Time first_inexact;    /* under `strict`, nothing is delivered from this instant on */
    size_t batches_in_run; /* emitted since `query_run` was called */
    int64_t run_start_ns;  /* when the first of those was */
    bool is_overdue;
    bool is_cut_off;
    bool is_running;
    bool has_early_answer; /* its view has the one for the tables as they are */
    bool awaits_loads;     /* of its tables' sources, before it can start */
    bool owes_first_epoch;
    bool has_started;
    bool is_halted; /* by ORIGINAL: its view stays as it was, and its clock goes on */
    Time halted_after;
    Time handed_over_at; /* it has closed this instant of its stream, which stays open for the next
                          */
    bool reads_new_stream; /* which the query before it did not, and which may be behind its view */
    bool has_ended;
};

static inline bool query_is_view(const Query *query)
{
    return query->target != NULL && input_is_view(query->target);
}

static inline bool query_is_feeder(const Query *query)
{
    return query->target != NULL && !input_is_view(query->target);
}

/* For a display, which leaves what else runs as it is. */
static inline bool query_is_watched(const Query *query)
{
    return query->result != NULL && query->result->watch != NULL;
}

/* query_create.c */

/*
 * Takes the arena over, which holds the plan, and leaves it empty. The query is running on return.
 */
bool query_create(weir *engine, QueryPlan *plan, Arena *arena, Place place,
                  const weir_handler *handler);

/* The same for a finished plan, which takes the place of any query that the view has. */
bool query_create_for_view(Input *view, const Input *before, const struct ViewChange *change,
                           Arena *arena, Place place);

/* The same for a sink or a rule. It takes the outlet over, also if it fails. */
bool query_create_for_outlet(weir *engine, QueryPlan *plan, Arena *arena, Place place,
                             Outlet *outlet);

/*
 * A query of a finished plan that is attached to its inputs, with no state and no event: it is
 * about to be loaded. It takes over the plan's arena. `view` may be NULL.
 */
Query *query_remake(weir *engine, QueryPlan *plan, Place place, ResultShape shape, Input *view);

/* Whether a pipe or a terminal feeds the plan, through any views and rules. */
bool plan_is_live(weir *engine, const QueryPlan *plan, bool *is_live);

/* Whether it delivers what a new query of its plan would, under the settings as they are. */
bool query_suits_settings(const Query *query);

/* Finishes the plan as such a query would, under the settings as they are. */
bool query_finish_plan(weir *engine, QueryPlan *plan);

/* The result that `query_create` would give the plan. Its `type` is left empty. */
bool query_foresee_shape(weir *engine, const QueryPlan *plan, ResultShape *shape);

/* notices.c */

/* Warns of what is likely to surprise the author of a new query. */
bool query_give_notices(const Query *query);

/* query.c */

typedef struct QueryName {
    char text[sizeof(Position) + 16];
} QueryName;

/* The incident of an expression that has failed on a row. */
typedef struct FailureText {
    char message[sizeof((Error *)NULL)->message + sizeof(TimeText) + 16];
    const char *hint;
} FailureText;

FailureText failure_text(const Error *failure, Time time, TimeKind clock);

/* Of a zeroed one, which is in no list and has no readers yet. */
void query_init(Query *query, weir *engine, const QueryPlan *plan);

/* NULL if it does not read that input. */
Reader *query_find_reader(const Query *query, const InputSchema *input);

QueryName query_name(const Query *query);
void query_report(const Query *query, const char *kind, const char *message, const char *hint);
void query_make_environment(Query *query);
bool query_make_graph(Query *query, Blueprint blueprint);

/* Frees its state and closes its result. The rest is freed by the next function. */
void query_end(Query *query);
void queries_free_ended(weir *engine);

/* Frees one that has ended, if nothing else holds it. */
void query_let_go(Query *query);

/* For a query whose trunk has failed. */
void query_take_failure(Query *query, const Query *trunk);

size_t query_used_bytes(const Query *query);

/* Ends it before its input has, and so also all that reads it. */
void query_abandon(Query *query);

/* The incident of a query that stops; and the same as `query_abandon`, with that. */
void query_report_stop(const Query *query, const char *cause, const char *cure);
void query_stop(Query *query, const char *cause, const char *cure);
void query_stop_for_memory(Query *query, size_t bytes);
void query_stop_as_overdue(Query *query);

/* Under `strict`, the query delivers nothing from the time of an incident on. */
void query_note_incident(Query *query, Time time);

/* query_steps.c */

/* Whether the input is on system time, and the query is not, or cannot start yet. */
static inline bool query_restamps(const Query *query, const Input *input)
{
    return input->schema.time_kind == TIME_SYSTEM &&
           (query->clock != TIME_SYSTEM || query->awaits_loads);
}

/* A visitor, whose context is a Reader. The rows enter at the query's open instant. */
bool reader_hold_unstamped(void *context, const Batch *batch);

/* For one that has just started: feeds only the rows that wait for a time. */
bool query_feed_first_rows(Query *query);

/* Feeds the rows that wait for a time, and then those of the backlogs through the target. */
bool query_step_to(Query *query, Frontier target, bool publishes);

/* query_watch.c */

/* The same, as far as its ORIGINAL tables allow; it stops or starts afresh where one changes. */
bool query_step_watching(Query *query, Frontier target, bool publishes);

/* Drops its operators. It keeps its view or its actions, and its clock goes on. */
bool query_halt(Query *query);

/* query_clock.c */

/*
 * Whether a table under it, on system time, has yet to get its first rows from its source. Half of
 * a described source's snapshot is a state that its peer never had, so every query waits for those.
 */
bool query_has_loading_table(const Query *query, bool only_described, bool *has);

/* Where a clock stops at the end of input: at `until` if that is set, or else on each period. */
Time last_instant_after(Time last_of_input, Time until, const int64_t *periods,
                        size_t period_count);

/* Its output is complete through this. */
Frontier query_promise(const Query *query);

/* For a query that is being replaced: gives all that the rows so far call for. */
bool query_hand_over(Query *query);

/* TIME_NEVER while it is not known. */
Time query_first_instant(const Query *query);
bool query_start(Query *query, Time first);

/* Only running out of memory is a failure of the engine, and gives false. */
bool query_end_after_failure(Query *query);

/*
 * Steps as far as its clock allows. A failure of its own ends the query, and is not the engine's.
 */
bool query_run(Query *query, bool publishes);

/* For the query of a view that has ended: steps on to a later instant. */
bool query_coast(Query *query, Frontier target, bool publishes);

int64_t query_next_wake_ns(const Query *query);

/* query_subscribe.c */

bool query_subscribe(Query *query);

/* The table as the reader has it: less the changes that are still ahead of its cursor. */
bool reader_visit_table(Reader *reader, BatchVisitor visitor);
bool reader_hold_table(Reader *reader);

/* query_once.c */

/*
 * Runs a plan for one instant, on the tables as they stand. A bad value is an error. Release
 * `rows` either way.
 */
bool query_run_once(weir *engine, QueryPlan *plan, RowBuffer *rows);

/* Visits what a query that has not had its first instant holds: its answer on empty streams. */
bool query_visit_early_answer(const Query *query, BatchVisitor visitor);

/* What the clock of a one-time query on these inputs shows: NULL if that has not started. */
Value clock_of_survey(weir *engine, const Survey *survey);

#endif
