/* A plan in stages, for a host that runs each as tasks. See README.md. */
#ifndef WEIR_PLAN_STAGES_STAGES_H
#define WEIR_PLAN_STAGES_STAGES_H

#include "plan/planner.h"

enum {
    MAX_STAGED_OPERATORS = 1000,
};

#define NO_STAGE SIZE_MAX

/* How one of a query's inputs comes. */
typedef struct Supply {
    bool is_fed;         /* by the host; else Weir reads it */
    bool is_partitioned; /* among tasks, so its rows have no order of arrival */
    bool is_small;
    bool is_loaded_first; /* a table on system time, which is whole at the first instant */
} Supply;

typedef struct StageRequest {
    const Supply *supplies;
    const char *single_output; /* why one task must give all the result; else NULL */
    bool has_until;
} StageRequest;

/* A tree of operators that runs within one task. Its scans read its stage's ports. */
typedef struct Fragment {
    Blueprint blueprint;
    size_t top; /* in the whole blueprint: the exchange that takes its rows, or the root */
    const Plan *exchange; /* NULL at the root */
    ColumnList key;       /* of that exchange */
    size_t stage;         /* that it sends to */
    size_t port;
} Fragment;

typedef struct StagePort {
    size_t sender; /* a stage */
    RowType type;
    Addressing addressing;
    ColumnList key;
} StagePort;

typedef struct JobStage {
    const char *single_reason; /* NULL if it can have many tasks */
    Fragment *fragments;       /* just one, unless it reads inputs */
    size_t fragment_count;

    Ids inputs; /* of the query, that it reads. It then has no ports, and its scans read those */
    bool is_fed;
    StagePort *ports;
    size_t port_count;

    /* These include the stages that only tell of the clock, or hear of it. */
    Ids senders;
    Ids receivers;
    bool follows_clock; /* time alone can give it something to show, without end */
} JobStage;

/* Senders come before their receivers, and the last stage gives the result. */
typedef struct Staging {
    JobStage *stages;
    size_t count;
    size_t *stage_of_node; /* in the whole blueprint. An exchange counts as its receiver's */
    bool closes_windows;
} Staging;

/* For a finished plan, whose root and blueprint are replaced by those with the exchanges. */
bool plan_stages(QueryPlan *plan, const StageRequest *request, Staging *staging);

/* These refuse a volatile call. The expression may be NULL. */
bool check_is_repeatable(const Expr *expr, Error *error);
bool check_plan_is_repeatable(const Plan *plan, Error *error);

void staging_explain(const QueryPlan *plan, const Staging *staging, Buffer *text);

/* It differs between stages whose states could not stand for each other. It is stored. */
uint64_t stage_fingerprint(const JobStage *stage);

#endif
