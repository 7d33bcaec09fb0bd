#include "plan/planner.h"

#include <assert.h>

#include "dataflow/profile.h"
#include "plan/bind/models.h"
#include "plan/bind/system.h"
#include "plan/rewrite/rewrite.h"
#include "plan/rewrite/volatile_calls.h"

enum {
    BOUNDARIES_PER_STEP = 256, /* a union or a join queues all that one step makes */
};

static bool choose_clock(Planner *planner, const Survey *survey)
{
    const SurveyedInput *decider = NULL;
    for (size_t i = 0; i < survey->input_count; i++) {
        const SurveyedInput *surveyed = &survey->inputs[i];
        TimeKind kind = surveyed->input->time_kind;
        if (decider != NULL && kind != TIME_SYSTEM &&
            (kind == TIME_INTEGER) != (planner->clock == TIME_INTEGER)) {
            bool is_integer = kind == TIME_INTEGER;
            error_at(
                planner->error, surveyed->name.place, SQLSTATE_TYPE_MISMATCH,
                "one query cannot mix the integer time of \"%s\" with the timestamps of \"%s\"",
                (is_integer ? surveyed : decider)->name.text,
                (is_integer ? decider : surveyed)->name.text);
            return error_hint(
                planner->error,
                "if the integer counts from 1970, declare it as TIME BY ts IN SECONDS");
        }
        if (kind > planner->clock) {
            planner->clock = kind;
            decider = surveyed;
        }
        if (!arena_append(planner->arena, &planner->inputs, &planner->input_count, &surveyed->input,
                          sizeof(InputSchema *))) {
            return false;
        }
    }
    return true;
}

TimeKind survey_clock(const Survey *survey)
{
    TimeKind clock = TIME_SYSTEM;
    for (size_t i = 0; i < survey->input_count; i++) {
        TimeKind kind = survey->inputs[i].input->time_kind;
        clock = kind > clock ? kind : clock;
    }
    return clock;
}

/* The body must make sense for any arguments of the declared types. */
static bool check_function(QueryPlan *plan, const AstStatement *statement)
{
    Planner *planner = &plan->planner;
    Ids parameters = {0};
    Exprs arguments;
    for (size_t i = 0; i < statement->function.parameter_count; i++) {
        if (!planner_add_column(planner, "parameter", statement->function.parameters[i].type,
                                &parameters)) {
            return false;
        }
    }
    ExprContext caller = {&(Scope){0}, &(WithScope){0}, .clause = "a function"};
    return (planner_columns(planner, parameters, &arguments) &&
            bind_function_body(&plan->binder, &caller, statement, arguments) != NULL) ||
           error_locate(planner->error, statement->query->place);
}

bool plan_begin(QueryPlan *plan, const PlanRequest *request, Arena *arena, Error *error)
{
    *plan = (QueryPlan){
        .planner = {.arena = arena,
                    .error = error,
                    .disabled_rules = request->disabled_rules,
                    .first_stamp = TIME_NEVER},
        .binder = {&plan->planner, request->catalog, request->parameters, request->now,
                   .wall_clock_ns = request->wall_clock_ns},
        .survey = *request->survey,
    };
    return choose_clock(&plan->planner, request->survey);
}

bool plan_bind(QueryPlan *plan, const PlanRequest *request, Arena *arena, Error *error)
{
    const AstQuery *query = request->statement->query;
    if (!plan_begin(plan, request, arena, error)) {
        return false;
    }
    if (request->statement->kind == AST_CREATE_FUNCTION) {
        return check_function(plan, request->statement);
    }
    if (request->target != NULL) {
        return bind_write(plan, request);
    }
    return bind_query(&plan->binder, query, NULL, &plan->bound) &&
           show_aliases(&plan->binder,
                        (Exprs){plan->bound.outputs.items, plan->bound.visible_count});
}

/* By ORDER BY, and then by all values. The keys name columns as `columns` does. */
static bool order_output(QueryPlan *plan, SortOrder order_by, Ids columns, SortOrder *order)
{
    SortKey *keys = arena_copy(plan->planner.arena, order_by.keys, order_by.count * sizeof *keys);
    for (size_t i = 0; keys != NULL && i < order_by.count; i++) {
        assert(keys[i].column < columns.count);
        keys[i].column = columns.items[keys[i].column];
    }
    return keys != NULL &&
           sort_order_by_values(&plan->planner, (SortOrder){keys, order_by.count}, columns, order);
}

/* By ORDER BY, then by the columns of `key`, and then by all values. */
static bool order_contents(QueryPlan *plan, SortOrder order_by, Ids key)
{
    Planner *planner = &plan->planner;
    Ids columns = plan->root->columns;
    Ids positions = {0};
    bool is_done = true;
    for (size_t i = 0; is_done && i < key.count; i++) {
        is_done = ids_add(planner, &positions, ids_find(columns, key.items[i]));
    }
    size_t key_count = positions.count;
    for (size_t i = 0; is_done && i < columns.count; i++) {
        bool is_of_key = ids_find((Ids){positions.items, key_count}, i) != NO_COLUMN;
        is_done = is_of_key || ids_append(planner, &positions, i);
    }
    return is_done && sort_order_by_values(planner, order_by, positions, &plan->order);
}

/* ISTREAM and DSTREAM have netted already, and only need that netting to sort. */
static const Plan *net_output(Planner *planner, const Plan *root, SortOrder order)
{
    if ((root->kind == PLAN_ISTREAM || root->kind == PLAN_DSTREAM) &&
        root->inputs[0]->kind == PLAN_NET) {
        Plan net = *root->inputs[0];
        net.order = order;
        return plan_over(planner, root, plan_make(planner, net), NULL);
    }
    return plan_make(planner, (Plan){.kind = PLAN_NET, .inputs = {root}, .order = order});
}

static bool add_output(QueryPlan *plan, Delivery delivery, SortOrder order_by)
{
    Planner *planner = &plan->planner;
    const Properties *properties = &plan->root->properties;
    if (delivery == DELIVER_VIEW) {
        return true;
    }
    if (delivery == DELIVER_CONTENTS) {
        return order_contents(plan, order_by, (Ids){0});
    }
    if (delivery == DELIVER_NET_CONTENTS) {
        Ids key = properties->has_unique_key ? properties->unique_key : (Ids){0};
        return order_contents(plan, order_by, key) && add_output(plan, DELIVER_COUNT, order_by);
    }
    bool is_net = properties->expiry == EXPIRY_NEVER ||
                  (delivery == DELIVER_ONCE && properties->keeps_input_order);
    bool is_in_order =
        delivery == DELIVER_COUNT || (properties->keeps_input_order && order_by.count == 0);
    if (is_net && is_in_order) {
        return true;
    }
    SortOrder order = {0};
    if (delivery != DELIVER_COUNT && !order_output(plan, order_by, plan->root->columns, &order)) {
        return false;
    }
    plan->root = net_output(planner, plan->root, order);
    return plan->root != NULL;
}

static bool selects_its_plan(const BoundQuery *bound, size_t count)
{
    bool is_same = bound->plan->columns.count == count;
    for (size_t i = 0; is_same && i < count; i++) {
        const Expr *output = bound->outputs.items[i];
        is_same = output->kind == EXPR_COLUMN && output->column == bound->plan->columns.items[i];
    }
    return is_same;
}

static Running running_of(const QueryPlan *plan)
{
    if (plan->binder.now == NULL) {
        return RUNS_CONTINUOUSLY;
    }
    return plan_needs_instants(plan) ? RUNS_THROUGH_HISTORY : RUNS_AT_ONE_INSTANT;
}

/* Whether a volatile call is allowed must not depend on the rules, so the plain plan is checked. */
static bool rewrite_root(QueryPlan *plan, const Plan *plain)
{
    Planner *planner = &plan->planner;
    plan->root = pin_volatile_calls(planner, plain);
    if (plan->root == NULL || !check_volatile_calls(planner, plan->root, running_of(plan))) {
        return false;
    }
    plan->root = rewrite_plan(planner, plan->root);
    return plan->root != NULL && check_volatile_calls(planner, plan->root, running_of(plan));
}

bool plan_finish(QueryPlan *plan, Delivery delivery)
{
    const BoundQuery *bound = &plan->bound;

    /* Changes are net in the visible columns, so they cannot be sorted by any others. */
    bool shows_contents = delivery == DELIVER_CONTENTS || delivery == DELIVER_NET_CONTENTS ||
                          delivery == DELIVER_ONCE;
    size_t count = shows_contents ? bound->outputs.count : bound->visible_count;
    SortOrder order_by = count == bound->outputs.count ? bound->order : (SortOrder){0};

    const Plan *plain = selects_its_plan(bound, count)
                            ? bound->plan
                            : bound_query_project(&plan->binder, bound, count);
    return rewrite_root(plan, place_restart(&plan->planner, plain, bound->is_stream)) &&
           add_output(plan, delivery, order_by) &&
           plan_build(&plan->planner, plan->root, &plan->blueprint) &&
           (!plan->is_profiled || profile_attach(&plan->blueprint, plan->planner.arena));
}

bool plan_constant(const AstExpr *ast, Parameters parameters, Type type, Arena *arena, Value *value,
                   Error *error)
{
    Planner planner = {.arena = arena, .error = error};
    Binder binder = {.planner = &planner, .parameters = parameters};
    ExprContext context = {.scope = &(Scope){0}, .clause = "a constant"};
    const Expr *expr = expr_cast(planner_builder(&planner), bind_expr(&binder, &context, ast), type,
                                 CAST_ASSIGNMENT);
    return (expr != NULL && expr_evaluate_constant(expr, arena, value, error)) ||
           error_locate(error, ast->place);
}

/* State that is dead by the clock would be alive for a row that was fed after its time. */
bool plan_needs_instants(const QueryPlan *plan)
{
    return rule_set_has(plan->planner.applied_rules, RULE_DEAD_STATE) ||
           plan_depends_on_instants(plan->root);
}

int64_t plan_longest_step(const Plan *root)
{
    int64_t period = TIME_NEVER;
    for (size_t i = 0; i < root->instants.period_count; i++) {
        period = time_min(period, root->instants.periods[i]);
    }
    if (root->kind == PLAN_TICK || root->kind == PLAN_PASSES) {
        period = root->kind == PLAN_TICK ? root->period : root->loop->stride;
    }
    int64_t ticks = period == TIME_NEVER
                        ? TIME_NEVER
                        : time_min(period, TIME_LIMIT / BOUNDARIES_PER_STEP) * BOUNDARIES_PER_STEP;
    for (size_t i = 0; i < plan_input_count(root->kind); i++) {
        ticks = time_min(ticks, plan_longest_step(root->inputs[i]));
    }
    return ticks;
}
