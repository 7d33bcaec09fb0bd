/* What the parts of stage planning share. */
#ifndef WEIR_PLAN_STAGES_STAGER_H
#define WEIR_PLAN_STAGES_STAGER_H

#include "plan/stages/stages.h"

typedef struct Stager {
    Planner *planner;
    const StageRequest *request;
    bool has_periods;   /* the query runs on to a boundary at its end */
    bool gathers_clock; /* closing windows share a task with all that follows the clock */
} Stager;

/* refusals.c */

bool check_can_be_hosted(const QueryPlan *plan, const StageRequest *request);

/* For a chain of steps over a scan. Gives NULL. */
const Plan *refuse_order_of_partitions(const Stager *stager, const Plan *plan);

/* ties.c */

/* The plan without those uses of a partitioned stream's `_seq` that cannot change its answer. */
const Plan *drop_idle_ties(const Stager *stager, const Plan *root);

/* spread.c */

typedef enum SpreadKind {
    SPREAD_AS_READ,
    SPREAD_IN_ONE,
    SPREAD_IN_ALL, /* each task has every row */
    SPREAD_BY_KEY,
} SpreadKind;

typedef struct Spread {
    SpreadKind kind;
    Ids *holders; /* for each column of the key, those of the plan that have its value */
    size_t width; /* 0 if a column of the key has none */
} Spread;

bool find_spread(Planner *planner, const Plan *plan, Spread *spread);

/* Whether the rows are divided by just these columns, in this order; with none, in one task. */
bool spread_has_key(Spread spread, Ids key);

/* The side of a join that is not broadcast. */
size_t divided_side(const Plan *join);

/* The scan under a plan whose rows are as they were read. */
const Plan *scan_under(const Plan *plan);

/* exchanges.c */

/* Where rows are wanted. */
typedef struct Destination {
    Ids key;            /* none for one task */
    const char *reason; /* for one task */
    bool needs_order;   /* within an instant, as one graph would give it */
} Destination;

const Plan *send_rows(const Stager *stager, const Plan *plan, Destination destination);
const Plan *gather_rows(const Stager *stager, const Plan *plan, const char *reason);
const Plan *broadcast_rows(const Stager *stager, const Plan *plan, const char *reason);

/* To one task, or by a key that is among `allowed`, whichever; they may stay where they are. */
const Plan *settle_rows(const Stager *stager, const Plan *plan, Ids allowed);

/* Whether it takes each row by itself or with its equals, and so can run under any key. */
bool takes_any_key(const Plan *plan);

/* Whether it also keeps nothing, and does not multiply rows. */
bool is_light_step(const Plan *plan);

/* arrange.c */

/* The plan with its exchanges. */
const Plan *arrange_stages(const Stager *stager, const Plan *root);
bool node_closes_windows(const Plan *plan);
bool node_follows_clock(const Stager *stager, const Plan *plan);

/* parts.c */

bool reads_parts(const Plan *aggregate);

/* Whether an aggregate or a slice could be computed apart for each key group of its input. */
bool can_run_in_parts(const Plan *plan);

/* The parts of such a one. For an aggregate, `merge` is the node that must go over them. */
const Plan *plan_parts(const Stager *stager, const Plan *whole, Plan *merge);

/* Whether it gives a value that stands for the key group of its operands, and is in that group. */
bool is_key_group_call(const Expr *expr);

#endif
