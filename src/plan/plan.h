/* The algebra: a tree of operations on changing relations. */
#ifndef WEIR_PLAN_PLAN_H
#define WEIR_PLAN_PLAN_H

#include "operators/operators.h"
#include "plan/catalog.h"
#include "plan/rules.h"

enum {
    MAX_PLAN_DEPTH = 2000,
    MAX_PLAN_SIZE = 100000, /* operators, a shared part as often as it is used */
    GUESSED_ROWS = 1000,    /* of a table that is empty so far, and of a window */
};

typedef struct Ids {
    size_t *items;
    size_t count;
} Ids;

typedef struct Exprs {
    const Expr **items;
    size_t count;
} Exprs;

/* Ordered: each allows all that the ones before it do. */
typedef enum Growth {
    GROWTH_FIXED,    /* at most `rows` */
    GROWTH_WINDOWED, /* follows the rate of the input, over `ticks` */
    GROWTH_TIMED,    /* follows the rows that a timer has not let go yet */
    GROWTH_TABLE,    /* follows the size of a table */
    GROWTH_UNBOUNDED,
} Growth;

typedef struct Bound {
    Growth growth;
    int64_t rows;
    int64_t ticks;
} Bound;

/* In each change, the column is not NULL, and at most `lag` of its units behind the clock. */
typedef struct Horizon {
    size_t column;
    int64_t lag;
    bool is_exact; /* it is just that far behind */
} Horizon;

typedef struct Horizons {
    Horizon *items;
    size_t count;
} Horizons;

typedef struct Properties {
    Expiry expiry;
    bool has_transient_rows; /* a row may come and go within one instant */
    bool keeps_input_order;  /* within an instant, rows come as they came to one input */
    bool has_net_batches;    /* no batch has two equal rows at one instant */
    bool has_unique_key;
    Ids unique_key;
    Ids forward;   /* columns that never decrease from one insertion to the next */
    Ids partition; /* columns by which its state could be divided; none if it has no key */
    Horizons horizons;
    double estimated_rows;
    Bound size;  /* of the relation that it gives */
    Bound state; /* of what it keeps beyond the open instant */
} Properties;

typedef enum PlanKind {
    PLAN_SCAN,
    PLAN_VALUES,
    PLAN_PASSES,
    PLAN_TICK,
    PLAN_PROJECT,
    PLAN_REPEAT,
    PLAN_UNION,
    PLAN_JOIN,
    PLAN_ASOF,
    PLAN_AGGREGATE,
    PLAN_SLICE,
    PLAN_RANK,
    PLAN_RECALL,

    /* These have all the columns of their input, and then those in `added`. */
    PLAN_FILTER,
    PLAN_EXPAND,
    PLAN_TOP,
    PLAN_OVER,
    PLAN_TIMER,
    PLAN_LIFETIME,
    PLAN_NET,
    PLAN_ISTREAM,
    PLAN_DSTREAM,
    PLAN_RSTREAM,
    PLAN_INITIAL,
    PLAN_LOOP_WINDOW,
    PLAN_RESTART,
    PLAN_ALERT,
    PLAN_EXCHANGE, /* only where a plan is cut into stages: see stages/ */
} PlanKind;

/* Which tasks of the next stage get a row. */
typedef enum Addressing {
    ADDRESS_BY_KEY,
    ADDRESS_THE_ONE,
    ADDRESS_ALL,
} Addressing;

/*
 * See operators/operators.h for what each kind does. Expressions and sort keys name columns by id.
 * While a subquery is being bound, its expressions may read free columns, which no input has.
 */
typedef struct Plan {
    PlanKind kind;
    const struct Plan *inputs[2];
    Ids columns;
    Ids added; /* EXPAND, OVER; the mark of a JOIN, a TIMER or an ALERT; the number of a TOP */

    size_t input; /* SCAN: among the query's inputs */
    Ids fields;   /* SCAN: each column's position in that input */
    Exprs exprs;  /* PROJECT: one for each column. VALUES: the cells. FILTER, JOIN, ASOF: conjuncts.
                     TIMER:  its condition */
    size_t row_count; /* VALUES */
    Ids arms[2];      /* UNION: where each column comes from */
    bool is_ordered;  /* UNION */
    Exprs keys[2];    /* JOIN, ASOF: of each side. Any other that has keys: the first */

    JoinKind join_kind;
    size_t strict_key_count;
    Exprs operands[2]; /* JOIN: of its inequalities. ASOF: the left ones start with the moment */
    Inequality *inequalities;
    bool uses_threshold; /* JOIN */
    Ids settled_by;      /* ASOF: the left columns whose stream rows give the moment */
    bool counts_epochs;  /* ASOF, RECALL, INITIAL */
    bool recalls_first;  /* RECALL */
    bool holds_events;   /* RANK: the valid rows of interval events */
    const Loop *loop;    /* PASSES, LOOP_WINDOW */
    size_t window;       /* LOOP_WINDOW */

    Aggregate *aggregates; /* AGGREGATE, SLICE: the columns after the keys */
    size_t aggregate_count;
    bool keeps_empty_group; /* AGGREGATE */
    Closing closing;        /* AGGREGATE: it gives each group once, if this has a grain */
    bool gives_parts;       /* AGGREGATE: another one merges its results */
    Retention retention; /* AGGREGATE, OVER, RANK: where the binder knows more than horizons tell */

    SortOrder order;   /* NET, TOP, OVER, INITIAL */
    size_t peer_count; /* TOP, OVER */
    int64_t start;     /* TOP */
    int64_t end;
    bool has_ties;
    OverCall *calls; /* OVER: one for each added column */
    bool is_forward;
    bool is_irregular;

    ExpandCall *expansions; /* EXPAND */
    size_t expansion_count;
    bool keeps_rows_without_any;
    TimerMode timer_mode;

    int64_t ticks;        /* LIFETIME, RANK, SLICE, ALERT; ASOF: how far the moment is set back */
    int64_t period;       /* NET, SLICE, TICK; the grain of a TIMER */
    int64_t rows;         /* RANK */
    int64_t slide;        /* RANK */
    bool waits_for_close; /* NET, OVER, UNION */
    bool only_grows;      /* NET: the binder knows that no closed instant takes a row back */
    bool only_delays;     /* NET: it has a period, and sums nothing */
    Ids own_inputs;       /* NET: those whose first instant it folds into */
    RstreamSpec instants; /* RSTREAM */

    Addressing addressing;   /* EXCHANGE; its keys are plain columns */
    const char *reason;      /* EXCHANGE, unless it goes by key: why, for EXPLAIN */
    bool has_broadcast_side; /* JOIN, ASOF */

    size_t depth;
    size_t size;
    Properties properties;
} Plan;

/* A table that is read as ORIGINAL. */
typedef struct Watch {
    size_t input;
    Ids fields; /* a change that leaves these as they were does not count */
    bool restarts;
} Watch;

/* What all the phases of planning one query share. */
typedef struct Planner {
    Arena *arena;
    Error *error;
    RuleSet disabled_rules;
    RuleSet applied_rules;
    TimeKind clock;
    InputSchema **inputs;
    size_t input_count;
    Ids inputs_with_mode;
    Watch *watches;
    size_t watch_count;
    Time first_stamp;           /* of its loops, or TIME_NEVER */
    bool needs_loads;           /* it must not begin while its tables are half loaded */
    const char **column_names;  /* by id; these two are only for messages and EXPLAIN */
    const char **column_tables; /* its alias in FROM, or NULL */
    Type *column_types;
    size_t column_count;
} Planner;

static inline ExprBuilder planner_builder(const Planner *planner)
{
    return (ExprBuilder){planner->arena, planner->error};
}

/* Makes a column and appends its id to `ids`. */
bool planner_add_column(Planner *planner, const char *name, Type type, Ids *ids);
const Expr *planner_column(Planner *planner, size_t id);
bool planner_columns(Planner *planner, Ids ids, Exprs *exprs);

/* A list that starts zeroed can be appended to, until it is put in a plan. */
bool ids_append(Planner *planner, Ids *ids, size_t id);
bool ids_append_all(Planner *planner, Ids *ids, Ids more);
bool ids_add(Planner *planner, Ids *ids, size_t id); /* unless it is there */
bool exprs_append(Planner *planner, Exprs *exprs, const Expr *expr);
bool exprs_append_all(Planner *planner, Exprs *exprs, Exprs more);

/* Appends the ids of those expressions that are just a column. */
bool ids_of_plain_columns(Planner *planner, Exprs exprs, Ids *ids);

/* A position, or NO_COLUMN. */
size_t ids_find(Ids ids, size_t id);
size_t exprs_find(Exprs exprs, const Expr *expr);
bool exprs_are_equal(Exprs left, Exprs right);
bool ids_include(Ids ids, Ids subset);
bool ids_overlap(Ids left, Ids right);
bool expr_reads_only(const Expr *expr, Ids ids);
bool expr_reads_any(const Expr *expr, Ids ids);
bool ids_add_read(Planner *planner, Ids *ids, const Expr *expr);
bool exprs_read_clock(Exprs exprs);
bool exprs_read_time(Exprs exprs); /* or, being volatile, depend on when they are computed */

/* Appends the parts of a boolean expression that AND joins. */
bool exprs_append_conjuncts(Planner *planner, Exprs *conjuncts, const Expr *expr);

/* The expression with each of `columns` replaced by the value at its position. */
const Expr *replace_columns(Planner *planner, const Expr *expr, Ids columns, Exprs values);

size_t plan_input_count(PlanKind kind);

/*
 * Copies the node to the arena and derives its properties, and its columns if they are its
 * input's.
 */
const Plan *plan_make(Planner *planner, Plan node);

const Plan *plan_over(Planner *planner, const Plan *plan, const Plan *first, const Plan *second);
const Plan *plan_filter(Planner *planner, const Plan *input, Exprs conjuncts);

/* One row without columns. */
const Plan *plan_unit(Planner *planner);
bool plan_is_unit(const Plan *plan);

/* A join that has all the columns of the sides that it gives. */
const Plan *plan_whole_join(Planner *planner, Plan node);

/* The same for an as-of join. */
const Plan *plan_whole_asof(Planner *planner, Plan node);

/* An inner join is a filter over a product. Finding the keys of any is left to a rule. */
const Plan *plan_join(Planner *planner, JoinKind kind, const Plan *left, const Plan *right,
                      Exprs conjuncts);

/* All the plans have these columns. */
const Plan *plan_union_all(Planner *planner, const Plan *const *plans, size_t count, Ids columns);

/* Columns on their way to being added to those of a plan. Starts with only `input`. */
typedef struct Extension {
    const Plan *input;
    Exprs exprs;
    Ids columns;
} Extension;

/* A column that has the expression's value: one that there is, or else a new one. */
bool extension_add(Planner *planner, Extension *extension, const Expr *expr, const char *name,
                   size_t *id);

/* Gives a column that has no value yet this one. */
bool extension_define(Planner *planner, Extension *extension, size_t id, const Expr *expr);
const Plan *extension_finish(Planner *planner, const Extension *extension);

/* Keeps just these columns, in this order. */
const Plan *plan_pick(Planner *planner, const Plan *input, Ids columns);

/* New columns with these values and names. `names` may be NULL. */
const Plan *plan_project(Planner *planner, const Plan *input, Exprs exprs,
                         const char *const *names);

/*
 * An Aggregate, from a node whose lists can still be appended to. Intervals that are equal but not
 * identical form one group, which shows the least of them, or the first if it must only grow.
 */
const Plan *plan_aggregate(Planner *planner, Plan node);

/* Gives such a node these keys, and a new column for each. */
bool plan_group_by_columns(Planner *planner, Plan *node, Ids keys);

/* One row for each distinct value of all the columns, which are new ones. */
const Plan *plan_distinct(Planner *planner, const Plan *input);

/* By the keys of `first`, then by each of `columns`, ascending. */
bool sort_order_by_values(Planner *planner, SortOrder first, Ids columns, SortOrder *order);

/* expressions.c */

/* Replaces each of the node's own expressions, in copies of its lists. */
bool plan_substitute(Planner *planner, Plan *node, Substitution substitution);
bool plan_replace_columns(Planner *planner, Plan *node, Ids columns, Exprs values);

/* Adds the columns that the node itself reads. */
bool plan_add_columns_read(Planner *planner, const Plan *plan, Ids *read);

/* Adds the columns that some node reads and none of its inputs has. */
bool plan_add_free_columns(Planner *planner, const Plan *plan, Ids *free);

/* Whether one of the node's own expressions can fail on a row of that input. */
bool plan_can_fail(const Plan *plan, size_t input);
bool plan_reads_clock(const Plan *plan);

/* One of the node's own expressions that is volatile, or NULL. */
const Expr *plan_find_volatile(const Plan *plan);

/* Whether the values of these columns can make a call fail, anywhere in it. */
bool expr_can_fail_on(const Expr *expr, Ids columns);
bool plan_can_fail_on(const Plan *plan, Ids columns);

/* Whether the contents of the whole plan depend on when its rows came, and not just on which. */
bool plan_depends_on_instants(const Plan *plan);

/* properties.c */

bool plan_derive_properties(Planner *planner, Plan *plan);
Bound bound_of_both(Bound left, Bound right, bool multiplies);

/* Whether an aggregate holds values of its input, and not just something for each group. */
bool plan_keeps_values(const Plan *plan);

/* Whether a CONTINUE may publish its second stream's rows before the first has ended an instant. */
bool plan_has_tentative_order(const Plan *plan);

static inline bool plan_starts_sessions(const Plan *over)
{
    return over->added.count == 1 && over->calls[0].kind == OVER_SESSION_START;
}

/* Whether no two rows of the plan agree in all of these. */
bool plan_is_unique_on(const Plan *plan, Exprs keys);

#endif
