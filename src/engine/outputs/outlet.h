/* What a sink or a rule does with the rows of its query. */
#ifndef WEIR_ENGINE_OUTPUTS_OUTLET_H
#define WEIR_ENGINE_OUTPUTS_OUTLET_H

#include "engine/queries/view.h"
#include "engine/target.h"

/* Just one of these is set, or none. Expressions read the query's columns by position. */
typedef struct Action {
    const Expr *call;
    Target *target;
    bool is_to_stdout;   /* of the target */
    const Error *outage; /* in place of a target that a recovery could not open */
    bool keeps_contents; /* since such an outage, what its files hold is not its own to cut */
    Inlet *inlet;
    const Expr **fields; /* with an inlet: the value of each of its stream's columns */
} Action;

typedef enum Occasion {
    ON_FIRING,
    ON_CLEARING,
} Occasion;

struct Outlet {
    weir *engine;
    Arena arena;
    AstObjectKind kind;
    const char *name;
    Query *query; /* NULL until it is attached */
    weir_handler handler;
    Action actions[2]; /* by occasion */
    bool is_alert;     /* the last column of its rows says the occasion */

    /* What its query was planned for. */
    const char *keys;
    AstDuration delay;
};

/* What the actions are given. */
typedef struct OutletRows {
    const InputSchema *schema;
    bool are_changes;
    bool is_live;
    Inputs upstream; /* all that they come from */
} OutletRows;

/* outlet.c. The outlet may be NULL in all but the first two. */

void outlet_attach(Outlet *outlet, Query *query);

/* An action that fails is an incident. False means that memory ran out, or that it is refused. */
bool outlet_accept(Outlet *outlet, const Batch *rows);
bool outlet_is_refused(const Outlet *outlet);

/* Flushes its targets, and lets go of them and of its streams. */
void outlet_close(Outlet *outlet);
void outlet_free(Outlet *outlet);
bool outlets_flush(weir *engine);
bool outlets_drain(weir *engine);
bool outlet_has_unsent_rows(const Outlet *outlet);
Congestion outlet_congestion(const Outlet *outlet);
bool outlets_end_replay(weir *engine);
void outlets_report_outages(weir *engine);

/* The running query of a sink, or the one that acts for a rule. Else NULL. */
Query *find_outlet_query(const weir *engine, const char *name);

/* actions.c */

/* Binds the statement's actions. With `opens`, their targets and streams are taken hold of. */
Outlet *outlet_create(const Execution *execution, const OutletRows *rows, bool opens);

/* sink.c and rule.c. Without `acts`, it only checks that the rule could be created or replaced. */

bool sink_define(const Execution *execution);
bool rule_define(const Execution *execution, bool acts);

/* The finished plan of the query that acts on a rule's result. */
QueryPlan *rule_plan_acting(weir *engine, const AstStatement *statement, InputSchema *result,
                            RuleSet disabled_rules, Arena *arena);

#endif
