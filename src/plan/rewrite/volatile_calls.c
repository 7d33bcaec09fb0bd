#include "plan/rewrite/volatile_calls.h"

/* The first volatile call in a volatile expression. */
static const Expr *find_call(const Expr *expr)
{
    for (size_t i = 0; expr->function.volatile_site == NULL && i < expr->operand_count; i++) {
        if (expr->operands[i]->is_volatile) {
            return find_call(expr->operands[i]);
        }
    }
    return expr;
}

static bool refuse(Planner *planner, const Expr *expr, const char *cause, const char *cure)
{
    const Function *function = &find_call(expr)->function;
    error_at(planner->error, *function->volatile_site, SQLSTATE_NOT_SUPPORTED,
             "%s is volatile, but %s", function->name, cause);
    return error_hint(planner->error, "%s", cure);
}

typedef struct Hoisting {
    Planner *planner;
    Extension extension;
} Hoisting;

/* An expression goes down whole, so that a CASE or an AND still guards its calls. */
static const Expr *hoist(void *context, const Expr *expr)
{
    Hoisting *hoisting = context;
    Planner *planner = hoisting->planner;
    if (!expr->is_volatile || (expr->reads_clock && expr->function.volatile_site == NULL)) {
        return expr;
    }
    if (expr->reads_clock) {
        refuse(planner, expr, "it would be called again whenever now() moves",
               "give it the row's own time instead");
        return NULL;
    }
    size_t id;
    return extension_add(planner, &hoisting->extension, expr, find_call(expr)->function.name, &id)
               ? planner_column(planner, id)
               : NULL;
}

static const Plan *hoist_from(Planner *planner, const Plan *plan)
{
    if (plan == NULL) {
        return NULL;
    }
    Hoisting hoisting = {planner, {.input = plan->inputs[0]}};
    Plan node = *plan;
    if (!plan_substitute(planner, &node, (Substitution){hoist, &hoisting})) {
        return NULL;
    }
    node.inputs[0] = extension_finish(planner, &hoisting.extension);
    return plan_make(planner, node);
}

/*
 * What cannot depend on a volatile conjunct goes below it, where it can still be the key of a join.
 * Comparisons with the clock, which retract rows, stay above.
 */
static const Plan *pin_filter(Planner *planner, const Plan *filter)
{
    Exprs below = {0};
    Exprs pinned = {0};
    Exprs above = {0};
    for (size_t i = 0; i < filter->exprs.count; i++) {
        const Expr *conjunct = filter->exprs.items[i];
        bool is_pinned = conjunct->is_volatile || (conjunct->can_fail && pinned.count > 0);
        Exprs *steady = is_pinned ? &pinned : &below;
        if (!exprs_append(planner, conjunct->reads_clock ? &above : steady, conjunct)) {
            return NULL;
        }
    }
    Exprs all = {0};
    if ((pinned.count > 0 && !exprs_append(planner, &all,
                                           expr_connect(planner_builder(planner), EXPR_AND,
                                                        pinned.items, pinned.count))) ||
        !exprs_append_all(planner, &all, above)) {
        return NULL;
    }
    return hoist_from(planner,
                      plan_filter(planner, plan_filter(planner, filter->inputs[0], below), all));
}

static const Plan *pin_node(Planner *planner, const Plan *plan)
{
    const Expr *expr = plan_find_volatile(plan);
    if (expr == NULL || plan->kind == PLAN_VALUES ||
        (plan->kind == PLAN_PROJECT && !plan_reads_clock(plan))) {
        return plan;
    }
    if (plan_input_count(plan->kind) > 1) {
        refuse(planner, expr, "the condition of this join or subquery may be tested more than once",
               "compute it for the rows of one side, in a subquery in FROM");
        return NULL;
    }
    return plan_pick(
        planner, plan->kind == PLAN_FILTER ? pin_filter(planner, plan) : hoist_from(planner, plan),
        plan->columns);
}

const Plan *pin_volatile_calls(Planner *planner, const Plan *plan)
{
    if (plan == NULL) {
        return NULL;
    }
    const Plan *inputs[2] = {NULL, NULL};
    for (size_t i = 0; i < plan_input_count(plan->kind); i++) {
        inputs[i] = pin_volatile_calls(planner, plan->inputs[i]);
    }
    plan = plan_over(planner, plan, inputs[0], inputs[1]);
    return plan == NULL ? NULL : pin_node(planner, plan);
}

typedef struct Checking {
    Planner *planner;
    Running running;
    const Place **sites;
    size_t site_count;
    size_t earlier_count; /* of the sites, those in other nodes than the present one */
} Checking;

static const Expr *note_site(void *context, const Expr *expr)
{
    Checking *checking = context;
    const Place *site = expr->function.volatile_site;
    if (site == NULL) {
        return expr;
    }
    for (size_t i = 0; i < checking->earlier_count; i++) {
        if (checking->sites[i] == site) {
            refuse(checking->planner, expr,
                   "the rows that it is called for are needed twice, and would differ",
                   "put those rows in a table or a materialized view first");
            return NULL;
        }
    }
    return arena_append(checking->planner->arena, &checking->sites, &checking->site_count, &site,
                        sizeof site)
               ? expr
               : NULL;
}

static bool reads_stream(const Planner *planner, const Plan *plan)
{
    bool reads = plan->kind == PLAN_SCAN && !planner->inputs[plan->input]->is_table;
    for (size_t i = 0; !reads && i < plan_input_count(plan->kind); i++) {
        reads = reads_stream(planner, plan->inputs[i]);
    }
    return reads;
}

/* Within one instant, rows are netted before an expression that can fail. */
static bool can_retract(const Checking *checking, const Plan *input)
{
    if (input->properties.expiry == EXPIRY_NEVER || checking->running == RUNS_AT_ONE_INSTANT) {
        return false;
    }
    return checking->running == RUNS_CONTINUOUSLY || reads_stream(checking->planner, input);
}

static bool check_node(Checking *checking, const Plan *plan)
{
    for (size_t i = 0; i < plan_input_count(plan->kind); i++) {
        if (!check_node(checking, plan->inputs[i])) {
            return false;
        }
    }
    const Expr *expr = plan_find_volatile(plan);
    if (expr == NULL || plan->kind == PLAN_VALUES) {
        return true;
    }
    if (plan->kind != PLAN_PROJECT || can_retract(checking, plan->inputs[0])) {
        return refuse(checking->planner, expr,
                      "the rows here can be retracted, and it would not give the same result again",
                      "call it on the rows of a stream: in a subquery before the window, or "
                      "around ISTREAM(...)");
    }
    Plan copy = *plan;
    checking->earlier_count = checking->site_count;
    return plan_substitute(checking->planner, &copy, (Substitution){note_site, checking});
}

bool check_volatile_calls(Planner *planner, const Plan *plan, Running running)
{
    return check_node(&(Checking){.planner = planner, .running = running}, plan);
}
