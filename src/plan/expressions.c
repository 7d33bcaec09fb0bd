/* The expressions of a node, whatever its kind. */
#include "plan/plan.h"

typedef bool ExprTest(void *context, const Expr *expr);

static bool any_in_list(const Expr *const *exprs, size_t count, ExprTest *test, void *context)
{
    for (size_t i = 0; i < count; i++) {
        if (exprs[i] != NULL && test(context, exprs[i])) {
            return true;
        }
    }
    return false;
}

/* Whether the test holds for any expression that reads that input. */
static bool any_expr(const Plan *plan, size_t input, ExprTest *test, void *context)
{
    bool found =
        any_in_list(plan->exprs.items, plan->exprs.count, test, context) ||
        any_in_list(plan->keys[input].items, plan->keys[input].count, test, context) ||
        any_in_list(plan->operands[input].items, plan->operands[input].count, test, context);
    for (size_t i = 0; !found && i < plan->aggregate_count; i++) {
        found = any_in_list(&plan->aggregates[i].argument, 1, test, context);
    }
    for (size_t i = 0; !found && i < plan->expansion_count; i++) {
        found = any_in_list(plan->expansions[i].arguments, plan->expansions[i].argument_count, test,
                            context);
    }
    for (size_t i = 0; !found && plan->kind == PLAN_OVER && i < plan->added.count; i++) {
        found = any_in_list(&plan->calls[i].aggregate.argument, 1, test, context);
    }
    return found;
}

static bool can_fail(void *context, const Expr *expr)
{
    (void)context;
    return expr->can_fail;
}

bool plan_can_fail(const Plan *plan, size_t input)
{
    for (size_t i = 0; i < plan->expansion_count; i++) {
        if (plan->expansions[i].function.can_fail) {
            return true;
        }
    }
    return plan->kind != PLAN_TIMER && any_expr(plan, input, can_fail, NULL);
}

bool expr_can_fail_on(const Expr *expr, Ids columns)
{
    bool fails =
        expr->kind == EXPR_CALL && expr->function.can_fail && expr_reads_any(expr, columns);
    for (size_t i = 0; !fails && expr->can_fail && i < expr->operand_count; i++) {
        fails = expr_can_fail_on(expr->operands[i], columns);
    }
    return fails;
}

static bool can_fail_on(void *context, const Expr *expr)
{
    return expr_can_fail_on(expr, *(const Ids *)context);
}

static bool reads_any(void *context, const Expr *expr)
{
    return expr_reads_any(expr, *(const Ids *)context);
}

bool plan_can_fail_on(const Plan *plan, Ids columns)
{
    bool fails = any_expr(
        plan, 0, plan->kind == PLAN_EXPAND && plan_can_fail(plan, 0) ? reads_any : can_fail_on,
        &columns);
    for (size_t i = 0; !fails && i < plan_input_count(plan->kind); i++) {
        fails = plan_can_fail_on(plan->inputs[i], columns);
    }
    return fails;
}

static bool reads_clock(void *context, const Expr *expr)
{
    (void)context;
    return expr->reads_clock;
}

bool plan_reads_clock(const Plan *plan)
{
    return any_expr(plan, 0, reads_clock, NULL);
}

static bool keep_if_volatile(void *context, const Expr *expr)
{
    *(const Expr **)context = expr;
    return expr->is_volatile;
}

const Expr *plan_find_volatile(const Plan *plan)
{
    const Expr *found;
    return any_expr(plan, 0, keep_if_volatile, &found) ||
                   any_expr(plan, 1, keep_if_volatile, &found)
               ? found
               : NULL;
}

static bool reads_time(void *context, const Expr *expr)
{
    (void)context;
    return expr->reads_time;
}

bool plan_depends_on_instants(const Plan *plan)
{
    bool is_timed = plan->kind == PLAN_RANK || plan->kind == PLAN_TICK ||
                    plan->kind == PLAN_SLICE || plan->kind == PLAN_ASOF ||
                    plan->kind == PLAN_RECALL || plan->kind >= PLAN_TIMER;
    bool depends =
        (is_timed && (plan->kind != PLAN_NET || plan->period > 0 || plan->order.count > 0)) ||
        any_expr(plan, 0, reads_time, NULL);
    for (size_t i = 0; !depends && i < plan_input_count(plan->kind); i++) {
        depends = plan_depends_on_instants(plan->inputs[i]);
    }
    return depends;
}

typedef struct Reading {
    Planner *planner;
    Ids *ids;
} Reading;

static bool fails_to_add(void *context, const Expr *expr)
{
    const Reading *reading = context;
    return !ids_add_read(reading->planner, reading->ids, expr);
}

static bool add_edge_column(Planner *planner, FrameEdge edge, Ids *read)
{
    return edge.is_unbounded || edge.unit != FRAME_RANGE || ids_add(planner, read, edge.column);
}

bool plan_add_columns_read(Planner *planner, const Plan *plan, Ids *read)
{
    Reading reading = {planner, read};
    bool is_done = !any_expr(plan, 0, fails_to_add, &reading) &&
                   (plan_input_count(plan->kind) < 2 || !any_expr(plan, 1, fails_to_add, &reading));
    for (size_t i = 0; is_done && i < plan->order.count; i++) {
        is_done = ids_add(planner, read, plan->order.keys[i].column);
    }
    for (size_t i = 0; is_done && plan->kind == PLAN_OVER && i < plan->added.count; i++) {
        is_done = add_edge_column(planner, plan->calls[i].frame.start, read) &&
                  add_edge_column(planner, plan->calls[i].frame.end, read);
    }
    return is_done;
}

bool plan_add_free_columns(Planner *planner, const Plan *plan, Ids *free)
{
    size_t input_count = plan_input_count(plan->kind);
    Ids read = {0};
    bool is_done = plan_add_columns_read(planner, plan, &read);
    for (size_t i = 0; is_done && i < read.count; i++) {
        bool is_bound = false;
        for (size_t side = 0; side < input_count; side++) {
            is_bound |= ids_find(plan->inputs[side]->columns, read.items[i]) != NO_COLUMN;
        }
        is_done = is_bound || ids_add(planner, free, read.items[i]);
    }
    for (size_t side = 0; is_done && side < input_count; side++) {
        is_done = plan_add_free_columns(planner, plan->inputs[side], free);
    }
    return is_done;
}

static bool substitute_one(Planner *planner, const Expr **expr, Substitution substitution)
{
    if (*expr == NULL) {
        return true;
    }
    *expr = expr_substitute(planner_builder(planner), *expr, substitution);
    return *expr != NULL;
}

static bool substitute_list(Planner *planner, Exprs *exprs, Substitution substitution)
{
    Exprs old = *exprs;
    *exprs = (Exprs){0};
    for (size_t i = 0; i < old.count; i++) {
        if (!exprs_append(planner, exprs,
                          expr_substitute(planner_builder(planner), old.items[i], substitution))) {
            return false;
        }
    }
    return true;
}

static bool substitute_calls(Planner *planner, Plan *node, Substitution substitution)
{
    Arena *arena = planner->arena;
    size_t call_count = node->kind == PLAN_OVER ? node->added.count : 0;
    node->aggregates =
        arena_copy(arena, node->aggregates, node->aggregate_count * sizeof(Aggregate));
    node->calls = arena_copy(arena, node->calls, call_count * sizeof(OverCall));
    node->expansions =
        arena_copy(arena, node->expansions, node->expansion_count * sizeof(ExpandCall));
    bool is_done = node->aggregates != NULL && node->calls != NULL && node->expansions != NULL;
    for (size_t i = 0; is_done && i < node->aggregate_count; i++) {
        is_done = substitute_one(planner, &node->aggregates[i].argument, substitution);
    }
    for (size_t i = 0; is_done && i < call_count; i++) {
        is_done = substitute_one(planner, &node->calls[i].aggregate.argument, substitution);
    }
    for (size_t i = 0; is_done && i < node->expansion_count; i++) {
        ExpandCall *call = &node->expansions[i];
        Exprs arguments = {(const Expr **)call->arguments, call->argument_count};
        is_done = substitute_list(planner, &arguments, substitution);
        call->arguments = arguments.items;
    }
    return is_done;
}

bool plan_substitute(Planner *planner, Plan *node, Substitution substitution)
{
    for (size_t side = 0; side < 2; side++) {
        if (!substitute_list(planner, &node->keys[side], substitution) ||
            !substitute_list(planner, &node->operands[side], substitution)) {
            return false;
        }
    }
    return substitute_list(planner, &node->exprs, substitution) &&
           substitute_calls(planner, node, substitution);
}
