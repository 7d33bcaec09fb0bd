/* Modes, as-of joins, interval events, STREAM and CONTINUE, loops and alerts. */
#ifndef WEIR_PLAN_BIND_MODELS_H
#define WEIR_PLAN_BIND_MODELS_H

#include "plan/bind/binder.h"

/* moments.c. A stream row's moment is its instant in ticks, or else its epoch. */

/* Gives a stream in FROM its `_time`, and its moments as columns that no query can name. */
bool stamp_stream(Binder *binder, BoundFrom *bound);

/* If it is a copy of an inferred column of times since the Unix epoch, their unit. Else 0. */
int64_t find_epoch_unit_ns(const Planner *planner, const Plan *plan, const Expr *expr);

/* Whether the relation changes only as epochs begin. */
bool changes_by_epoch(const Planner *planner, const Plan *plan);

typedef struct MomentSearch {
    bool counts_epochs;
    bool skips_events; /* the valid rows of interval events do not count as a stream's */
} MomentSearch;

/* Carries the moments of the stream rows that `read` come from up to the top of the plan. */
const Plan *carry_moments(Planner *planner, const Plan *plan, Ids read, MomentSearch search,
                          Exprs *moments);

/* The same for those of `read` that are columns of the queries around. */
bool add_outer_moments(Binder *binder, const WithScope *with, Ids read, MomentSearch search,
                       Exprs *moments);
const Expr *latest_moment(Planner *planner, Exprs moments);

/* An expression that is a stream row's time, plus a constant. */
typedef struct RowTime {
    size_t column;   /* NO_COLUMN if it is not that */
    int64_t offset;  /* in ticks */
    int64_t unit_ns; /* of a number that counts from the epoch; else 0 */
    bool is_finer;   /* than ticks, so that rows of one instant can differ in it */
} RowTime;

RowTime find_row_time(const Planner *planner, const Plan *plan, const Expr *expr);

/* bind_modes.c */

typedef struct Actual {
    const Plan *plan;
    Place place;
    bool is_events;    /* it is a plain relation if there is no stream to join it to */
    bool restarts;     /* by ORIGINAL RESTART, which takes the join's rows back */
    const Expr *as_of; /* or NULL */

    /* With RETROACTIVE columns: each key's latest row, and how the match finds it. */
    const Plan *latest;
    Exprs key_conditions;
    Ids followed;     /* its columns that the scope shows */
    Exprs as_settled; /* the same, as a join condition sees them */
} Actual;

/* `left` has what FOR SYSTEM_TIME AS OF can read. */
bool apply_modes(Binder *binder, const AstModes *modes, const ExprContext *left, BoundFrom *bound);

/* Makes all of the item an Actual. */
bool defer_as_actual(Binder *binder, Actual actual, BoundFrom *bound);

/* Keeps the relation under the outermost to-stream operator, if the query can start afresh. */
const Plan *place_restart(Planner *planner, const Plan *plan, bool is_stream);

/* bind_events.c. For a stream in FROM that is stamped, and has no window. */

bool apply_interval_events(Binder *binder, const Plan *scan, const AstFrom *from, BoundFrom *bound);

/* bind_actual.c */

/* Whether it is nothing but actuals so far. */
bool has_only_actuals(const BoundFrom *bound);
bool reads_actuals(Ids read, const Actuals *actuals);

/* Leaves in `conjuncts` those that can be applied without the actuals, and keeps the rest. */
bool defer_conjuncts(Planner *planner, BoundFrom *bound, Exprs *conjuncts);

/* Joins those actuals whose conditions read a stream row, or are part of an ON that does. */
bool join_ready_actuals(Binder *binder, const WithScope *with, Exprs on, BoundFrom *bound);

/* Joins them all. `conjuncts` are those of a WHERE, and lose the ones that are used. */
bool join_all_actuals(Binder *binder, const WithScope *with, Exprs *conjuncts, BoundFrom *bound);

/* A left join to a side that is one Actual. `*plan` stays as it is if that needs a plain join. */
bool left_join_actual(Binder *binder, const WithScope *with, const Actual *actual, Exprs on,
                      const Plan **plan);

/* bind_asof.c */

const Plan *plan_asof_join(Binder *binder, const AstFrom *from, const BoundFrom *left,
                           const BoundFrom *right, Exprs conjuncts);

/* bind_continue.c. For STREAM(...), once its query is bound; and for CONTINUE. */

bool take_initial_rows(Binder *binder, const AstFrom *from, BoundFrom *bound);
bool bind_continue(Binder *binder, const AstFrom *from, const WithScope *with, BoundFrom *bound);

/* For whoever goes by the order within an instant: makes each CONTINUE wait for the close. */
const Plan *plan_with_final_order(Planner *planner, const Plan *plan);

/* Sorts each instant of a stream by its visible columns, unless it has an order of its own. */
const Plan *plan_in_order(Planner *planner, const BoundFrom *stream);

/* bind_loop.c */

bool bind_loop(Binder *binder, const AstQuery *query, const WithScope *with, BoundQuery *bound);

/* Puts a stream in FROM in the window that a loop around it has for it, if any has. */
bool apply_loop_window(Binder *binder, const AstFrom *from, BoundFrom *bound, bool *is_applied);

/* The variable of a loop around the reference, if it names one. Else NULL. */
const Expr *find_loop_variable(const Binder *binder, const AstExpr *reference);
bool is_loop_variable(const Binder *binder, const Expr *expr);
const Expr *loop_stamp(const Binder *binder);

/* loop_course.c */

/* Binds what stands after FOR, and works out what is known of its passes. */
const Loop *plan_loop(Binder *binder, const AstLoop *ast);

/* bind_to_stream.c */

/* The stream of the rows that enter a relation. */
const Plan *plan_insertions(Planner *planner, const Plan *relation, SortOrder order);

/* bind_alert.c */

/* What a rule acts on, from its query's result. An alert's last output says whether it clears. */
bool bind_rule_rows(Binder *binder, const InputSchema *result, const AstStatement *statement,
                    BoundQuery *bound);

#endif
